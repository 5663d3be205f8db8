// What the host must know of a kernel, and the entry through which the firmware calls it.
#pragma once

#include <string>

#include "binary/program.hpp"
#include "compiler/ir.hpp"

namespace fabricl::compiler {

// Its name, arguments and attributes. Throws Error if they pass a limit.
binary::Kernel describe_kernel(Value function);

std::string entry_name(const binary::Kernel& kernel);

// The entry takes the address of the arguments. It runs one work-item if the kernel has a barrier, and
// otherwise a row of them.
void add_entry(Value function, const binary::Kernel& kernel);

}  // namespace fabricl::compiler
