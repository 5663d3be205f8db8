// What the built-in functions share. They are OpenCL C 3.0, and each replaces the one of its name in libclc.
#pragma once

#include "runtime/rounding.h"

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))
#define OUT_OF_LINE static __attribute__((noinline))

#define EACH_INTEGER(DO, ...) \
  DO(char, ##__VA_ARGS__)     \
  DO(uchar, ##__VA_ARGS__)    \
  DO(short, ##__VA_ARGS__)    \
  DO(ushort, ##__VA_ARGS__)   \
  DO(int, ##__VA_ARGS__)      \
  DO(uint, ##__VA_ARGS__)     \
  DO(long, ##__VA_ARGS__)     \
  DO(ulong, ##__VA_ARGS__)
#define EACH_NUMBER(DO, ...) EACH_INTEGER(DO, ##__VA_ARGS__) DO(float, ##__VA_ARGS__)

// Each width of a vector, with the width and the name of its first part, and those of the rest.
#define EACH_WIDTH(DO, ...)          \
  DO(2, , s0, , s1, ##__VA_ARGS__)   \
  DO(3, 2, s01, , s2, ##__VA_ARGS__) \
  DO(4, 2, lo, 2, hi, ##__VA_ARGS__) \
  DO(8, 4, lo, 4, hi, ##__VA_ARGS__) \
  DO(16, 8, lo, 8, hi, ##__VA_ARGS__)

float __fabricl_float_of_integer(ulong magnitude, int negative, enum Rounding mode) __attribute__((const));
float __fabricl_float_of_half(uint bits) __attribute__((const));
uint __fabricl_half_of_float(float value, enum Rounding mode) __attribute__((const));
