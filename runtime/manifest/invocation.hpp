// What a program gives to one launch: its range and its argument values.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <variant>
#include <vector>

namespace fabricl::manifest {

static_assert(std::endian::native == std::endian::little, "scalars are copied as little-endian bytes");

using Size3 = std::array<uint64_t, 3>;

struct ScalarValue {
  std::string bytes;  // Little-endian, as many as the argument's type has.

  // Of an integer.
  uint64_t as_unsigned() const {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
    return bits;
  }
  int64_t as_signed() const {
    const size_t unused = 64 - 8 * bytes.size();
    return static_cast<int64_t>(as_unsigned() << unused) >> unused;
  }
};

struct BufferValue {
  uint64_t size = 0;
};

// Codes are OpenCL's. The layers of an image array count as its depth.
struct ImageValue {
  uint64_t size = 0;
  uint64_t width = 1;
  uint64_t height = 1;
  uint64_t depth = 1;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  uint32_t channel_order = 0;
  uint32_t channel_type = 0;
  uint32_t channels = 0;
  uint32_t pixel_bytes = 0;
};

struct SamplerValue {
  uint32_t addressing = 0;
  uint32_t filter = 0;
  bool normalized = false;
};

// The room that each work-group gets for a `local` pointer.
struct LocalValue {
  uint64_t size = 0;
};

using Value = std::variant<std::monostate, ScalarValue, BufferValue, ImageValue, SamplerValue, LocalValue>;

struct Invocation {
  Size3 global{1, 1, 1};
  Size3 offset{};
  std::vector<Value> values;  // One for each argument.
  // Only a kernel in OpenCL C sees these. The work-group's size divides the global size.
  Size3 local{1, 1, 1};
  unsigned dimensions = 1;
};

}  // namespace fabricl::manifest
