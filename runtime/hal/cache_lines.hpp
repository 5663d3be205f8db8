// Which copies a device behind a cache that is not coherent must leave to the host.
#pragma once

#include "hal/device.hpp"

namespace fabricl::hal {

// A unit must not write a part of a line whose rest the host may write meanwhile, through a map or another
// command: one of the two writes would be lost.
inline bool would_share_a_line(const DeviceInfo& device, const Copy& copy) {
  constexpr uint64_t kLine = Allocation::kCacheLine;
  if (copy.destination->is_coherent() || !device.shares_host_memory || device.is_distant) return false;
  const Range span = copy.to.span();
  return span.begin % kLine != 0 || (span.end % kLine != 0 && span.end != copy.destination->size());
}

}  // namespace fabricl::hal
