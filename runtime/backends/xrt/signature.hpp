// The kernels as an xclbin's XML describes them, and the manifest that follows from that alone.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/kernel.hpp"

namespace fabricl::xrt_backend {

// An argument as XRT knows it.
struct Parameter {
  // OpenCL's address spaces, and streams.
  enum class Space : uint8_t { Scalar, Global, Constant, Local, Stream };

  std::string name;
  std::string type;  // In C.
  std::string port;
  Space space = Space::Scalar;
  uint32_t offset = 0;
  uint32_t bytes = 0;
  uint32_t host_bytes = 0;

  bool is_pointer() const { return space == Space::Global || space == Space::Constant; }
  bool has_register() const { return space != Space::Stream; }
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;  // In the order of XRT's indices.
  uint64_t registers_end = 0;         // Counts also the registers that are no arguments.
  bool has_software_reset = false;
};

// Throws Error for XML that is damaged, or that would crash XRT's parser.
std::vector<Signature> read_signatures(std::string_view xml);

// The kernel.toml of a task with these arguments. Throws Error if a built-in kernel cannot take them.
std::string manifest_text(const Signature& signature, manifest::Protocol protocol);

}  // namespace fabricl::xrt_backend
