// Builds a simulated device from manifests. docs/building-devices.md describes what users see.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <vector>

#include "manifest/device.hpp"

namespace fabricl::builder {

enum class Verbosity : uint8_t {
  Quiet,     // Nothing but errors.
  Progress,  // What has to be built, and a digest of the warnings.
  Verbose,   // Every command and all its output.
};

struct Options {
  bool coverage = false;  // Counts lines and toggles, at a cost in speed.
  unsigned jobs = 0;      // Programs that run at once. 0: one for each processor.
  Verbosity verbosity = Verbosity::Progress;
};

using Paths = std::set<std::filesystem::path>;

// The device that one device.toml describes, or that has a unit for each kernel.toml in RTL, and one
// processor for those that are firmware. Throws Error.
manifest::Device describe_device(const std::vector<std::filesystem::path>& manifests);

// Writes the device to `folder`, which must be new, empty or a built device. Returns every file that
// went into it. Throws Error, and then leaves `folder` as it was. Several processes may build into one
// folder at once.
Paths build_device(const manifest::Device& device, const std::filesystem::path& folder,
                   const Options& options);

}  // namespace fabricl::builder
