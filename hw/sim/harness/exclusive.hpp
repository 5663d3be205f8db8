// AXI4 exclusive accesses, and the memory that units share while they run on threads of their own.
#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

namespace fabricl::harness {

// Like memcpy, for memory that another unit may be using. An aligned word is never torn.
void load_shared(std::byte* to, std::byte* shared, size_t size);
void store_shared(std::byte* shared, const std::byte* from, size_t size);

// Lets a device's units take turns at a word, first come first served. One that waits for its turn stops its
// clock, so whether its exclusive write succeeds, and thus its cycles, do not depend on the host's timing.
class Turns {
 public:
  class Turn {
   public:
    // Waits for it.
    Turn(Turns& turns, uint64_t address);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Turns& turns_;
    size_t queue_;
  };

 private:
  struct Queue {
    std::condition_variable moved;
    uint64_t next_ticket = 0;
    uint64_t serving = 0;
  };
  // A prime, so that words a power of two apart seldom share one.
  static constexpr size_t kQueues = 61;

  std::mutex mutex_;
  std::array<Queue, kQueues> queues_;
};

// One port's reservation of a 32-bit word. The write succeeds if the word still has the value that was read.
class ExclusiveMonitor {
 public:
  static constexpr uint32_t kBytes = 4;

  // Without `turns`, the writes are just as atomic.
  ExclusiveMonitor(Turns* turns, unsigned latency_cycles) : turns_(turns), latency_cycles_(latency_cycles) {}

  // An exclusive read of the word that lies at `host`. Returns its value.
  uint32_t reserve(uint64_t address, uint64_t id, std::byte* host, uint64_t now);
  // An exclusive write. Returns whether it took place. Either way the reservation is over.
  bool write(uint64_t address, uint64_t id, std::byte* host, uint32_t value);
  void clear();

  // In every cycle. A read need not be followed by its write, so a turn ends by itself.
  void expire(uint64_t now) {
    if (turn_ && now >= turn_ends_) [[unlikely]] {
      turn_.reset();
    }
  }

 private:
  struct Reservation {
    uint64_t address;
    uint64_t id;
    uint32_t value;
  };

  Turns* turns_;
  uint64_t latency_cycles_;
  std::optional<Reservation> reservation_;
  std::optional<Turns::Turn> turn_;
  uint64_t turn_ends_ = 0;
};

}  // namespace fabricl::harness
