// Work-items, barriers, arguments, atomics and printf.

// The claim holds for one work-item, and must not let the call move out of the loop over a row.
__attribute__((const, noinline)) uint own_x(void) { return get_global_id(0); }

void write_ids(global uint4* out) {
  const size_t at = get_global_linear_id() * 4;
  out[at] = (uint4)(own_x(), get_global_id(1), get_global_id(2), get_global_id(3));
  out[at + 1] = (uint4)(get_local_id(0), get_local_id(1), get_local_id(2), get_local_linear_id());
  out[at + 2] = (uint4)(get_group_id(0), get_group_id(1), get_group_id(2), get_work_dim());
  out[at + 3] = (uint4)(get_num_groups(0), get_global_size(1), get_local_size(2), get_local_size(7));
}
kernel void ids(global uint4* out) { write_ids(out); }
kernel void ids_after_barrier(global uint4* out) {
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  write_ids(out);
}

// Each work-item keeps a private array across every barrier.
kernel void prefix_sums(global int* data, local int* restrict scratch) {
  local int total;
  const int id = get_local_id(0), size = get_local_size(0);
  volatile int kept[9];
  kept[id % 9] = id;
  scratch[id] = data[get_global_id(0)];
  for (int step = 1; step < size; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int before = id >= step ? scratch[id - step] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[id] += before;
  }
  if (id == size - 1) total = scratch[id];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = total - scratch[kept[id % 9]];
}

kernel void reverse_by_copy(global const short3* in, global short3* out) {
  local short3 tile[10], turned[10];
  event_t done = async_work_group_copy(tile, in + 10 * get_group_id(0), 10, 0);
  wait_group_events(1, &done);
  for (size_t at = get_local_id(0); at < 10; at += get_local_size(0)) turned[9 - at] = tile[at];
  barrier(CLK_LOCAL_MEM_FENCE);
  done = async_work_group_strided_copy(out + get_group_id(0), turned, 10, get_num_groups(0), 0);
  wait_group_events(1, &done);
}

typedef struct {
  char small;
  long large;
  float4 vector;
} Mixed;
constant int kTable[] = {3, 5, 7};
constant int* constant kSecond = kTable + 1;

// A function with the name of one that the code generator calls.
float sqrtf(float x) { return -1; }
inline long thrice(long x) __attribute__((noinline));
inline long thrice(long x) { return 3 * x; }

kernel void by_value(char c, Mixed m, ushort3 v, long16 wide, constant int* k, global long* out) {
  m.large += get_global_id(0);  // Each work-item has its own copy.
  out[get_global_id(0)] = c + m.small + thrice(m.large) + (long)sqrt(m.vector.w) + v.z + wide.sf +
                          vload3(0, k).z + kSecond[get_global_id(0) % 2];
}

kernel void count(global int* counts, global atomic_uint* modern) {
  local int in_group;
  const int id = get_global_id(0);
  if (get_local_id(0) == 0) in_group = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&in_group, id);
  atomic_inc(counts);
  atomic_min(counts + 1, -id);
  int seen;
  do seen = ((volatile global int*)counts)[2];
  while (atomic_cmpxchg(counts + 2, seen, seen + 2) != seen);
  atomic_fetch_or_explicit(modern, 1U << id % 32, memory_order_relaxed, memory_scope_work_group);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(counts + 3, in_group);
}

kernel void print(int n) {
  printf("%d|%5u|%-4x|%#o|%+ld|%c|%%|%s|%.2s|%6.2f|%e|%a|%hhd\n", -n, n, 255, 8, 1L << 40, 'z', "text", "cut", 2.5f,
         1e10f, 0.75f, 0x1ff);
  printf("%v3hhd %2.1v2hlf %#v4hx %v2lu\n", (char3)(-1, 2, 3), (float2)(1.25f, -3), (ushort4)(1, 16, 256, 65535),
         (ulong2)(-1, n));
}
