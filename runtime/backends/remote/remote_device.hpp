// The `remote` back end: the devices that `fabricl serve` offers.
#pragma once

#include <memory>
#include <string>

#include "hal/device.hpp"
#include "remote/link.hpp"
#include "support/settings.hpp"

namespace fabricl::remote {

// `address` is HOST:PORT. Throws Error.
hal::Devices open_remote(const std::string& address, const Settings& settings);

// Over a link that has been greeted. `name` stands for the server in messages. Throws Error.
hal::Devices open_devices(const std::string& name, std::unique_ptr<Link> link, const Settings& settings);

}  // namespace fabricl::remote
