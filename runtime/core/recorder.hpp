// Writes down what commands did: a timeline for Perfetto, and journals for `fabricl exec`.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "support/settings.hpp"

namespace fabricl::core {

class Command;
class Event;

// A file is whole after every command, so a crash or an early exit loses nothing. Files are opened at
// the first command, because a process that only lists devices must not empty another's trace.
class Recorder {
 public:
  explicit Recorder(const Settings& settings);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  bool is_tracing() const { return is_tracing_; }
  uint64_t new_queue_id() { return ++queues_; }

  // `event` has its times and its result, and is about to end. `command` may be null.
  void record(const Event& event, const Command* command, cl_int status) noexcept;

 private:
  struct File {
    std::filesystem::path path;  // Empty: off, or given up after an error.
    int descriptor = -1;
  };

  static void append(File& journal, const std::string& line);
  static void give_up(File& file);
  void trace(const Event& event, const Command* command, cl_int status);
  void open_trace();
  size_t track(const std::string& name, std::string& entries);

  const bool is_tracing_;
  const bool journals_all_;
  const bool journals_faults_;
  std::atomic<uint64_t> queues_ = 0;

  std::mutex mutex_;
  File journal_;
  File fault_journal_;
  File trace_;
  uint64_t trace_end_ = 0;  // Where the closing bracket stands.
  uint64_t slices_ = 0;
  std::map<std::string, size_t> tracks_;
  std::map<size_t, uint64_t> track_ends_;  // Of in-order queues.
};

}  // namespace fabricl::core
