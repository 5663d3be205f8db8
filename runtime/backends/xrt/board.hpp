// A board as XRT opens it, with one xclbin. The differences between XRT's releases end here.
#pragma once

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

// Not __has_include: beside a newer XRT, that would find these names in Debian's.
#if XRT_VERSION_CODE >= XRT_VERSION(2, 19)
#include <xrt/experimental/xrt_ip.h>
#include <xrt/experimental/xrt_system.h>
#else
#include <experimental/xrt_ip.h>
#include <experimental/xrt_system.h>
#endif

#define FABRICL_XRT_HAS_CONTEXTS (XRT_VERSION_CODE >= XRT_VERSION(2, 17))
#if FABRICL_XRT_HAS_CONTEXTS
#include <xrt/xrt_hw_context.h>
#endif

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hal/allocation.hpp"
#include "xrt/design.hpp"

namespace fabricl::xrt_backend {

class Buffer final : public hal::Allocation {
 public:
  Buffer(xrt::bo object, uint64_t size, hal::Domain domain);

  uint64_t address() const { return address_; }
  const xrt::bo& object() const { return object_; }

  bool is_coherent() const override { return false; }
  void sync_to_device(Range range) override { sync(XCL_BO_SYNC_BO_TO_DEVICE, range); }
  void sync_to_host(Range range) override { sync(XCL_BO_SYNC_BO_FROM_DEVICE, range); }

 private:
  void sync(xclBOSyncDirection direction, Range range);

  xrt::bo object_;
  uint64_t address_;
};

// Any thread may use it. Every function throws Error, with our cause and cure before XRT's message.
class Board {
 public:
  // `name` is an index or a PCI address. The design outlives the board. Opening changes nothing on it: the
  // file is loaded when the first buffer or unit is asked for.
  Board(std::string name, const Design& design, std::string file);

  std::unique_ptr<Buffer> allocate(uint64_t size, hal::Domain domain);
  // A unit that cannot be stopped may still write the buffer, so its memory is never used again.
  void retire(const Buffer& buffer);
  xrt::kernel open_kernel(const Unit& unit);
  xrt::ip open_registers(const Unit& unit);

 private:
  std::unique_lock<std::mutex> load();
  [[noreturn]] void refuse(const Unit& unit, const std::exception& error) const;

  const std::string name_;
  const Design& design_;
  const bool is_exclusive_;
  xrt::device device_;

  std::mutex mutex_;
  std::string file_;  // Empty once it is loaded.
#if FABRICL_XRT_HAS_CONTEXTS
  xrt::hw_context context_;
#else
  xrt::uuid uuid_;
#endif
  std::vector<xrt::bo> retired_;
};

// XRT destroys its tables when the process ends, even under a thread that waits in it. So the end of the
// process waits for every visit, and a long visit looks now and then whether it must end.
class Visit {
 public:
  Visit();
  ~Visit();
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  static bool must_end();
  // Throws Error if it must. So does the constructor.
  static void check();
};

}  // namespace fabricl::xrt_backend
