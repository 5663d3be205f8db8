#include "binary/program.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "binary/archive.hpp"
#include "binary/launch.hpp"

namespace fabricl::binary {
namespace {

using manifest::ArgKind;

constexpr std::string_view kMagic = "FabriCLp";
constexpr uint32_t kVersion = 1;
constexpr size_t kHeaderBytes = kMagic.size() + 3 * sizeof(uint32_t);

// As zlib computes it.
uint32_t crc32(std::span<const std::byte> bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t index = 0; index < table.size(); ++index) {
      uint32_t value = index;
      for (int bit = 0; bit < 8; ++bit) value = (value >> 1U) ^ ((value & 1U) ? 0xedb88320 : 0);
      table[index] = value;
    }
    return table;
  }();
  uint32_t crc = ~uint32_t{0};
  for (const std::byte byte : bytes)
    crc = kTable[(crc ^ std::to_integer<uint32_t>(byte)) & 0xffU] ^ (crc >> 8U);
  return ~crc;
}

void transfer_place(auto& archive, auto& place) {
  archive.word(place.file);
  archive.word(place.line);
}

void transfer_argument(auto& archive, auto& argument) {
  auto& type = argument.type;
  archive.bytes(argument.name);
  archive.word(argument.offset);
  archive.bytes(type.name);
  archive.choice(type.kind, ArgKind::Local);
  archive.choice(type.number, manifest::NumberKind::Opaque);
  archive.word(type.lane_bytes);
  archive.word(type.lanes);
  for (auto* flag : {&type.is_const, &type.is_restrict, &type.is_volatile, &type.in_constant_space}) {
    archive.choice(*flag, true);
  }
  archive.choice(type.image, manifest::ImageKind::Image3d);
  archive.choice(type.access, manifest::Access::Any);
}

void transfer_kernel(auto& archive, auto& kernel) {
  archive.bytes(kernel.name);
  archive.list(kernel.arguments, [&](auto& argument) { transfer_argument(archive, argument); });
  archive.bytes(kernel.attributes);
  for (auto& size : kernel.required_group) archive.word(size);
  archive.word(kernel.argument_bytes);
  archive.word(kernel.local_bytes);
  archive.word(kernel.private_bytes);
  archive.choice(kernel.uses_barrier, true);
  archive.choice(kernel.uses_printf, true);
  archive.word(kernel.entry);
  transfer_place(archive, kernel.place);
}

void transfer(auto& archive, auto& program) {
  archive.choice(program.kind, Kind::Library);
  archive.bytes(program.image);
  archive.word(program.start);
  archive.list(program.kernels, [&](auto& kernel) { transfer_kernel(archive, kernel); });
  archive.list(program.files, [&](auto& file) { archive.bytes(file); });
  archive.list(program.lines, [&](auto& line) {
    archive.word(line.address);
    transfer_place(archive, line.place);
  });
}

// A checksum finds accidents. These checks keep the host safe from a binary that was made wrong.
void check(const Program& program) {
  const auto require = [](bool holds, const char* what) {
    if (!holds) throw Error("{}", what);
  };
  const auto is_code = [&](uint32_t address) {
    return address % 4 == 0 && address - kImageAddress < program.image.size();
  };
  const auto is_known = [&](Place place) { return place.line == 0 || place.file < program.files.size(); };

  require(!program.image.empty(), "it has no code");
  require(program.kind == Kind::Program ? is_code(program.start) : program.kernels.empty(),
          "its start does not fit its kind");
  require(std::ranges::is_sorted(program.lines, {}, &Line::address), "its lines are out of order");
  require(std::ranges::all_of(program.lines, is_known, &Line::place), "a line has no file");
  std::set<std::string_view> names;
  for (const Kernel& kernel : program.kernels) {
    require(!kernel.name.empty() && names.insert(kernel.name).second, "a kernel has no name of its own");
    require(is_code(kernel.entry) && is_known(kernel.place), "a kernel lies outside the program");
    require(kernel.argument_bytes <= kMaxArgumentBytes && kernel.local_bytes <= Program::kMaxBytes &&
                kernel.arguments.size() <= manifest::Kernel::kMaxArguments && kernel.private_bytes > 0 &&
                kernel.private_bytes <= kMaxStackBytes && kernel.private_bytes % 16 == 0,
            "a kernel passes the device's limits");
    require(std::ranges::count(kernel.required_group, 0) % 3 == 0, "a required work-group size is empty");
    uint64_t end = 0;
    for (const Argument& argument : kernel.arguments) {
      const manifest::Type& type = argument.type;
      require(type.kind != ArgKind::Stream && type.lanes - 1 < kMaxArgumentBytes && type.lane_bytes - 1 < 8,
              "an argument has no valid type");
      require(argument.offset >= end, "two arguments overlap");
      end = uint64_t{argument.offset} + argument.bytes();
    }
    require(end <= kernel.argument_bytes, "an argument lies outside its block");
  }
}

}  // namespace

uint32_t Argument::bytes() const { return type.kind == ArgKind::Scalar ? type.bytes() : sizeof(uint32_t); }

Place Program::line_at(uint32_t address) const {
  const auto next = std::ranges::upper_bound(lines, address, {}, &Line::address);
  return next == lines.begin() ? Place{} : std::prev(next)->place;
}

std::string Program::describe(Place place) const {
  return place.line == 0 ? std::string() : fmt::format("{}:{}", files.at(place.file), place.line);
}

bool is_program_binary(std::span<const std::byte> bytes) {
  return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).starts_with(kMagic);
}

Program read_program(std::span<const std::byte> bytes) {
  if (!is_program_binary(bytes)) {
    throw Error("this is no program binary of the RISC-V device; take one from CL_PROGRAM_BINARIES");
  }
  try {
    Reader reader(bytes.subspan(kMagic.size()));
    if (const uint32_t version = reader.word(); version != kVersion) {
      throw Error("it has version {}, and this FabriCL reads version {}", version, kVersion);
    }
    if (const uint32_t size = reader.word(); size != bytes.size() || size > Program::kMaxBytes) {
      throw Error("it has {} bytes, and its header says {}", bytes.size(), size);
    }
    const uint32_t checksum = reader.word();
    if (checksum != crc32(bytes.subspan(kHeaderBytes))) throw Error("its checksum is wrong");
    Program program;
    transfer(reader, program);
    if (!reader.at_end()) throw Error("bytes follow its end");
    check(program);
    return program;
  } catch (const Error& error) {
    throw Error("the program binary cannot be used: {}; build it again from its source", error.what());
  }
}

Bytes write_program(const Program& program) {
  Writer body;
  transfer(body, program);
  Writer whole;
  whole.append(std::as_bytes(std::span(kMagic)));
  whole.word(kVersion);
  whole.word(kHeaderBytes + body.written.size());
  whole.word(crc32(body.written));
  whole.append(body.written);
  return std::move(whole.written);
}

}  // namespace fabricl::binary
