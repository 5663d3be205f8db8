// A buffer copy as the launch of a copy unit.
#pragma once

#include <array>
#include <exception>

#include "hal/operation.hpp"
#include "manifest/launch.hpp"

namespace fabricl::driver {

// The copy is contiguous.
inline hal::Launch launch_of(const hal::Copy& copy, const manifest::Kernel& kernel) {
  const uint64_t bytes = copy.from.bytes();
  // Not one nested initializer: GCC 12 destroys the inner aggregate twice if a later member throws.
  hal::Launch launch{&kernel};
  launch.invocation.global = {bytes, 1, 1};
  launch.invocation.values = {manifest::BufferValue{bytes}, manifest::BufferValue{bytes}};
  launch.bindings = {{copy.source, copy.from.span()}, {copy.destination, copy.to.span()}};
  return launch;
}

// Whether the unit's manifest allows that launch.
inline bool allows(const manifest::Kernel& kernel, const hal::Copy& copy) noexcept {
  const std::array<manifest::Placement, 2> placements{
      {{copy.source, copy.from.offset}, {copy.destination, copy.to.offset}}};
  try {
    manifest::check_launch(kernel, launch_of(copy, kernel).invocation, placements);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace fabricl::driver
