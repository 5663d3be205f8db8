// What a back end exports if it is a module of its own.
#pragma once

#include <string>

#include "hal/device.hpp"
#include "support/settings.hpp"

namespace fabricl::hal {

// This is C++, and no stable interface: a module works only with the library that it was built with.
struct Module {
  static constexpr const char* kSymbol = "fabricl_backend";

  const char* version;  // FABRICL_VERSION.
  // `argument` follows the entry's colon. Returns at least one device, or throws Error.
  Devices (*open)(const std::string& argument, const Settings& settings);
};

}  // namespace fabricl::hal

extern "C" [[gnu::visibility("default")]] const fabricl::hal::Module fabricl_backend;
