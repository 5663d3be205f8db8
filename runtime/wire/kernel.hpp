// A kernel's interface as bytes: all that it takes to show the kernel, and to check and plan its launches.
// How it is built and driven stays behind.
#pragma once

#include <string>
#include <string_view>

#include "manifest/kernel.hpp"

namespace fabricl::wire {

std::string encode_kernel(const manifest::Kernel& kernel);

// Whatever the bytes, the result is safe to give to manifest::check_launch. Throws Error.
manifest::Kernel decode_kernel(std::string_view bytes);

}  // namespace fabricl::wire
