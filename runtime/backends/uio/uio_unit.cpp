#include "uio/uio_unit.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "driver/rules.hpp"
#include "support/clock.hpp"

namespace fabricl::uio {
namespace {

// C++'s fences order the processors alone, and the fabric lies outside their domain on ARM. These are the
// barriers of Linux's writel, readl and mb.
#if defined(__aarch64__)
void order_stores_before_start() { asm volatile("dmb oshst" ::: "memory"); }
void order_done_before_loads() { asm volatile("dmb oshld" ::: "memory"); }
void complete_accesses() { asm volatile("dsb sy" ::: "memory"); }
#elif defined(__arm__)
void order_stores_before_start() { asm volatile("dsb st" ::: "memory"); }
void order_done_before_loads() { asm volatile("dsb sy" ::: "memory"); }
void complete_accesses() { asm volatile("dsb sy" ::: "memory"); }
#elif defined(__riscv)
void complete_accesses() { asm volatile("fence iorw, iorw" ::: "memory"); }
void order_stores_before_start() { complete_accesses(); }
void order_done_before_loads() { complete_accesses(); }
#else
// x86 keeps accesses to uncached memory in order with all others.
void complete_accesses() { std::atomic_signal_fence(std::memory_order_seq_cst); }
void order_stores_before_start() { complete_accesses(); }
void order_done_before_loads() { complete_accesses(); }
#endif

}  // namespace

bool uses_interrupt(const Layout& layout, const Fabric& fabric, size_t unit) {
  const UnitPlace& place = layout.units[unit];
  if (place.interrupt == false || !layout.device.units[place.table].kernel->control.interrupt) return false;
  const Node& node = fabric.ports(unit).front().node();
  const bool is_shared = node.units > 1;
  if (!is_shared && Interrupt::is_wired(node.file.get())) return true;
  if (!place.interrupt) return false;
  throw Error(
      "{}: the unit has interrupt = true, but {} {}; give the unit a node with its own `interrupts` in the "
      "device tree, or set interrupt = false",
      place.ports.front().where, node.path.string(),
      is_shared ? "holds another unit too" : "has no interrupt");
}

UioUnit::UioUnit(const Layout& layout, const Fabric& fabric, size_t unit, volatile uint64_t* note)
    : fabric_(fabric),
      ports_(fabric.ports(unit)),
      reset_line_(layout.units[unit].reset_line),
      clock_mhz_(layout.device.clock_mhz),
      note_(note),
      began_ns_(now_ns()) {
  if (uses_interrupt(layout, fabric, unit)) interrupt_.emplace(ports_.front().node().file.get());
}

const Window& UioUnit::port(driver::RegisterAddress address) const {
  if (address.port >= ports_.size()) throw Error("it has registers, so its [[unit]] needs an address");
  return ports_[address.port];
}

// No stale data is likely to look like this.
uint64_t UioUnit::running_mark() const { return 0x9e37'79b9'7f4a'7c15 ^ ports_.front().address(); }

driver::Wake UioUnit::wait_for_interrupt() {
  // Far longer than an interrupt takes to arrive, because done without one is a fault.
  constexpr int kWaitMs = 100;
  if (!interrupt_ || !interrupt_->wait(kWaitMs)) return driver::Wake::Quiet;
  has_seen_interrupt_ = true;
  return driver::Wake::Interrupt;
}

void UioUnit::delay(uint32_t cycles) {
  complete_accesses();
  sleep_ns(uint64_t{cycles} * 1000 / clock_mhz_ + 1);
}

// A short launch is met without a sleep. A long one costs little, and is found at most an eighth late.
void UioUnit::pause() {
  constexpr uint64_t kSpinNs = 400'000;
  constexpr uint64_t kLongestSleepNs = 1'000'000;
  const uint64_t waited = now_ns() - began_ns_;
  if (waited < kSpinNs) return std::this_thread::yield();
  sleep_ns(std::min(waited / 8, kLongestSleepNs));
}

// An access to a unit that is held in reset would hang the processor, so nothing else may be tried after a
// failure.
bool UioUnit::reset() {
  if (reset_line_ && !fabric_.pulse_reset(*reset_line_)) {
    throw driver::Fault(driver::Rule::Reset,
                        fmt::format("reset line {} does not end its reset", *reset_line_));
  }
  return reset_line_.has_value();
}

void UioUnit::on_begin(const driver::Job& /*job*/) { began_ns_ = now_ns(); }

void UioUnit::on_start() {
  if (note_) *note_ = running_mark();
  order_stores_before_start();
}

void UioUnit::on_done() { order_done_before_loads(); }

std::string UioUnit::advice() const {
  if (!interrupt_ || has_seen_interrupt_) return {};
  return fmt::format("No interrupt has ever come from {}: check `interrupts` in its node of the device tree.",
                     ports_.front().node().path.string());
}

}  // namespace fabricl::uio
