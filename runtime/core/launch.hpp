// Makes the command for a kernel launch.
#pragma once

#include <memory>

#include "core/command.hpp"
#include "core/kernel.hpp"

namespace fabricl::core {

// Takes a snapshot of the arguments, checks it against the manifest, places the buffers, and spreads the
// launch over the device's units where the manifest allows. Returns null if the range is empty. Throws
// Failure, with a message, or OutOfMemory. `range` has all but the values.
std::shared_ptr<Command> make_launch(Device& device, const Kernel& kernel, manifest::Invocation range);

}  // namespace fabricl::core
