// The atomics of OpenCL C 3.0, in the relaxed order that every device has. libclc has those of 1.2.
#include "builtins/common.h"

#define ORDER memory_order order, memory_scope scope
#define WORD(space) ((volatile space uint*)object)

#define FETCH(space, type, operation)                                                                          \
  BUILTIN type atomic_fetch_##operation##_explicit(volatile space atomic_##type* object, type value, ORDER) { \
    return atomic_##operation((volatile space type*)object, value);                                            \
  }

#define ARITHMETIC(space, type) \
  FETCH(space, type, add)       \
  FETCH(space, type, sub)       \
  FETCH(space, type, or)        \
  FETCH(space, type, xor)       \
  FETCH(space, type, and)       \
  FETCH(space, type, min)       \
  FETCH(space, type, max)

#define COMPARE(space, type, strength, other)                                                             \
  BUILTIN bool atomic_compare_exchange_##strength##_explicit(                                             \
      volatile space atomic_##type* object, other type* expected, type desired, memory_order success, ORDER) { \
    const uint wanted = as_uint(*expected);                                                               \
    const uint found = atomic_cmpxchg(WORD(space), wanted, as_uint(desired));                             \
    if (found != wanted) *expected = as_##type(found);                                                    \
    return found == wanted;                                                                               \
  }

#define COMPARES(space, type, other) COMPARE(space, type, strong, other) COMPARE(space, type, weak, other)

#define ACCESS(space, type)                                                                              \
  BUILTIN void atomic_init(volatile space atomic_##type* object, type value) {                           \
    *WORD(space) = as_uint(value);                                                                       \
  }                                                                                                      \
  BUILTIN void atomic_store_explicit(volatile space atomic_##type* object, type value, ORDER) {          \
    *WORD(space) = as_uint(value);                                                                       \
  }                                                                                                      \
  BUILTIN type atomic_load_explicit(volatile space atomic_##type* object, ORDER) {                       \
    return as_##type(*WORD(space));                                                                      \
  }                                                                                                      \
  BUILTIN type atomic_exchange_explicit(volatile space atomic_##type* object, type value, ORDER) {       \
    return as_##type(atomic_xchg(WORD(space), as_uint(value)));                                          \
  }                                                                                                      \
  COMPARES(space, type, global) COMPARES(space, type, local) COMPARES(space, type, private)

#define ATOMICS(space)                                                                        \
  ACCESS(space, int)                                                                          \
  ACCESS(space, uint)                                                                         \
  ACCESS(space, float)                                                                        \
  ARITHMETIC(space, int)                                                                      \
  ARITHMETIC(space, uint)                                                                     \
  BUILTIN bool atomic_flag_test_and_set_explicit(volatile space atomic_flag* object, ORDER) { \
    return atomic_xchg(WORD(space), 1U);                                                      \
  }                                                                                           \
  BUILTIN void atomic_flag_clear_explicit(volatile space atomic_flag* object, ORDER) { *WORD(space) = 0; }

ATOMICS(global)
ATOMICS(local)
