// Every program starts with this. It declares the built-in functions that Clang 14 leaves out: those on
// pointers to `half`, which it hides unless the device computes with halves.
#pragma clang system_header

#define __FABRICL_LOAD(name, n, space) \
  float##n __attribute__((overloadable, pure)) name##n(size_t, const space half*);
#define __FABRICL_LOADS(name, n)     \
  __FABRICL_LOAD(name, n, __global)  \
  __FABRICL_LOAD(name, n, __local)   \
  __FABRICL_LOAD(name, n, __private) \
  __FABRICL_LOAD(name, n, __constant)
#define __FABRICL_STORE(name, type)                                      \
  void __attribute__((overloadable)) name(type, size_t, __global half*); \
  void __attribute__((overloadable)) name(type, size_t, __local half*);  \
  void __attribute__((overloadable)) name(type, size_t, __private half*);
#define __FABRICL_STORES(name, n)          \
  __FABRICL_STORE(name##n, float##n)       \
  __FABRICL_STORE(name##n##_rte, float##n) \
  __FABRICL_STORE(name##n##_rtz, float##n) \
  __FABRICL_STORE(name##n##_rtp, float##n) \
  __FABRICL_STORE(name##n##_rtn, float##n)
#define __FABRICL_HALVES(n)        \
  __FABRICL_LOADS(vload_half, n)   \
  __FABRICL_LOADS(vloada_half, n)  \
  __FABRICL_STORES(vstore_half, n) \
  __FABRICL_STORES(vstorea_half, n)

__FABRICL_HALVES()
__FABRICL_HALVES(2)
__FABRICL_HALVES(3)
__FABRICL_HALVES(4)
__FABRICL_HALVES(8)
__FABRICL_HALVES(16)
