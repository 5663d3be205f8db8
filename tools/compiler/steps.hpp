// Building, compiling and linking, and the cache of their results.
#pragma once

#include "compiler/job.hpp"

namespace fabricl::compiler {

// Every failure is in the result. It sets LLVM up, so a process calls it once.
hal::BuildResult run_steps(Job& job);

}  // namespace fabricl::compiler
