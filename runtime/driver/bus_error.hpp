// The shell's error registers: a status word, and in the two words after it the address.
#pragma once

#include <cstdint>
#include <span>

#include "driver/job.hpp"
#include "driver/rules.hpp"

namespace fabricl::driver {

inline bool is_bus_error(uint32_t status) { return (status & 1U) != 0; }

inline Fault bus_error(uint32_t status, uint32_t low, uint32_t high, std::span<const Grant> grants) {
  // Bits 3 and 2 hold the response.
  constexpr uint32_t kOnWrite = 1U << 1U;
  constexpr uint32_t kIsDecode = 1U << 2U;
  return {Rule::BusError,
          fmt::format("the unit reports that memory answered {} to its {} at {}",
                      status & kIsDecode ? "DECERR" : "SLVERR", status & kOnWrite ? "write" : "read",
                      describe_address(uint64_t{high} << 32U | low, grants))};
}

}  // namespace fabricl::driver
