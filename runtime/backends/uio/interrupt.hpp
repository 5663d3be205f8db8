// A UIO device's interrupt, which the kernel masks each time that it comes.
#pragma once

namespace fabricl::uio {

class Interrupt {
 public:
  // Whether the device tree gives the device one. `descriptor` does not block.
  static bool is_wired(int descriptor);

  explicit Interrupt(int descriptor) : descriptor_(descriptor) {}

  // Returns whether it came within the time. The caller has cleared the cause of the last one. Throws Error.
  bool wait(int milliseconds);

 private:
  int descriptor_;
  bool is_masked_ = true;  // The mask outlives the process that had the device before.
};

}  // namespace fabricl::uio
