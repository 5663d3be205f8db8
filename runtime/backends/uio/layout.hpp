// The file of a `uio:` entry: where a device's units lie. docs/uio.md describes every key.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "manifest/device.hpp"

namespace fabricl::uio {

// A block of registers, by its address, its UIO device's name, or both.
struct Place {
  std::optional<uint64_t> address;
  std::string node;
  std::string where;  // "FILE:LINE: KEY", the start of a message.
};

struct UnitPlace {
  size_t table = 0;  // In manifest::Device::units.
  unsigned instance = 0;
  std::vector<Place> ports;  // As RegisterAddress counts them. Empty for a unit with no control port.
  std::optional<bool> interrupt;
  std::optional<uint32_t> reset_line;
};

using Hash = std::array<uint32_t, 4>;
std::string digits_of(const Hash& hash);

struct Identity {
  Place place;
  Hash hash{};
};

// Either the two files, or the name.
struct Firmware {
  std::filesystem::path overlay;
  std::filesystem::path bitstream;
  std::string app;
};

struct Layout {
  std::filesystem::path file;
  std::filesystem::path root;
  manifest::Device device;
  std::vector<manifest::Located> pools;
  std::vector<UnitPlace> units;
  std::optional<Identity> identity;
  std::optional<Firmware> firmware;
};

// Whether `file` is one of these, rather than a manifest. Throws Error if it is not TOML.
bool describes_layout(const std::filesystem::path& file);

// Loads the device's description too. Throws Error, with file, line and key.
Layout load_layout(const std::filesystem::path& file);

}  // namespace fabricl::uio
