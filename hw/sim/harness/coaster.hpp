// Tells when a clock cannot change a model, so that the harness need not evaluate it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "harness/model.hpp"
#include "support/range_set.hpp"

namespace fabricl::harness {

// A short launch spends most of its cycles waiting for memory. If one whole cycle leaves every register and
// pin as it was, so will the next, until an input changes. That holds only for a model with one clock,
// which reads neither the time nor random numbers, and prints nothing.
class Coaster {
 public:
  explicit Coaster(const Model& model);

  // Cycles count from 0 again.
  void restart() {
    next_trial_ = 0;
    gap_ = kLeastGap;
  }
  bool is_due(uint64_t now) const { return now >= next_trial_; }
  void postpone(uint64_t now) { next_trial_ = now + kLeastGap; }

  // Before the cycle that is to show it.
  void begin_trial();
  // After that cycle. Returns whether nothing has changed. Failures make trials rarer.
  bool end_trial(uint64_t now, bool pins_stood_still);
  // Whether the pins, but for the clock, are as when the trial began.
  bool pins_are_unchanged() const;

 private:
  static constexpr uint64_t kLeastGap = 4;

  std::span<const std::byte> state_;
  std::vector<Range> pins_;  // In the state.
  std::vector<std::byte> snapshot_;
  uint64_t next_trial_ = 0;
  uint64_t gap_ = kLeastGap;
};

}  // namespace fabricl::harness
