// The functions of C's maths library that libclc and the code generator take for granted, and the conversions
// of `half`. All are exact, also on subnormal numbers.
#include "runtime/float_bits.h"
#include "runtime/rounding.h"

// Whether to add one to a magnitude. `rest` is what was cut off it, with a half in bit 31.
static inline bool rounds_up(enum Rounding mode, bool negative, bool odd, uint32_t rest) {
  switch (mode) {
    case kToEven: return rest > SIGN - odd;
    case kUpwards: return rest != 0 && !negative;
    case kDownwards: return rest != 0 && negative;
    case kTiesAway: return rest >= SIGN;
    default: return false;
  }
}

__attribute__((always_inline)) static inline Float to_integer(Float x, enum Rounding mode) {
  const uint32_t exponent = exponent_of(x);
  if (exponent >= 150) return x;
  if (exponent < 127) {
    const uint32_t rest = exponent == 126 ? x << 8 | SIGN : magnitude_of(x) != 0;
    return (x & SIGN) | (rounds_up(mode, x >> 31, false, rest) ? ONE : 0);
  }
  const uint32_t cut = 150 - exponent;
  return ((x >> cut) + rounds_up(mode, x >> 31, x >> cut & 1, x << (32 - cut))) << cut;
}

Float rintf(Float x) { return to_integer(x, kToEven); }
Float nearbyintf(Float x) { return rintf(x); }
Float truncf(Float x) { return to_integer(x, kToZero); }
Float ceilf(Float x) { return to_integer(x, kUpwards); }
Float floorf(Float x) { return to_integer(x, kDownwards); }
Float roundf(Float x) { return to_integer(x, kTiesAway); }

// Numbers compare as these do, with -0 below +0.
static inline int32_t rank(Float x) { return (int32_t)(x ^ (uint32_t)((int32_t)x >> 31) >> 1); }

Float fmaxf(Float a, Float b) { return is_nan(a) || (!is_nan(b) && rank(a) < rank(b)) ? b : a; }
Float fminf(Float a, Float b) { return is_nan(a) || (!is_nan(b) && rank(b) < rank(a)) ? b : a; }

// A finite number other than zero is significand * 2^(exponent - 150), with the leading one in bit 23.
struct Parts {
  int32_t exponent;
  uint32_t significand;
};

static inline struct Parts split(Float x) {
  struct Parts parts = {(int32_t)exponent_of(x), x & FRACTION};
  if (__builtin_expect(parts.exponent != 0, true)) {
    parts.significand |= FRACTION + 1;
  } else {
    for (parts.exponent = 1; parts.significand <= FRACTION; parts.significand <<= 1) --parts.exponent;
  }
  return parts;
}

// Bit 0 of the result says whether any bit was lost.
static inline uint64_t shift_sticky(uint64_t value, uint32_t distance) {
  if (distance > 63) return value != 0;
  return value >> distance | (value << 1 << (63 - distance) != 0);
}

// Moves the leading one of a value other than zero to bit 63, and returns how far.
static inline int32_t normalize(uint64_t* value) {
  int32_t distance = 0;
  for (; *value >> 56 == 0; *value <<= 8) distance += 8;
  for (; *value >> 63 == 0; *value <<= 1) ++distance;
  return distance;
}

Float sqrtf(Float x) {
  if (magnitude_of(x) == 0 || x == INFINITE) return x;
  if (x > INFINITE) return NOT_A_NUMBER;
  const struct Parts parts = split(x);
  // One bit of the root for each step. The last is the rounding bit, and a root is never a tie.
  uint32_t rest = parts.significand << (2 - (parts.exponent & 1));
  uint32_t twice_root = 0;
#pragma unroll
  for (uint32_t bit = 1U << 24; bit != 0; bit >>= 1) {
    if (twice_root + bit <= rest) {
      rest -= twice_root + bit;
      twice_root += 2 * bit;
    }
    rest <<= 1;
  }
  return ((uint32_t)(parts.exponent + 125) >> 1 << 23) + ((twice_root + 2) >> 2);
}

