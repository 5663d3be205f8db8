// The rules of work-groups, for a kernel in OpenCL C. Every function needs a kernel that has `code`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "manifest/invocation.hpp"
#include "manifest/kernel.hpp"

namespace fabricl::manifest {

// The most work-items that one of the kernel's groups may have.
uint64_t largest_group(const Kernel& kernel);

// The size for a program that leaves the choice to the runtime: the required one, or else the largest
// that divides `global` and still leaves each of `units` enough groups to even out their ends.
Size3 choose_group(const Kernel& kernel, const Size3& global, size_t units);

// Why the launch cannot have its group size, as a message. Empty if it can.
std::string group_problem(const Kernel& kernel, const Invocation& invocation);

// The local memory of a group: the kernel's own variables, and what its `local` arguments point to, with the
// padding between them. An argument that is not set takes no room. The sum saturates.
uint64_t local_memory_bytes(const Kernel& kernel, std::span<const Value> values);

// Why the launch does not fit into `available` bytes of local memory, as a message. Empty if it does.
std::string local_memory_problem(const Kernel& kernel, std::span<const Value> values, uint64_t available);

}  // namespace fabricl::manifest
