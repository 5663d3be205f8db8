// Puts a design into the fabric, through the overlays of Xilinx's kernels or through xmutil.
#pragma once

#include <filesystem>

#include "uio/layout.hpp"

namespace fabricl::uio {

// Throws Error if this system lacks a file or an interface for it. It changes nothing.
void check_loadable(const Firmware& firmware, const std::filesystem::path& root);

// The device files may take a moment more to appear. Throws Busy if a process is using the fabric, or Error.
void load_firmware(const Firmware& firmware, const std::filesystem::path& root);

}  // namespace fabricl::uio
