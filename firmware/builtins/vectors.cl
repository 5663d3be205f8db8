// libclc holds a whole copy of a function for each lane of a vector. These call the scalar one, which keeps
// programs small and builds quick.
#include "builtins/common.h"

#define ONE(n, a, first, b, rest, name) \
  BUILTIN float##n name(float##n x) { return (float##n)(name(x.first), name(x.rest)); }
#define TWO(n, a, first, b, rest, name, type) \
  BUILTIN float##n name(float##n x, type##n y) { return (float##n)(name(x.first, y.first), name(x.rest, y.rest)); }
#define UNARY(name) EACH_WIDTH(ONE, name)
#define BINARY(name, type) EACH_WIDTH(TWO, name, type)

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh)
UNARY(atanpi) UNARY(cbrt) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2)
UNARY(exp10) UNARY(expm1) UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(sin) UNARY(sinh)
UNARY(sinpi) UNARY(tan) UNARY(tanh) UNARY(tanpi) UNARY(tgamma)
BINARY(atan2, float) BINARY(atan2pi, float) BINARY(fmod, float) BINARY(hypot, float) BINARY(nextafter, float)
BINARY(pow, float) BINARY(powr, float) BINARY(remainder, float) BINARY(pown, int) BINARY(rootn, int)

// The quick forms are the exact ones. libclc's `native_` ones would need instructions that the core lacks.
#define QUICK(name)                                         \
  BUILTIN float half_##name(float x) { return name(x); }    \
  BUILTIN float native_##name(float x) { return name(x); }  \
  UNARY(half_##name) UNARY(native_##name)
QUICK(cos) QUICK(exp) QUICK(exp2) QUICK(exp10) QUICK(log) QUICK(log2) QUICK(log10) QUICK(sin) QUICK(tan)

BUILTIN float half_powr(float x, float y) { return powr(x, y); }
BUILTIN float native_powr(float x, float y) { return powr(x, y); }
BINARY(half_powr, float) BINARY(native_powr, float)

// Functions with a pointer are always inlined, so that a fault has the user's line. Their work is not.
#define EACH_SPACE(DO, ...) DO(global, __VA_ARGS__) DO(local, __VA_ARGS__) DO(private, __VA_ARGS__)

#define SINCOS(space, n)                                    \
  BUILTIN float##n sincos(float##n x, space float##n* cosine) { \
    *cosine = cos(x);                                       \
    return sin(x);                                          \
  }
#define SINCOS_VECTOR(n, ...) EACH_SPACE(SINCOS, n)
EACH_SPACE(SINCOS, )
EACH_WIDTH(SINCOS_VECTOR)

OUT_OF_LINE float lgamma_lane(float x, float unused, private int* sign) { return lgamma_r(x, sign); }
OUT_OF_LINE float remquo_lane(float x, float y, private int* quotient) { return remquo(x, y, quotient); }

#define BY_LANE(n, function, x, y, out)            \
  float##n result;                                 \
  int##n integers;                                 \
  _Pragma("unroll") for (int lane = 0; lane < n; ++lane) { \
    int integer;                                   \
    result[lane] = function(x[lane], y[lane], &integer); \
    integers[lane] = integer;                      \
  }                                                \
  *out = integers;                                 \
  return result;
#define WITH_INTEGERS(space, n)                                                                       \
  BUILTIN float##n lgamma_r(float##n x, space int##n* sign) { BY_LANE(n, lgamma_lane, x, x, sign) }   \
  BUILTIN float##n remquo(float##n x, float##n y, space int##n* quotient) { BY_LANE(n, remquo_lane, x, y, quotient) }
#define WITH_INTEGERS_VECTOR(n, ...) EACH_SPACE(WITH_INTEGERS, n)
EACH_WIDTH(WITH_INTEGERS_VECTOR)

// A lane is picked by its address, where libclc has a branch for each.
#define SHUFFLE(type, index, m, n)                                     \
  BUILTIN type##n shuffle(type##m x, index##n mask) {                  \
    const union { type##m whole; type lanes[m]; } from = {x};          \
    type##n result;                                                    \
    _Pragma("unroll") for (int lane = 0; lane < n; ++lane) result[lane] = from.lanes[mask[lane] % m]; \
    return result;                                                     \
  }                                                                    \
  BUILTIN type##n shuffle2(type##m x, type##m y, index##n mask) {      \
    const union { type##m whole[2]; type lanes[2 * m]; } from = {{x, y}}; \
    type##n result;                                                    \
    _Pragma("unroll") for (int lane = 0; lane < n; ++lane) result[lane] = from.lanes[mask[lane] % (2 * m)]; \
    return result;                                                     \
  }
#define SHUFFLES_FROM(type, index, m) \
  SHUFFLE(type, index, m, 2) SHUFFLE(type, index, m, 4) SHUFFLE(type, index, m, 8) SHUFFLE(type, index, m, 16)
#define SHUFFLES(type, index)                                 \
  SHUFFLES_FROM(type, index, 2) SHUFFLES_FROM(type, index, 4) \
  SHUFFLES_FROM(type, index, 8) SHUFFLES_FROM(type, index, 16)
SHUFFLES(char, uchar) SHUFFLES(uchar, uchar) SHUFFLES(short, ushort) SHUFFLES(ushort, ushort)
SHUFFLES(int, uint) SHUFFLES(uint, uint) SHUFFLES(long, ulong) SHUFFLES(ulong, ulong) SHUFFLES(float, uint)

// New in OpenCL C 2.0, and so not in libclc. The lowest one, less one, is a run of as many ones.
#define TRAILING_VECTOR(n, a, first, b, rest, type) \
  BUILTIN type##n ctz(type##n x) { return (type##n)(ctz(x.first), ctz(x.rest)); }
#define TRAILING(type)                                                              \
  BUILTIN type ctz(type x) { return popcount((type)(~(ulong)x & ((ulong)x - 1))); } \
  EACH_WIDTH(TRAILING_VECTOR, type)
EACH_INTEGER(TRAILING)

// libclc has this only as a macro, in a header that programs do not see.
#define MAD_HI(n, a, first, b, rest, type) \
  BUILTIN type##n mad_hi(type##n x, type##n y, type##n z) { return mul_hi(x, y) + z; }
#define MADS_HI(type) MAD_HI(, , , , , type) EACH_WIDTH(MAD_HI, type)
EACH_INTEGER(MADS_HI)
