// A device's description, device.toml. docs/manifest.md describes every key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "manifest/kernel.hpp"

namespace fabricl::manifest {

enum class DeviceType : uint8_t { Custom, Accelerator };

enum class Role : uint8_t {
  Kernel,     // A built-in kernel.
  Copy,       // Serves buffer copies: its arguments are source and destination, and global.x counts bytes.
  Processor,  // Runs OpenCL C.
};

// One [[unit]] table: `count` identical units.
struct Unit {
  std::shared_ptr<const Kernel> kernel;  // Shared by the tables that name the same file.
  Role role = Role::Kernel;
  unsigned count = 1;
  Literals parameters;           // They override the kernel's.
  std::filesystem::path module;  // Absolute. The Verilated model, in a built device alone.
};

// A stream port of one unit.
struct StreamEnd {
  size_t unit = 0;  // In Device::units.
  unsigned instance = 0;
  std::string port;  // The prefix of its signals.
  Located name;      // As the description has it.
};

// A FIFO from one unit's AXI4-Stream master to another's slave.
struct Connection {
  StreamEnd from, to;
  unsigned depth = 2;
  std::vector<Located> waived_rules;
};

struct Device {
  static constexpr size_t kMaxUnits = 128;

  std::filesystem::path file;  // Absolute.
  std::string name;            // By default the folder's.
  DeviceType type = DeviceType::Custom;
  unsigned clock_mhz = 250;
  std::vector<Unit> units;
  std::vector<Connection> connections;
  std::vector<std::shared_ptr<const Kernel>> firmware;  // Built-in kernels that the processors run.
};

// Loads the kernels' manifests too. Throws Error, with file, line and key.
Device load_device(const std::filesystem::path& file);

// Whether `file` describes a device rather than a kernel. Throws Error if it is not TOML.
bool describes_device(const std::filesystem::path& file);

}  // namespace fabricl::manifest
