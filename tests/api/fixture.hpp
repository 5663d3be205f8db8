// What the tests of the host API share: their devices, fixtures, and ways to hold work and to watch it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/opencl.hpp"

namespace fabricl::test {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Bytes = std::vector<uint8_t>;
using ByteBuffer = Buffer<uint8_t>;
using Triple = std::array<size_t, 3>;

constexpr cl_command_queue_properties kOutOfOrder = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
constexpr cl_int kFault = CL_OUT_OF_RESOURCES;
constexpr cl_int kDependencyFailed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
// As scramble's `fail_at`.
constexpr cl_long kNever = -1;

// The devices are known by their places in FABRICL_DEVICES, so another back end can take one.
enum class Slot { Model, Sim, Rig, OtherRig, Twin };
cl_device_id device(Slot slot);

class OnDevice : public testing::Test {
 protected:
  explicit OnDevice(Slot slot) : target(device(slot)) {}

  cl_device_id target;
  Context context{target};
  Queue queue{context};
};

// On both devices that hold the kernel library.
class OnLibrary : public OnDevice, public testing::WithParamInterface<Slot> {
 protected:
  OnLibrary() : OnDevice(GetParam()) {}
};
std::string slot_name(const testing::TestParamInfo<Slot>& slot);
#define FABRICL_ON_LIBRARY(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Slot::Model, Slot::Sim), slot_name)

// On the device that rig/ describes.
class OnRig : public OnDevice {
 protected:
  OnRig() : OnDevice(Slot::Rig) {}

  // A launch that faults, and that could have written all of `out`.
  Event fault(const Queue& on, const ByteBuffer& out, const WaitList& after = {}) const;

  Kernel scramble{context, "scramble"};
};

// Launches of the rig's `gate`, each of which holds a unit until it is let through.
class Gate {
 public:
  explicit Gate(cl_context context, cl_device_id member = nullptr);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  Event launch(const Queue& queue, const WaitList& after = {});
  // Whether one more launch came to be on a unit, within `milliseconds`.
  bool entered(int milliseconds = 60'000) const;
  void let_one_through() const;

 private:
  Kernel kernel_;
  std::array<int, 2> entered_{};  // The ends of a pipe.
  std::array<int, 2> opened_{};
  std::vector<Event> launches_;
};

Bytes noise(size_t size, unsigned seed = 1);
Bytes scrambled(Bytes bytes, unsigned key);
Bytes slice(const Bytes& bytes, size_t first, size_t size);
void paste(Bytes& into, size_t first, const Bytes& part);
std::vector<std::string> split(const std::string& list, char separator);

// A box's place in linear memory, and the specification's formula for its bytes.
struct Layout {
  Triple origin;
  size_t row_pitch;
  size_t slice_pitch;

  size_t at(size_t x, size_t y, size_t z) const {
    return (origin[2] + z) * slice_pitch + (origin[1] + y) * row_pitch + origin[0] + x;
  }
};
void copy_box(const uint8_t* from, const Layout& source, uint8_t* to, const Layout& target,
              const Triple& region);

// A blocking map, and its unmap, which is waited for.
uint8_t* map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size);
void unmap(cl_command_queue queue, cl_mem memory, void* pointer);
// The codes of a blocking read, and of a blocking map that is undone at once.
cl_int try_read(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size);
cl_int try_map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size);

// Runs `function`, which must outlive the command, as a native kernel.
Event native(cl_command_queue queue, const std::function<void()>& function, const WaitList& after = {});
Event native(cl_command_queue, std::function<void()>&&, const WaitList& = {}) = delete;

void on_status(cl_event event, cl_int wanted, std::function<void(cl_int)> function);
void on_destruction(cl_mem memory, std::function<void()> function);
void on_destruction(cl_context context, std::function<void()> function);
void complete(cl_event user_event, cl_int status = CL_COMPLETE);

// For what the specification lets happen a moment later. It gives up after a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace fabricl::test
