// Compiles a kernel whose manifest names OpenCL C in place of RTL.
#pragma once

#include <string>

#include "builder/workshop.hpp"
#include "manifest/kernel.hpp"

namespace fabricl::builder {

// Returns the program binary. Throws Error, also if the source and the manifest disagree.
std::string build_firmware(Workshop& workshop, const manifest::Kernel& kernel);

}  // namespace fabricl::builder