Float fmaf(Float a, Float b, Float c) {
  const Float sign = (a ^ b) & SIGN;
  const bool has_zero = magnitude_of(a) == 0 || magnitude_of(b) == 0;
  if (is_nan(a) || is_nan(b) || is_nan(c)) return NOT_A_NUMBER;
  if (exponent_of(a) == 255 || exponent_of(b) == 255) {
    return has_zero || c == (sign ^ SIGN ^ INFINITE) ? NOT_A_NUMBER : sign | INFINITE;
  }
  if (has_zero) return magnitude_of(c) == 0 ? c & sign : c;
  if (exponent_of(c) == 255) return c;

  // Both terms are scaled so that bit 60 stands for 2^(exponent - 127).
  const struct Parts x = split(a);
  const struct Parts y = split(b);
  uint64_t sum = (uint64_t)(x.significand << 7) * (y.significand << 7);
  int32_t exponent = x.exponent + y.exponent - 127;
  bool negative = sign;
  if (magnitude_of(c) != 0) {
    const struct Parts z = split(c);
    uint64_t addend = (uint64_t)z.significand << 37;
    if (z.exponent > exponent) {
      sum = shift_sticky(sum, (uint32_t)(z.exponent - exponent));
      exponent = z.exponent;
    } else {
      addend = shift_sticky(addend, (uint32_t)(exponent - z.exponent));
    }
    sum = (c & SIGN) == sign ? sum + addend : sum - addend;
    if (sum == 0) return 0;
    if (sum >> 63) {
      sum = -sum;
      negative = !negative;
    }
  }
  exponent += 3 - normalize(&sum);
  if (exponent >= 255) return (Float)negative << 31 | INFINITE;
  if (exponent < 1) {
    sum = shift_sticky(sum, (uint32_t)(1 - exponent));
    exponent = 1;
  }
  return (Float)negative << 31 | round_to_nearest((uint32_t)exponent, (uint32_t)shift_sticky(sum, 32));
}

Float __fabricl_float_of_integer(uint64_t magnitude, int negative, enum Rounding mode) {
  if (magnitude == 0) return 0;
  const uint32_t exponent = (uint32_t)(127 + 63 - normalize(&magnitude));
  const Float down = ((exponent - 1) << 23) + (uint32_t)(magnitude >> 40);
  const uint32_t rest = (uint32_t)shift_sticky(magnitude, 8);
  return (negative ? SIGN : 0) | (down + rounds_up(mode, negative, down & 1, rest));
}

Float __fabricl_float_of_half(uint32_t half) {
  const Float sign = half >> 15 << 31;
  uint32_t magnitude = (half & 0x7fff) << 13;
  if (magnitude >= 31U << 23) return sign | INFINITE | magnitude;
  if (magnitude == 0) return sign;
  uint32_t bias = 112;
  for (; magnitude <= FRACTION; magnitude <<= 1) --bias;
  return sign | (magnitude + (bias << 23));
}

uint32_t __fabricl_half_of_float(Float x, enum Rounding mode) {
  const uint32_t sign = x >> 31 << 15;
  const uint32_t exponent = exponent_of(x);
  if (exponent == 255) return sign | 0x7c00 | (is_nan(x) ? 0x200 : 0);
  // The half is the upper word, and what was cut off is the lower.
  uint64_t exact;
  if (exponent > 142) {
    exact = (0x7c00ULL << 32) - 1;
  } else if (exponent > 112) {
    exact = (uint64_t)(magnitude_of(x) - (112U << 23)) << 19;
  } else {
    exact = shift_sticky((uint64_t)((x & FRACTION) | (exponent != 0) << 23) << 19, 113 - exponent);
  }
  const uint32_t down = (uint32_t)(exact >> 32);
  return sign | (down + rounds_up(mode, sign, down & 1, (uint32_t)exact));
}
