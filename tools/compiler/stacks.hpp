// How much stack a function needs. It reads machine code, so libgcc and assembly count as well.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "compiler/executable.hpp"

namespace fabricl::compiler {

struct StackNeed {
  uint64_t bytes = 0;      // Along the deepest chain of calls, each function counted once.
  bool is_bounded = true;  // False with recursion, `alloca`, or a call of a bare label in assembly.
};

class StackAnalysis {
 public:
  explicit StackAnalysis(const Executable& executable) : executable_(executable) {}

  // Calls through pointers do not count. OpenCL C has none, and the firmware's one is that of the kernel.
  StackNeed need_of(uint32_t function);

 private:
  const Executable& executable_;
  std::map<uint32_t, std::optional<StackNeed>> known_;  // Empty while a function is being worked out.
};

}  // namespace fabricl::compiler
