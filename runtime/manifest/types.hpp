// Argument types, written as in OpenCL C.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fabricl::manifest {

enum class ArgKind : uint8_t { Scalar, Buffer, Image, Sampler, Stream, Local };
enum class NumberKind : uint8_t { Signed, Unsigned, Float, Opaque };
enum class ImageKind : uint8_t { Image1d, Image1dBuffer, Image1dArray, Image2d, Image2dArray, Image3d };

enum class Access : uint8_t {
  Read,       // The unit never writes it.
  Write,      // The unit writes every byte, and needs none of the old ones.
  ReadWrite,  // The unit needs the old bytes, and may change any.
  Any,        // The manifest does not say.
};

struct Type {
  ArgKind kind = ArgKind::Scalar;
  std::string name;  // Without qualifiers, as CL_KERNEL_ARG_TYPE_NAME gives it: "short2*", "image2d_t".

  // Of a scalar, or of a buffer's elements: short2 is Signed, with 2 lanes of 2 bytes. void is Opaque.
  NumberKind number = NumberKind::Opaque;
  uint32_t lane_bytes = 1;
  uint32_t lanes = 1;  // A vector of 3 takes the room of 4, and counts as 4.

  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool in_constant_space = false;
  ImageKind image = ImageKind::Image2d;
  Access access = Access::Read;  // What the qualifiers say.

  uint32_t bytes() const { return lane_bytes * lanes; }
  bool is_memory() const { return kind == ArgKind::Buffer || kind == ArgKind::Image; }
  // Its bytes are its lanes, and the manifest says how many.
  bool is_struct() const { return kind == ArgKind::Scalar && number == NumberKind::Opaque; }
  bool is_integer() const {
    return kind == ArgKind::Scalar && lanes == 1 &&
           (number == NumberKind::Signed || number == NumberKind::Unsigned);
  }
  // With qualifiers: "global const short2*", "read_only image2d_t".
  std::string declaration() const;
};

// Throws Error.
Type parse_type(std::string_view text);

}  // namespace fabricl::manifest
