// The result of a launch that ran on several units.
#pragma once

#include "hal/operation.hpp"

namespace fabricl::hal {

// The parts run side by side, so the whole takes the cycles of the longest. The first fault stays.
void merge(Result& whole, const Result& part);

}  // namespace fabricl::hal
