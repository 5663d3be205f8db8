#include "xrt/signature.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <pugixml.hpp>

#include "support/error.hpp"
#include "support/text.hpp"
#include "xclbin/container.hpp"

namespace fabricl::xrt_backend {
namespace {

using xclbin::damaged;
using xclbin::printable;

// XRT parses the whole text twice for each kernel, and recurses once for each level.
constexpr size_t kMaxXmlBytes = 4 << 20;
constexpr int kMaxDepth = 64;
constexpr size_t kMaxKernels = 256;
constexpr size_t kMaxNameLength = 63;
constexpr uint32_t kMaxRegisters = 1U << 30U;

struct DepthCheck final : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < kMaxDepth; }
};

uint32_t number(pugi::xml_node argument, const char* key, uint32_t most = kMaxRegisters) {
  const char* text = argument.attribute(key).value();
  char* end = nullptr;
  const uint64_t value = std::strtoull(text, &end, 0);
  if (*end != '\0' || value > most) {
    damaged(fmt::format("argument '{}' has {}=\"{}\"", printable(argument.attribute("name").value()), key,
                        printable(text)));
  }
  return static_cast<uint32_t>(value);
}

Signature read_signature(pugi::xml_node kernel) {
  Signature signature{kernel.attribute("name").value()};
  // XRT makes a regular expression of it.
  if (!is_identifier(signature.name) || signature.name.size() > kMaxNameLength)
    damaged(fmt::format("'{}' is not a kernel's name", printable(signature.name)));
  signature.has_software_reset = std::string_view(kernel.attribute("swReset").value()) == "true";

  std::map<uint32_t, Parameter> by_index;
  for (const pugi::xml_node argument : kernel.children("arg")) {
    const Parameter part{printable(argument.attribute("name").value()),
                         printable(argument.attribute("type").value()),
                         printable(argument.attribute("port").value()),
                         static_cast<Parameter::Space>(number(argument, "addressQualifier", 4)),
                         number(argument, "offset"),
                         number(argument, "size"),
                         number(argument, "hostSize")};
    uint64_t end = uint64_t{part.offset} + part.bytes;
    if (*argument.attribute("id").value() != '\0') {
      const auto [place, is_new] = by_index.emplace(number(argument, "id"), part);
      // Each lane of a vector may have an element of its own.
      if (Parameter& whole = place->second; !is_new) {
        whole.offset = std::min(whole.offset, part.offset);
        whole.bytes = std::min(whole.bytes + part.bytes, kMaxRegisters);
        whole.host_bytes = std::min(whole.host_bytes + part.host_bytes, kMaxRegisters);
        end = uint64_t{whole.offset} + whole.bytes;
      }
    }
    signature.registers_end = std::max(signature.registers_end, end);
  }
  for (auto& [index, parameter] : by_index) {
    if (index != signature.parameters.size())
      damaged(fmt::format("kernel '{}' has no argument {}", signature.name, signature.parameters.size()));
    signature.parameters.push_back(std::move(parameter));
  }
  return signature;
}

std::optional<manifest::Type> known_type(const std::string& text) {
  try {
    return manifest::parse_type(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string pointer_keys(const Parameter& parameter) {
  const std::optional<manifest::Type> type = known_type(parameter.type);
  const bool is_known = type && type->kind == manifest::ArgKind::Buffer;
  const bool is_const = parameter.space == Parameter::Space::Constant || (is_known && type->is_const);
  return fmt::format("type = \"global {}{}\"\nport = {}\n", is_const ? "const " : "",
                     is_known ? type->name : "void*", json_string(lower_case(parameter.port)));
}

// The size is to be trusted, not the type. A char has a whole register, but a program passes one byte.
std::string scalar_keys(const Parameter& parameter) {
  const bool is_narrow = parameter.bytes == 4 && (parameter.host_bytes == 1 || parameter.host_bytes == 2);
  const uint32_t bytes = is_narrow ? parameter.host_bytes : parameter.bytes;
  for (const char* name : {parameter.type.c_str(), "uchar", "ushort", "uint", "ulong"}) {
    const std::optional<manifest::Type> type = known_type(name);
    if (type && type->kind == manifest::ArgKind::Scalar && !type->is_struct() && type->bytes() == bytes)
      return fmt::format("type = \"{}\"\n", type->name);
  }
  return fmt::format("type = {}\nbytes = {}\n", json_string("struct " + parameter.name), bytes);
}

}  // namespace

std::vector<Signature> read_signatures(std::string_view xml) {
  if (xml.empty()) throw Error("the xclbin has no EMBEDDED_METADATA; use the file that `v++ --link` wrote");
  if (xml.size() > kMaxXmlBytes)
    throw Error("the xclbin's XML has {} bytes, but the limit is {}", xml.size(), kMaxXmlBytes);
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) damaged(fmt::format("its XML is wrong at byte {}: {}", result.offset, result.description()));
  if (DepthCheck check; !document.traverse(check)) damaged("its XML is nested too deeply");

  std::vector<Signature> signatures;
  for (const pugi::xml_node kernel :
       document.first_element_by_path("project/platform/device/core").children("kernel")) {
    if (signatures.size() == kMaxKernels) throw Error("an xclbin may hold {} kernels", kMaxKernels);
    Signature signature = read_signature(kernel);
    if (std::ranges::count(signatures, signature.name, &Signature::name) > 0)
      damaged(fmt::format("it has two kernels '{}'", signature.name));
    signatures.push_back(std::move(signature));
  }
  return signatures;
}

std::string manifest_text(const Signature& signature, manifest::Protocol protocol) {
  std::string text =
      fmt::format("format = 1\n\n[kernel]\nname = \"{}\"\n\n[control]\nprotocol = \"{}\"\n", signature.name,
                  protocol == manifest::Protocol::Handshake ? "ap_ctrl_hs"
                  : protocol == manifest::Protocol::Chain   ? "ap_ctrl_chain"
                                                            : "ap_ctrl_none");
  std::map<std::string, uint32_t> pointer_bytes;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.space == Parameter::Space::Local)
      throw Error("'{}' lies in local memory, which XRT's native interface cannot set", parameter.name);
    text += fmt::format("\n[[arg]]\nname = {}\n", json_string(parameter.name));
    if (!parameter.has_register()) {
      text += "type = \"stream\"\n";
      continue;
    }
    text += parameter.is_pointer() ? pointer_keys(parameter) : scalar_keys(parameter);
    text += fmt::format("register = {:#x}\n", parameter.offset);
    if (parameter.is_pointer()) pointer_bytes[lower_case(parameter.port)] = parameter.bytes;
  }
  for (const auto& [port, bytes] : pointer_bytes)
    text += fmt::format("\n[[port]]\nname = {}\naddress_bits = {}\n", json_string(port), bytes > 4 ? 64 : 32);
  return text;
}

}  // namespace fabricl::xrt_backend
