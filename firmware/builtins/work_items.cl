// The work-item functions, and fences. The compiler itself turns barriers into calls of the runtime.
#include "builtins/common.h"
#include "runtime/state.h"

// Nothing here changes during one call of a kernel's entry, so its loads move out of loops. The exception is
// the local id along x, which is reached by its address.
extern constant struct State __fabricl_state;
#define state __fabricl_state
#define local_x (*(local uint*)(FABRICL_STATE_ADDRESS + STATE_LOCAL_ID))

BUILTIN uint get_work_dim(void) { return state.launch.dimensions; }
BUILTIN size_t get_local_id(uint axis) { return axis == 0 ? local_x : axis < 3 ? state.local_id[axis] : 0; }
BUILTIN size_t get_local_size(uint axis) { return axis < 3 ? state.launch.local_size[axis] : 1; }
BUILTIN size_t get_enqueued_local_size(uint axis) { return get_local_size(axis); }
BUILTIN size_t get_group_id(uint axis) { return axis < 3 ? state.group_id[axis] : 0; }
BUILTIN size_t get_num_groups(uint axis) { return axis < 3 ? state.launch.groups[axis] : 1; }
BUILTIN size_t get_global_offset(uint axis) { return axis < 3 ? state.launch.offset[axis] : 0; }
BUILTIN size_t get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }
BUILTIN size_t get_global_id(uint axis) { return axis < 3 ? state.first_id[axis] + get_local_id(axis) : 0; }

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

HELPER size_t from_offset(uint axis) { return get_global_id(axis) - get_global_offset(axis); }

BUILTIN size_t get_global_linear_id(void) {
  return (from_offset(2) * get_global_size(1) + from_offset(1)) * get_global_size(0) + from_offset(0);
}

// The two ends of the loop that the compiler puts around a kernel with no barrier.
void __fabricl_enter_item(uint x) { local_x = x; }

int __fabricl_leave_item(uint x) {
  __asm__ volatile("addi tp, tp, 1" ::: "memory");
  return x + 1 != state.launch.local_size[0];
}

// A group shares one cache, so only other units can tell that `fence`, which empties it, has run.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  if (flags & CLK_GLOBAL_MEM_FENCE) {
    __asm__ volatile("fence" ::: "memory");
  } else {
    __asm__ volatile("" ::: "memory");
  }
}
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  mem_fence(scope > memory_scope_work_group && order != memory_order_relaxed ? flags : 0);
}
