// The client's side of a connection, which all of a server's devices share.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "hal/dispatcher.hpp"
#include "remote/frames.hpp"
#include "remote/link.hpp"
#include "support/pages.hpp"

namespace fabricl::remote {

// Carries the server's timestamps over to this host's clock.
class ServerClock {
 public:
  // A message that was sent at `server_ns` has arrived at `own_ns`.
  void observe(uint64_t server_ns, uint64_t own_ns);
  // Never earlier than the truth, and never later than the arrival of the last message that followed it.
  uint64_t to_own(uint64_t server_ns) const { return server_ns + offset_; }

 private:
  uint64_t offset_ = 0;  // Modulo 2^64.
  uint64_t observed_ns_ = 0;
};

// One thread moves the bytes, from the first work until a rest. It never calls an operation, so those may
// call anything here. Once the connection is lost, all work fails with the cause.
class Connection final : FrameHandler {
 public:
  // Puts the frame of a launch, a copy or a fill. It is called under the connection's lock.
  using Encoder = std::function<void(Outbox&, Id, const hal::Operation&, std::vector<Id> after)>;

  // Waits for the server's Welcome, on this thread. Throws Error.
  Connection(std::string name, std::unique_ptr<Link> link, const Hello& hello);
  // Every operation has completed.
  ~Connection();

  const std::string& name() const { return name_; }
  const Limits& limits() const { return welcome_->limits; }
  std::vector<DeviceOffer> take_devices() { return std::move(welcome_->devices); }

  // Throws OutOfMemory.
  Id allocate(Allocate request);
  void free(Id buffer, uint64_t size) noexcept;
  // Between the host's view of a buffer and the server. A write does not wait for an answer. Throws Error.
  void sync(const hal::Transfer& transfer);

  // For a Load or a Build. Returns the request's number too. Throws Error.
  std::pair<Id, Answer> ask(Type type, std::string_view body);
  void unload(Id program) noexcept;

  // `encoder` outlives the operations.
  void submit(std::span<hal::Operation* const> operations, const Encoder& encoder) noexcept;
  // A server's devices share its threads, which end only when every device that was used has come to rest.
  void add_user() noexcept { ++users_; }
  void rest(bool was_user) noexcept;

 private:
  struct Command;
  using Lock = std::unique_lock<std::mutex>;

  // All of these hold the lock.
  Command& add(hal::Operation& operation);
  void admit_backlog();
  void send(Command& command);
  void send_data(Command& command);
  void on_sent(Command& command);
  void finish(Command& command);
  void hand_over(Command& command) noexcept;
  void lose(const char* cause) noexcept;
  void fail_all() noexcept;
  Answer await_answer(Id id, Lock& lock);
  Command& in_flight(Id id);
  bool is_waiting() const { return !commands_.empty() || !answers_.empty() || !outbox_.empty(); }
  void turn(Lock& lock);

  void on_frame(const Header& header, std::string_view body) override;
  Rows& on_data(Id id) override;
  void on_data_end(Id /*id*/) override {}
  void on_done(Command& command, Done done);

  // These leave without it.
  void set_going(Lock& lock) noexcept;
  void dispatch(Lock& lock) noexcept;

  void pump() noexcept;
  void deliver(Command& command) noexcept;

  const std::string name_;
  const std::unique_ptr<Link> link_;
  std::optional<Welcome> welcome_;

  std::mutex chore_mutex_;  // The server takes one build or load at a time,
  std::mutex read_mutex_;   // and one read beyond its limit of commands.
  std::mutex mutex_;
  std::condition_variable changed_;

  FrameDecoder decoder_;
  Outbox outbox_;
  ServerClock clock_;
  bool is_receiving_ = false;
  bool is_pumping_ = false;
  bool is_asleep_ = false;  // The thread is in the link, and must be woken for new frames.
  bool is_resting_ = false;
  bool is_lost_ = false;
  std::string loss_;
  uint64_t tick_due_ns_ = Link::kForever;
  unsigned silent_ticks_ = 0;

  Id last_id_ = 0;
  uint64_t memory_bytes_ = 0;
  std::unordered_map<Id, std::unique_ptr<Command>> commands_;
  std::unordered_map<Id, std::optional<Answer>> answers_;
  std::deque<Command*> backlog_;  // They wait for room among the commands in flight.
  uint64_t in_flight_ = 0;
  uint64_t staged_bytes_ = 0;
  Command* first_due_ = nullptr;
  Command* last_due_ = nullptr;

  std::atomic<size_t> users_ = 0;
  hal::Dispatcher callers_;  // Last, so that its threads end first.
};

// The host's view is a copy in this process, which costs nothing until it is touched.
class RemoteBuffer final : private Pages, public hal::Allocation {
 public:
  RemoteBuffer(Connection& connection, const Allocate& request)
      : Pages(request.size),
        Allocation(data(), request.size, request.domain),
        connection_(connection),
        id_(connection.allocate(request)) {}
  ~RemoteBuffer() override { connection_.free(id_, size()); }

  static Id id_of(const hal::Allocation* buffer) {
    return buffer ? static_cast<const RemoteBuffer*>(buffer)->id_ : 0;
  }

  bool is_coherent() const override { return false; }
  void sync_to_device(Range range) override { sync(hal::Box::of(range), true); }
  void sync_to_host(Range range) override { sync(hal::Box::of(range), false); }

 private:
  void sync(const hal::Box& box, bool to_device) { connection_.sync({this, box, host(), box, to_device}); }

  Connection& connection_;
  const Id id_;
};

}  // namespace fabricl::remote
