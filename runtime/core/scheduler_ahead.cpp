// The scheduler's part for distant devices, where waiting for a command's end costs a round trip.
//
// A command whose dependencies are all in flight on its own device is sent ahead: the device awaits them,
// and skips it if one fails. Its event still ends only after theirs, so the program sees no difference.
#include <algorithm>
#include <exception>

#include "core/event.hpp"
#include "core/scheduler.hpp"

namespace fabricl::core {
namespace {

// A command that would have to name more operations than this waits for their ends instead.
constexpr size_t kMostLeaders = 256;

Range host_bytes(const hal::Transfer& transfer) {
  return transfer.host_box.span().moved(reinterpret_cast<uintptr_t>(transfer.host));
}

bool share_device(const Event& one, const Event& other) {
  return &one.queue()->device().backend() == &other.queue()->device().backend();
}

}  // namespace

void Scheduler::look_ahead(Event& event) noexcept {
  if (event.command_ && !event.command_->runs_on_device()) return;
  event.ahead_ = Event::Ahead::Possible;
  for (Event::Edge& edge : event.dependencies_) {
    if (!edge.from) continue;
    // Behind a command that is doomed, one that the program enqueues after it was told must still run.
    edge.is_left_to_device =
        edge.from->is_in_flight_ && !edge.from->is_doomed_ && share_device(*edge.from, event);
    if (!edge.is_left_to_device) ++event.unsent_;
  }
  consider_sending(event);
}

void Scheduler::consider_sending(Event& event) noexcept {
  if (event.unsent_ > 0 || event.is_doomed_) return;
  event.ahead_ = Event::Ahead::Sending;
  ++event.unmet_;
  Pass::add(event);
}

void Scheduler::mark_in_flight(Event& event) noexcept {
  if (event.has_ended() || event.is_doomed_) return;
  event.is_in_flight_ = true;
  for (Event::Edge* edge = event.first_dependant_; edge; edge = edge->next) {
    Event& dependant = *edge->to;
    if (dependant.ahead_ != Event::Ahead::Possible || !share_device(event, dependant)) continue;
    edge->is_left_to_device = true;
    --dependant.unsent_;
    consider_sending(dependant);
  }
}

std::vector<std::shared_ptr<Command>> Scheduler::find_leaders(const Event& event) {
  std::vector<std::shared_ptr<Command>> leaders;
  for (const Event::Edge& edge : event.dependencies_) {
    if (!edge.from) continue;
    if (edge.from->command_) leaders.push_back(edge.from->command_);
    leaders.insert(leaders.end(), edge.from->leaders_.begin(), edge.from->leaders_.end());
  }
  std::sort(leaders.begin(), leaders.end());
  leaders.erase(std::unique(leaders.begin(), leaders.end()), leaders.end());
  return leaders;
}

void Scheduler::send_ahead(Event& event) noexcept {
  Scheduler& scheduler = event.context().scheduler();
  try {
    Lock lock(scheduler.mutex_);
    std::vector<std::shared_ptr<Command>> leaders = find_leaders(event);
    std::vector<hal::Operation*> after;
    for (const auto& leader : leaders) {
      for (size_t i = 0; i < leader->operation_count(); ++i) after.push_back(&leader->operation(i));
    }
    // A write takes the program's bytes as it is sent, so a read that fills them must have ended.
    const hal::Transfer* transfer = event.command_ ? event.command_->transfer() : nullptr;
    const bool lacks_bytes =
        transfer && transfer->to_device && scheduler.landing_.overlaps(host_bytes(*transfer));
    const bool can_go = !event.is_doomed_ && !lacks_bytes && after.size() <= kMostLeaders;
    if (can_go && !event.command_) {
      event.leaders_ = std::move(leaders);
      mark_in_flight(event);
    }
    lock.unlock();
    if (can_go && event.command_ && event.command_->prepare_ahead()) return send(event, after);
  } catch (const std::exception&) {
    // If the cause remains, it fails the command when its turn comes.
  }
  leave_ahead(event, false);
}

void Scheduler::send(Event& event, std::span<hal::Operation* const> after) noexcept {
  // Another thread may end the event before `submit` returns.
  const std::shared_ptr<Event> held = event.shared_from_this();
  const std::shared_ptr<Command> command = event.command_;
  const hal::Transfer* transfer = command->transfer();
  const bool is_read = transfer && !transfer->to_device;
  const Range landing = is_read ? host_bytes(*transfer) : Range();
  command->submit(event, after);

  Scheduler& scheduler = event.context().scheduler();
  const Lock lock(scheduler.mutex_);
  if (is_read && !event.has_ended()) {
    try {
      scheduler.landing_.insert(landing);
    } catch (const std::bad_alloc&) {
      return;
    }
    event.is_landing_ = true;
    ++scheduler.reads_in_flight_;
  }
  mark_in_flight(event);
}

void Scheduler::leave_ahead(Event& event, bool was_sent) noexcept {
  // Once the count is down, another thread may end the event, and with it this scheduler.
  const std::shared_ptr<Event> held = event.shared_from_this();
  const Lock lock(event.context().scheduler().mutex_);
  event.ahead_ = was_sent ? Event::Ahead::Done : Event::Ahead::Never;
  if (--event.unmet_ == 0) make_ready(event);
}

}  // namespace fabricl::core
