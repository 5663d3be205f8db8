#include "fixture.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <random>
#include <sstream>
#include <thread>

namespace fabricl::test {
namespace {

// A function that crosses the C API as user data, and is called once.
template <class Function>
void* to_user_data(Function function) {
  return std::make_unique<Function>(std::move(function)).release();
}

template <class... Arguments>
void call_once(void* data, Arguments... arguments) {
  using Function = std::function<void(Arguments...)>;
  const std::unique_ptr<Function> function(static_cast<Function*>(data));
  (*function)(arguments...);
}

}  // namespace

cl_device_id device(Slot slot) {
  const std::vector<cl_device_id> all = devices();
  if (all.size() != 5)
    throw std::runtime_error("these tests need the five devices that CTest lists for them");
  return all[static_cast<size_t>(slot)];
}

std::string slot_name(const testing::TestParamInfo<Slot>& slot) {
  return slot.param == Slot::Model ? "model" : "sim";
}

Event OnRig::fault(const Queue& on, const ByteBuffer& out, const WaitList& after) const {
  const ByteBuffer in(context, out.count());
  return on.launch(scramble.set(in, out, 0U, cl_long{0}), {out.count()}, {.after = after});
}

Gate::Gate(cl_context context, cl_device_id member) : kernel_(context, "gate", member) {
  if (pipe2(entered_.data(), O_CLOEXEC) != 0 || pipe2(opened_.data(), O_CLOEXEC) != 0)
    throw std::runtime_error("a gate needs two pipes");
  kernel_.set(entered_[0], opened_[0], getpid());
}

Gate::~Gate() {
  for (size_t i = 0; i < launches_.size(); ++i) let_one_through();
  for (const Event& launch : launches_) clWaitForEvents(1, launch.list());
  for (const int end : {entered_[0], entered_[1], opened_[0], opened_[1]}) close(end);
}

Event Gate::launch(const Queue& queue, const WaitList& after) {
  launches_.push_back(queue.launch(kernel_, {1}, {.after = after}));
  check(clFlush(queue));
  return launches_.back();
}

bool Gate::entered(int milliseconds) const {
  pollfd watched{entered_[0], POLLIN, 0};
  char token = 0;
  return poll(&watched, 1, milliseconds) == 1 && read(entered_[0], &token, 1) == 1;
}

void Gate::let_one_through() const { EXPECT_EQ(write(opened_[1], "", 1), 1); }

Bytes noise(size_t size, unsigned seed) {
  std::mt19937 random(seed);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

Bytes scrambled(Bytes bytes, unsigned key) {
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(5 * byte + key);
  return bytes;
}

Bytes slice(const Bytes& bytes, size_t first, size_t size) {
  return {bytes.data() + first, bytes.data() + first + size};
}

void paste(Bytes& into, size_t first, const Bytes& part) {
  std::copy(part.begin(), part.end(), &into[first]);
}

std::vector<std::string> split(const std::string& list, char separator) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, separator);) items.push_back(item);
  return items;
}

void copy_box(const uint8_t* from, const Layout& source, uint8_t* to, const Layout& target,
              const Triple& region) {
  for (size_t z = 0; z < region[2]; ++z) {
    for (size_t y = 0; y < region[1]; ++y) {
      for (size_t x = 0; x < region[0]; ++x) to[target.at(x, y, z)] = from[source.at(x, y, z)];
    }
  }
}

uint8_t* map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
  cl_int code = 1;
  void* pointer = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr, &code);
  if ((code == CL_SUCCESS) != (pointer != nullptr))
    throw std::runtime_error("a map's pointer belies its code");
  check(code);
  return static_cast<uint8_t*>(pointer);
}

void unmap(cl_command_queue queue, cl_mem memory, void* pointer) {
  Event done;
  check(clEnqueueUnmapMemObject(queue, memory, pointer, 0, nullptr, done.out()));
  check(outcome(done));
}

cl_int try_read(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size) {
  Bytes bytes(size + 1);
  return clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, bytes.data(), 0, nullptr, nullptr);
}

cl_int try_map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
  uint8_t* pointer = nullptr;
  try {
    pointer = map(queue, buffer, flags, offset, size);
  } catch (const Failure& failure) {
    return failure.code();
  }
  unmap(queue, buffer, pointer);
  return CL_SUCCESS;
}

Event native(cl_command_queue queue, const std::function<void()>& function, const WaitList& after) {
  struct Block {
    const std::function<void()>* function;
  } block{&function};
  const auto call = [](void* copy) { (*static_cast<Block*>(copy)->function)(); };
  Event event;
  check(clEnqueueNativeKernel(queue, call, &block, sizeof block, 0, nullptr, nullptr, length(after),
                              or_null(after), event.out()));
  return event;
}

void on_status(cl_event event, cl_int wanted, std::function<void(cl_int)> function) {
  const auto call = [](cl_event, cl_int reached, void* data) { call_once(data, reached); };
  check(clSetEventCallback(event, wanted, call, to_user_data(std::move(function))));
}

void on_destruction(cl_mem memory, std::function<void()> function) {
  const auto call = [](cl_mem, void* data) { call_once(data); };
  check(clSetMemObjectDestructorCallback(memory, call, to_user_data(std::move(function))));
}

void on_destruction(cl_context context, std::function<void()> function) {
  const auto call = [](cl_context, void* data) { call_once(data); };
  check(clSetContextDestructorCallback(context, call, to_user_data(std::move(function))));
}

void complete(cl_event user_event, cl_int status) { check(clSetUserEventStatus(user_event, status)); }

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

}  // namespace fabricl::test
