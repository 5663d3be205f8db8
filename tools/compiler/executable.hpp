// Makes a program of the linker's output.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "binary/program.hpp"

namespace fabricl::compiler {

struct Function {
  std::string name;
  uint32_t bytes = 0;
};

struct Executable {
  binary::Program program;                 // With its image, start and lines, but no kernels.
  std::map<uint32_t, Function> functions;  // By address.
};

// Throws std::runtime_error.
Executable read_executable(std::string_view elf);

// SHA-256, in hexadecimal. A server's clients share its cache, so one must not be able to match another's.
std::string strong_digest(const std::vector<std::string>& parts);

}  // namespace fabricl::compiler
