#include "manifest/types.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace fabricl::manifest {
namespace {

struct Number {
  std::string_view name;
  NumberKind kind;
  uint32_t bytes;
};

constexpr auto kNumbers = std::to_array<Number>({
    {"char", NumberKind::Signed, 1},
    {"uchar", NumberKind::Unsigned, 1},
    {"short", NumberKind::Signed, 2},
    {"ushort", NumberKind::Unsigned, 2},
    {"int", NumberKind::Signed, 4},
    {"uint", NumberKind::Unsigned, 4},
    {"long", NumberKind::Signed, 8},
    {"ulong", NumberKind::Unsigned, 8},
    {"half", NumberKind::Float, 2},
    {"float", NumberKind::Float, 4},
    {"double", NumberKind::Float, 8},
});

// In the order of ImageKind.
constexpr auto kImages = std::to_array<std::string_view>(
    {"image1d_t", "image1d_buffer_t", "image1d_array_t", "image2d_t", "image2d_array_t", "image3d_t"});

bool read_number(std::string_view name, Type& type) {
  for (const Number& number : kNumbers) {
    for (const uint32_t lanes : {1U, 2U, 3U, 4U, 8U, 16U}) {
      if (!name.starts_with(number.name)) break;
      if (name.substr(number.name.size()) != (lanes == 1 ? "" : std::to_string(lanes))) continue;
      type.number = number.kind;
      type.lane_bytes = number.bytes;
      type.lanes = lanes == 3 ? 4 : lanes;
      return true;
    }
  }
  return false;
}

std::vector<std::string> words_of(std::string_view text) {
  std::string spaced;
  for (const char c : lower_case(text)) spaced += c == '*' ? std::string(" * ") : std::string(1, c);
  std::vector<std::string> words = split(spaced, ' ');
  for (std::string& word : words) {
    if (word.starts_with("__")) word.erase(0, 2);
  }
  return words;
}

}  // namespace

Type parse_type(std::string_view text) {
  std::vector<std::string> words = words_of(text);
  const auto take = [&](std::string_view word) { return std::erase(words, word); };

  Type type;
  const auto stars = take("*");
  if (stars > 0) {
    type.kind = ArgKind::Buffer;
    type.in_constant_space = take("constant") > 0;
    type.is_const = take("const") > 0 || type.in_constant_space;
    type.access = type.is_const ? Access::Read : Access::Any;
    take("global");
    take("restrict");
  } else if (!words.empty() && words.back().starts_with("image")) {
    type.kind = ArgKind::Image;
    if (take("read_write") > 0) {
      type.access = Access::ReadWrite;
    } else if (take("write_only") > 0) {
      type.access = Access::Write;
    } else {
      take("read_only");
    }
  } else {
    take("const");
  }

  const bool is_unsigned = take("unsigned") > 0;
  type.name = (is_unsigned ? "u" : "") + join(words, " ");
  bool is_known = stars <= 1;
  if (type.kind == ArgKind::Image) {
    const auto* found = std::ranges::find(kImages, type.name);
    is_known = found != kImages.end();
    type.image = static_cast<ImageKind>(found - kImages.begin());
  } else if (stars == 0 && type.name == "sampler_t") {
    type.kind = ArgKind::Sampler;
  } else if (stars == 0 && type.name == "stream") {
    type.kind = ArgKind::Stream;
  } else if (words.size() == 2 && words[0] == "struct") {
    is_known = is_known && is_identifier(words[1]);
    // The tag keeps its letter case.
    const std::string lower = lower_case(text);
    type.name.replace(
        words[0].size() + 1, words[1].size(),
        text.substr(lower.find(words[1], lower.find("struct") + words[0].size()), words[1].size()));
  } else if (stars == 0 || type.name != "void") {
    is_known = is_known && read_number(type.name, type);
  }
  if (!is_known) {
    throw Error(
        "unknown type '{}'; write it as in OpenCL C: uint, float4, global const short*, "
        "read_only image2d_t, sampler_t, struct NAME, stream",
        text);
  }
  if (stars > 0) type.name += '*';
  return type;
}

std::string Type::declaration() const {
  if (kind == ArgKind::Buffer)
    return (in_constant_space ? "constant " : is_const ? "global const " : "global ") + name;
  if (kind == ArgKind::Local) return "local " + name;
  if (kind != ArgKind::Image) return name;
  return (access == Access::Read    ? "read_only "
          : access == Access::Write ? "write_only "
                                    : "read_write ") +
         name;
}

}  // namespace fabricl::manifest
