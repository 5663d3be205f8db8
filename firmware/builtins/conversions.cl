// Conversions between floats and integers that saturate or round in one direction. libclc's are wrong for NaN
// and at the ends of a range.
#include "builtins/common.h"

#define VECTOR(n, a, first, b, rest, to, suffix, from)                                     \
  BUILTIN to##n convert_##to##n##suffix(from##n x) {                                       \
    return (to##n)(convert_##to##a##suffix(x.first), convert_##to##b##suffix(x.rest));     \
  }

#define ROUNDED(type, suffix, function)                                                           \
  BUILTIN type convert_##type##suffix(float x) { return convert_##type##_sat(function(x)); } \
  EACH_WIDTH(VECTOR, type, suffix, float)

// `beyond` is the power of two above `most`. Unlike that, it is always a float.
#define SATURATED(type, least, most, beyond)                     \
  BUILTIN type convert_##type##_sat(float x) {                   \
    const uint magnitude = as_uint(fabs(x));                     \
    if (magnitude > as_uint(INFINITY)) return 0;                 \
    if (as_int(x) < 0 && (least == 0 || magnitude >= as_uint(beyond))) return least; \
    return magnitude >= as_uint(beyond) ? most : (type)x;        \
  }                                                              \
  EACH_WIDTH(VECTOR, type, _sat, float)                          \
  ROUNDED(type, _sat_rtz, )                                      \
  ROUNDED(type, _sat_rte, rint)                                  \
  ROUNDED(type, _sat_rtp, ceil)                                  \
  ROUNDED(type, _sat_rtn, floor)

SATURATED(char, CHAR_MIN, CHAR_MAX, 0x1p7f)
SATURATED(uchar, 0, UCHAR_MAX, 0x1p8f)
SATURATED(short, SHRT_MIN, SHRT_MAX, 0x1p15f)
SATURATED(ushort, 0, USHRT_MAX, 0x1p16f)
SATURATED(int, INT_MIN, INT_MAX, 0x1p31f)
SATURATED(uint, 0, UINT_MAX, 0x1p32f)
SATURATED(long, LONG_MIN, LONG_MAX, 0x1p63f)
SATURATED(ulong, 0, ULONG_MAX, 0x1p64f)

#define DIRECTED(type, suffix, mode)                                                          \
  BUILTIN float convert_float##suffix(type x) {                                               \
    return sizeof x < 4 ? (float)x : __fabricl_float_of_integer(abs(x), x < 0, mode);         \
  }                                                                                           \
  EACH_WIDTH(VECTOR, float, suffix, type)
EACH_INTEGER(DIRECTED, _rtz, kToZero)
EACH_INTEGER(DIRECTED, _rtp, kUpwards)
EACH_INTEGER(DIRECTED, _rtn, kDownwards)
