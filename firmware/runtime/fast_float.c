// Short cuts for sums and products of normal numbers. libgcc's routines, which the build renames, get every
// other case.
#include "runtime/float_bits.h"

Float __fabricl_libgcc_add(Float a, Float b);
Float __fabricl_libgcc_mul(Float a, Float b);

static inline bool is_normal(uint32_t exponent) { return exponent - 1 < 254; }

Float __mulsf3(Float a, Float b) {
  if (__builtin_expect(!is_normal(exponent_of(a)) || !is_normal(exponent_of(b)), false)) {
    return __fabricl_libgcc_mul(a, b);
  }
  const uint64_t product = (uint64_t)(a << 8 | SIGN) * (b << 8 | SIGN);
  const uint32_t high = (uint32_t)(product >> 32);
  const uint32_t shift = ~high >> 31;
  const uint32_t exponent = exponent_of(a) + exponent_of(b) - 126 - shift;
  if (__builtin_expect(!is_normal(exponent), false)) return __fabricl_libgcc_mul(a, b);
  return ((a ^ b) & SIGN) | round_to_nearest(exponent, high << shift | ((uint32_t)product != 0));
}

__attribute__((always_inline)) static inline Float add_ordered(Float large, Float small) {
  uint32_t exponent = exponent_of(large);
  const uint32_t distance = exponent - exponent_of(small);
  if (__builtin_expect(exponent == 255 || exponent_of(small) == 0, false))
    return __fabricl_libgcc_add(large, small);
  if (distance > 25) return large;

  const uint32_t addend = (small << 8 | SIGN) >> 1;
  const uint32_t aligned = addend >> distance | (addend << 1 << (31 - distance) != 0);
  uint32_t sum = (large << 8 | SIGN) >> 1;
  if ((int32_t)(large ^ small) >= 0) {
    sum += aligned;
    const uint32_t carry = sum >> 31;
    exponent += carry;
    sum <<= carry ^ 1;
  } else {
    sum -= aligned;
    if (sum == 0) return 0;
    for (sum <<= 1; (int32_t)sum >= 0; sum <<= 1) --exponent;
  }
  if (__builtin_expect(!is_normal(exponent), false)) return __fabricl_libgcc_add(large, small);
  return (large & SIGN) | round_to_nearest(exponent, sum);
}

Float __addsf3(Float a, Float b) { return a << 1 < b << 1 ? add_ordered(b, a) : add_ordered(a, b); }
Float __subsf3(Float a, Float b) { return __addsf3(a, b ^ SIGN); }
