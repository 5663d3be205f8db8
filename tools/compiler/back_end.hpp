// From a whole program's IR to its machine code.
#pragma once

#include "binary/program.hpp"
#include "compiler/ir.hpp"
#include "compiler/job.hpp"

namespace fabricl::compiler {

// Marks a module so that any program which it becomes part of is not optimised.
void disable_optimizer(LLVMModuleRef module);

// Adds the built-in functions and the firmware. Throws Error.
binary::Program make_program(Job& job, Llvm& llvm, LLVMModuleRef module);

}  // namespace fabricl::compiler
