// A float as its bits. With no floating-point registers, both are passed alike, so the functions that the
// code generator calls with floats are written on integers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t Float;

#define SIGN 0x80000000U
#define INFINITE 0x7f800000U
#define NOT_A_NUMBER 0x7fc00000U
#define ONE 0x3f800000U
#define FRACTION 0x007fffffU

static inline uint32_t exponent_of(Float x) { return x << 1 >> 24; }
static inline Float magnitude_of(Float x) { return x & ~SIGN; }
static inline bool is_nan(Float x) { return magnitude_of(x) > INFINITE; }

// `significand` has its leading one in bit 31. A carry out of the rounding moves into the exponent.
static inline Float round_to_nearest(uint32_t exponent, uint32_t significand) {
  const Float down = ((exponent - 1) << 23) + (significand >> 8);
  return down + ((significand & 0xff) + (down & 1) > 0x80);
}
