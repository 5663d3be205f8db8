// From OpenCL C to bitcode, with Clang.
#pragma once

#include <string>
#include <string_view>

#include "compiler/job.hpp"

namespace fabricl::compiler {

// The files that exist only for Clang have paths that start so.
constexpr std::string_view kVirtualRoot = "/<fabricl>/";

// The bitcode is not optimised, and holds no path that the user did not give. Throws Error.
std::string run_front_end(Job& job);

}  // namespace fabricl::compiler
