// An event: a node in its context's graph. The Scheduler alone changes it.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "core/callbacks.hpp"
#include "core/command.hpp"
#include "core/context.hpp"
#include "core/queue.hpp"

namespace fabricl::core {

class Event : public Object<Event, _cl_event, Kind::Event, CL_INVALID_EVENT> {
 public:
  struct Times {
    uint64_t queued = 0;
    uint64_t submitted = 0;
    uint64_t started = 0;
    uint64_t ended = 0;
  };

  // A user event.
  explicit Event(Context& context)
      : Object(*context.handle()),
        context_(context.shared_from_this()),
        type_(CL_COMMAND_USER),
        status_(CL_SUBMITTED) {}
  // `command` is null if there is nothing to do.
  Event(Queue& queue, cl_command_type type, std::shared_ptr<Command> command)
      : Object(*queue.handle()),
        context_(queue.context().shared_from_this()),
        queue_(queue.shared_from_this()),
        type_(type),
        status_(CL_QUEUED),
        is_profiled_(queue.properties() & CL_QUEUE_PROFILING_ENABLE),
        command_(std::move(command)) {}

  Context& context() const { return *context_; }
  Queue* queue() const { return queue_.get(); }
  cl_command_type type() const { return type_; }
  bool is_profiled() const { return is_profiled_; }

  // This does not count as telling the program of a failure: Scheduler::report_status does.
  cl_int status() const { return status_; }
  bool has_ended() const { return status_ <= CL_COMPLETE; }
  // Once it has ended.
  const Times& times() const { return times_; }
  const hal::Result& result() const { return result_; }

 private:
  friend class Queue;
  friend class Scheduler;

  // The dependant owns its edges, so linking them cannot fail half-way.
  struct Edge {
    Event* from = nullptr;  // Null once it has ended.
    Event* to = nullptr;
    bool carries_failure = true;
    bool is_left_to_device = false;
    Edge* next = nullptr;
  };

  // How far the command is with being sent to a distant device ahead of the end of its dependencies.
  enum class Ahead : uint8_t {
    Never,
    Possible,
    Sending,  // From here to Done it counts as a dependency of itself.
    Done,     // The device has run it, or skipped it.
  };

  const std::shared_ptr<Context> context_;
  const std::shared_ptr<Queue> queue_;
  const cl_command_type type_;
  std::atomic<cl_int> status_;
  const bool is_profiled_ = false;

  // These belong to the one thread that moves the event on, from ready to ended.
  Times times_;
  hal::Result result_;
  Event* next_ready_ = nullptr;

  // The scheduler's lock guards the rest.
  std::shared_ptr<Event> self_;  // An enqueued event holds itself until it ends.
  std::shared_ptr<Command> command_;
  std::vector<Edge> dependencies_;
  size_t unmet_ = 0;
  Edge* first_dependant_ = nullptr;
  Edge* last_dependant_ = nullptr;
  uint64_t not_before_ = 0;  // The latest end of a dependency.
  bool is_doomed_ = false;   // It fails, without running, once all its dependencies have ended.
  unsigned waiters_ = 0;
  std::array<Callbacks, CL_SUBMITTED + 1> callbacks_;  // By the status that they wait for.
  Queue::Place place_;

  Ahead ahead_ = Ahead::Never;
  size_t unsent_ = 0;  // Dependencies that have not ended, and that the device cannot be left to await.
  bool is_in_flight_ = false;  // Its distant device can be told to await it.
  bool has_started_ = false;   // Its device has said so.
  bool is_landing_ = false;    // It counts in Scheduler::reads_in_flight_.
  // For an event in flight that has no command, those that it stands for.
  std::vector<std::shared_ptr<Command>> leaders_;
};

}  // namespace fabricl::core
