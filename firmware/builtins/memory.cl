// Loads, stores and copies that libclc lacks: from `constant`, which has another number in its build, of halves,
// and of vectors of three.
#include "builtins/common.h"

#define LOAD_CONSTANT(n, a, first, b, rest, type)                \
  BUILTIN type##n vload##n(size_t offset, const constant type* p) { \
    type##n value;                                               \
    _Pragma("unroll") for (int lane = 0; lane < n; ++lane) value[lane] = p[offset * n + lane]; \
    return value;                                                \
  }
#define LOADS_CONSTANT(type) EACH_WIDTH(LOAD_CONSTANT, type)
EACH_NUMBER(LOADS_CONSTANT)

#define SCALAR_HALF(name, space)                                         \
  BUILTIN float name(size_t offset, const space half* p) {               \
    return __fabricl_float_of_half(((const space ushort*)p)[offset]);    \
  }
// `room` is the distance between vectors, which is 4 for an aligned one of 3.
#define VECTOR_HALF(n, a, first, b, rest, name, space, room)                       \
  BUILTIN float##n name##n(size_t offset, const space half* p) {                   \
    p += offset * (n == 3 ? room : n);                                             \
    return (float##n)(name##a(0, p), name##b(0, p + vec_step(float##a)));          \
  }
#define LOAD_HALVES(space)                             \
  SCALAR_HALF(vload_half, space)                       \
  SCALAR_HALF(vloada_half, space)                      \
  EACH_WIDTH(VECTOR_HALF, vload_half, space, 3)        \
  EACH_WIDTH(VECTOR_HALF, vloada_half, space, 4)
LOAD_HALVES(global)
LOAD_HALVES(local)
LOAD_HALVES(private)
LOAD_HALVES(constant)

#define STORE_VECTOR(n, a, first, b, rest, name, suffix, space, room)          \
  BUILTIN void name##n##suffix(float##n value, size_t offset, space half* p) { \
    p += offset * (n == 3 ? room : n);                                         \
    name##a##suffix(value.first, 0, p);                                        \
    name##b##suffix(value.rest, 0, p + vec_step(float##a));                    \
  }
#define STORE(name, room, suffix, mode, space)                           \
  BUILTIN void name##suffix(float value, size_t offset, space half* p) { \
    ((space ushort*)p)[offset] = __fabricl_half_of_float(value, mode);   \
  }                                                                      \
  EACH_WIDTH(STORE_VECTOR, name, suffix, space, room)
#define STORE_ROUNDED(suffix, mode, space) \
  STORE(vstore_half, 3, suffix, mode, space) STORE(vstorea_half, 4, suffix, mode, space)
#define STORE_HALVES(space)             \
  STORE_ROUNDED(, kToEven, space)       \
  STORE_ROUNDED(_rte, kToEven, space)   \
  STORE_ROUNDED(_rtz, kToZero, space)   \
  STORE_ROUNDED(_rtp, kUpwards, space)  \
  STORE_ROUNDED(_rtn, kDownwards, space)
STORE_HALVES(global)
STORE_HALVES(local)
STORE_HALVES(private)

#define COPY_THREE(type, to, from)                                                                            \
  BUILTIN event_t async_work_group_copy(to type##3 * into, const from type##3 * source, size_t count,          \
                                        event_t event) {                                                      \
    return async_work_group_copy((to type##4 *)into, (const from type##4 *)source, count, event);             \
  }                                                                                                           \
  BUILTIN event_t async_work_group_strided_copy(to type##3 * into, const from type##3 * source, size_t count, \
                                                size_t stride, event_t event) {                               \
    return async_work_group_strided_copy((to type##4 *)into, (const from type##4 *)source, count, stride,     \
                                         event);                                                              \
  }
#define COPIES_THREE(type)        \
  COPY_THREE(type, local, global) \
  COPY_THREE(type, global, local) \
  BUILTIN void prefetch(const global type##3 * p, size_t count) {}
EACH_NUMBER(COPIES_THREE)
