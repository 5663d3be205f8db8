// Seeded random graphs of commands, over several devices, queues and threads, against a model that runs
// them one by one. --gtest_random_seed=N gives other graphs.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <future>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "fixture.hpp"

namespace fabricl::test {
namespace {

constexpr size_t kBufferBytes = 4096;
constexpr size_t kBuffers = 3;
constexpr int kRounds = 60;
constexpr int kStepsPerRound = 40;

// The model's memory. A byte that a faulted launch could have written is kSpoiled.
constexpr int16_t kSpoiled = -1;
using Cells = std::vector<int16_t>;
// The model's status for a command that read spoiled bytes: any failure will do.
constexpr cl_int kAnyFailure = INT32_MIN;

struct View {
  ByteBuffer handle;
  size_t buffer;
  size_t start;
};

// Some rows of a view. Most commands have one.
struct Span {
  const View* view;
  size_t offset;
  size_t width;
  size_t rows = 1;
  size_t pitch = 0;

  size_t size() const { return width * rows; }
  size_t cell(size_t i) const {
    return view->buffer * kBufferBytes + view->start + offset + i / width * pitch + i % width;
  }
  bool meets(const Span& other, size_t grain = 1) const {
    return cell(0) / grain <= other.cell(other.size() - 1) / grain &&
           other.cell(0) / grain <= cell(size() - 1) / grain;
  }
};

struct Lane {
  Queue queue;
  bool in_order;
  bool on_rig;
  Kernel kernel;  // Its own, as setting arguments is the one call that is not thread-safe.
};

struct Step {
  enum class Role { Work, User, Marker, Barrier } role = Role::Work;
  const char* name = "";
  Lane* lane = nullptr;
  std::vector<size_t> after;
  std::optional<Span> source, target;
  // What the command means: the target's bytes from the source's, or from `host` if it has no source.
  std::function<Bytes(Bytes)> meaning = [](Bytes bytes) { return bytes; };
  bool faults = false;
  bool only_moves = false;  // It must not run beside a write to its source, but it reads nothing.
  Bytes host;
  std::function<Event(const WaitList&)> enqueue;
  std::function<void()> on_host;

  cl_int expected = CL_COMPLETE;
  Bytes expected_host;
  std::promise<Event> promise;
  std::shared_future<Event> event = promise.get_future().share();
};

// out = round(in / 2), as fir_q15 computes it with the one tap 0.5.
Bytes halved(Bytes bytes) {
  for (size_t i = 0; i < bytes.size(); i += 2) {
    int16_t sample = 0;
    std::memcpy(&sample, &bytes[i], 2);
    sample = static_cast<int16_t>((sample + 1) >> 1);
    std::memcpy(&bytes[i], &sample, 2);
  }
  return bytes;
}

class RandomGraphs : public testing::TestWithParam<unsigned> {
 protected:
  RandomGraphs() {
    for (const Slot slot : {Slot::Model, Slot::Sim, Slot::Rig, Slot::OtherRig}) {
      const bool on_rig = slot == Slot::Rig || slot == Slot::OtherRig;
      for (const bool in_order : {true, false}) {
        lanes_.push_back({Queue(context_, in_order ? 0 : kOutOfOrder, device(slot)), in_order, on_rig,
                          Kernel(context_, on_rig ? "scramble" : "fir_q15", device(slot))});
      }
    }
    const cl_mem_flags flags[kBuffers] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                          CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    for (size_t i = 0; i < kBuffers; ++i) {
      const ByteBuffer whole(context_, kBufferBytes, flags[i], &host_memory_[1]);
      cells_.insert(cells_.end(), host_memory_.begin() + 1, host_memory_.end());
      views_.push_back({whole, i, 0});
      views_.push_back({whole.sub_buffer(0, 3072), i, 0});
      views_.push_back({whole.sub_buffer(1024, 3072), i, 1024});
    }
  }

  void run_round() {
    steps_.clear();
    for (int i = 0; i < kStepsPerRound; ++i) plan_step();
    execute();
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      const cl_int ended = outcome(step.event.get());
      ASSERT_EQ(step.expected == kAnyFailure && ended < 0 ? kAnyFailure : ended, step.expected)
          << "step " << i << " of\n"
          << plan();
      ASSERT_EQ(step.host, step.expected_host) << "step " << i << " of\n" << plan();
      ++endings_[step.role == Step::Role::User ? CL_COMPLETE : step.expected];
    }
    for (const Lane& lane : lanes_) clFinish(lane.queue);
    // Looking moves data to the host, so most rounds leave it where the commands put it.
    if (chance(30)) compare_memory();
  }

  void compare_memory() {
    for (size_t first = 0, end = 0; first < cells_.size(); first = end) {
      const bool spoiled = cells_[first] == kSpoiled;
      do ++end;
      while (end % kBufferBytes != 0 && (cells_[end] == kSpoiled) == spoiled);
      const ByteBuffer& buffer = views_[first / kBufferBytes * 3].handle;
      const Queue& queue = lanes_[below(lanes_.size())].queue;
      const size_t offset = first % kBufferBytes;
      if (spoiled) {
        ASSERT_LT(try_read(queue, buffer, offset + below(end - first), 1), 0) << plan();
      } else {
        ASSERT_EQ(queue.read(buffer, offset, end - first), Bytes(&cells_[first], &cells_[end - 1] + 1))
            << first << "\n"
            << plan();
      }
    }
  }

  std::map<cl_int, int> endings_;

 private:
  size_t below(size_t limit) { return random_() % limit; }
  bool chance(size_t percent) { return below(100) < percent; }

  // In a view of `buffer`, and so that it fits in any view.
  Span random_span(size_t buffer, size_t width, size_t rows) {
    const size_t pitch = width + below(20);
    return {&views_[buffer * 3 + below(3)], below(3072 - rows * pitch), width, rows, pitch};
  }

  void plan_step() {
    const size_t index = steps_.size();
    Step& step = steps_.emplace_back();
    if (chance(8)) {
      step.role = Step::Role::User;
      step.name = "user event";
      step.expected = chance(10) ? -7 : CL_COMPLETE;
      return;
    }
    step.lane = &lanes_[below(lanes_.size())];
    while (index > 0 && chance(30)) step.after.push_back(below(index));
    chance(12) ? plan_order(step) : plan_work(step);

    const std::set<size_t> implied = implied_by_queue(index);
    for (size_t earlier = 0; earlier < index; ++earlier) {
      if (conflict(steps_[earlier], step) && !implied.contains(earlier)) step.after.push_back(earlier);
    }
    const auto failed = [&](size_t earlier) { return steps_[earlier].expected != CL_COMPLETE; };
    step.expected_host = step.host;
    const bool blocked = std::any_of(implied.begin(), implied.end(), failed) ||
                         std::any_of(step.after.begin(), step.after.end(), failed);
    step.expected = blocked ? kDependencyFailed : apply(step);
  }

  // The earlier steps that this one follows with no wait list. Nobody is told of a failure during a round.
  std::set<size_t> implied_by_queue(size_t index) const {
    const Step& step = steps_[index];
    bool follows_all = step.lane->in_order || (step.role != Step::Role::Work && step.after.empty());
    std::set<size_t> implied;
    for (size_t earlier = index; earlier-- > 0;) {
      const Step& other = steps_[earlier];
      if (other.lane != step.lane) continue;
      if (follows_all || other.role == Step::Role::Barrier) implied.insert(earlier);
      follows_all |= other.role == Step::Role::Barrier && other.after.empty();
    }
    return implied;
  }

  // OpenCL does not define the use of a buffer while a kernel writes to it. Distinct bytes work all the same,
  // but behind a cache that is not coherent they must lie in distinct lines.
  static bool writes_a_line_of(const Step& writer, const Step& other) {
    constexpr size_t kLine = 128;
    if (!std::getenv("FABRICL_INCOHERENT") || std::string_view(writer.name) != "launch" || !writer.target)
      return false;
    return (other.source && writer.target->meets(*other.source, kLine)) ||
           (other.target && writer.target->meets(*other.target, kLine));
  }

  static bool conflict(const Step& a, const Step& b) {
    if (writes_a_line_of(a, b) || writes_a_line_of(b, a)) return true;
    const auto meet = [](const auto& x, const auto& y) { return x && y && x->meets(*y); };
    return meet(a.target, b.target) || meet(a.target, b.source) || meet(a.source, b.target);
  }

  cl_int apply(Step& step) {
    if (step.only_moves) return CL_COMPLETE;
    Bytes bytes = step.host;
    if (step.source) {
      bytes.resize(step.source->size());
      for (size_t i = 0; i < bytes.size(); ++i) {
        const int16_t cell = cells_[step.source->cell(i)];
        if (cell == kSpoiled) return kAnyFailure;
        bytes[i] = static_cast<uint8_t>(cell);
      }
    }
    bytes = step.meaning(bytes);
    if (!step.target) step.expected_host = bytes;
    for (size_t i = 0; step.target && i < step.target->size(); ++i) {
      cells_[step.target->cell(i)] = step.faults ? kSpoiled : int16_t{bytes[i % bytes.size()]};
    }
    return step.faults ? kFault : CL_COMPLETE;
  }

  void plan_order(Step& step) {
    const bool barrier = chance(50);
    step.role = barrier ? Step::Role::Barrier : Step::Role::Marker;
    step.name = barrier ? "barrier" : "marker";
    step.enqueue = [&queue = step.lane->queue, barrier](const WaitList& after) {
      return barrier ? queue.barrier(after) : queue.marker(after);
    };
  }

  void plan_work(Step& step) {
    const size_t from = below(kBuffers), to = (from + 1 + below(kBuffers - 1)) % kBuffers;
    const size_t kind = below(10);
    const size_t rows = kind < 3 && chance(50) ? 2 + below(6) : 1;
    const size_t width = 2 + 2 * below(chance(20) ? 600 / rows : 40);
    step.source = random_span(from, width, rows);
    step.target = random_span(to, width, rows);
    switch (kind) {
      case 0:
      case 1:
      case 2: return plan_transfer(step, kind);
      case 3: return plan_fill(step);
      case 4:
      case 5: return plan_map(step);
      case 6: return plan_migration(step);
      default: return plan_launch(step);
    }
  }

  // `call` gets the wait list's two arguments and the place for the event.
  template <class Call>
  static Event enqueued(const WaitList& after, Call call) {
    Event event;
    check(call(length(after), or_null(after), event.out()));
    return event;
  }

  void plan_transfer(Step& step, size_t kind) {
    const Span from = *step.source, to = *step.target;
    step.name = std::array{"read", "write", "copy"}[kind];
    if (kind != 2) {
      step.host = noise(from.size(), static_cast<unsigned>(random_()));
      (kind == 0 ? step.target : step.source).reset();
    }
    step.enqueue = [&step, from, to, kind](const WaitList& after) {
      return enqueued(after, [&](auto... rest) {
        const Queue& queue = step.lane->queue;
        cl_mem source = from.view->handle, target = to.view->handle;
        uint8_t* host = step.host.data();
        const size_t from_origin[3] = {from.offset}, to_origin[3] = {to.offset}, zero[3] = {};
        const size_t box[3] = {from.width, from.rows, 1};
        switch (from.rows > 1 ? kind + 3 : kind) {
          case 0: return clEnqueueReadBuffer(queue, source, CL_FALSE, from.offset, from.width, host, rest...);
          case 1: return clEnqueueWriteBuffer(queue, target, CL_FALSE, to.offset, to.width, host, rest...);
          case 2:
            return clEnqueueCopyBuffer(queue, source, target, from.offset, to.offset, to.width, rest...);
          case 3:
            return clEnqueueReadBufferRect(queue, source, CL_FALSE, from_origin, zero, box, from.pitch, 0, 0,
                                           0, host, rest...);
          case 4:
            return clEnqueueWriteBufferRect(queue, target, CL_FALSE, to_origin, zero, box, to.pitch, 0, 0, 0,
                                            host, rest...);
          default:
            return clEnqueueCopyBufferRect(queue, source, target, from_origin, to_origin, box, from.pitch, 0,
                                           to.pitch, 0, rest...);
        }
      });
    };
  }

  void plan_fill(Step& step) {
    step.name = "fill";
    step.source.reset();
    step.target->offset &= ~size_t{1};
    step.host = noise(2, static_cast<unsigned>(random_()));
    step.enqueue = [&step, to = *step.target](const WaitList& after) {
      return step.lane->queue.fill(to.view->handle, step.host.data(), 2, to.offset, to.width, after);
    };
  }

  // A map, a native kernel that uses the pointer, and the unmap, whose event stands for all three.
  void plan_map(Step& step) {
    const Span span = *step.target;
    const cl_map_flags flags =
        std::array{CL_MAP_READ, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION}[below(3)];
    step.name = "map";
    step.host = noise(span.width, static_cast<unsigned>(random_()));
    step.source = span;
    if (flags == CL_MAP_READ) step.target.reset();
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION) step.source.reset();
    if (step.source && step.target) step.meaning = [](const Bytes& bytes) { return scrambled(bytes, 1); };

    step.enqueue = [&step, span, flags](const WaitList& after) {
      const Queue& queue = step.lane->queue;
      uint8_t* pointer = nullptr;
      const Event mapped = enqueued(after, [&](auto... rest) {
        cl_int code = 1;
        pointer = static_cast<uint8_t*>(clEnqueueMapBuffer(queue, span.view->handle, CL_FALSE, flags,
                                                           span.offset, span.width, rest..., &code));
        return code;
      });
      step.on_host = [&step, pointer, size = span.width] {
        const Bytes bytes = step.meaning(step.source ? Bytes(pointer, pointer + size) : step.host);
        std::copy(bytes.begin(), bytes.end(), step.target ? pointer : step.host.data());
      };
      return enqueued({native(queue, step.on_host, {mapped})}, [&](auto... rest) {
        return clEnqueueUnmapMemObject(queue, span.view->handle, pointer, rest...);
      });
    };
  }

  void plan_migration(Step& step) {
    step.name = "migrate";
    const View* view = step.source->view;
    step.source = Span{view, 0, view->handle.count()};
    step.only_moves = true;
    step.target.reset();
    step.enqueue = [&step, view, to_host = chance(50)](const WaitList& after) {
      return enqueued(after, [&](auto... rest) {
        return clEnqueueMigrateMemObjects(step.lane->queue, 1, view->handle.list(),
                                          to_host ? CL_MIGRATE_MEM_OBJECT_HOST : 0, rest...);
      });
    };
  }

  void plan_launch(Step& step) {
    Lane& lane = *step.lane;
    step.name = "launch";
    step.source->offset = step.target->offset =
        std::min(step.source->offset, step.target->offset) & ~size_t{1};
    const Span from = *step.source, to = *step.target;
    const auto key = static_cast<cl_uint>(below(256));
    step.faults = lane.on_rig && chance(8);
    const cl_long fail_at = step.faults ? static_cast<cl_long>(to.offset + below(to.width)) : kNever;
    step.meaning = [&lane, key](const Bytes& bytes) {
      return lane.on_rig ? scrambled(bytes, key) : halved(bytes);
    };
    step.enqueue = [this, &lane, from, to, key, fail_at](const WaitList& after) {
      const size_t item = lane.on_rig ? 1 : 2;
      lane.on_rig ? lane.kernel.set(from.view->handle, to.view->handle, key, fail_at)
                  : lane.kernel.set(from.view->handle, half_, to.view->handle, 1U, 1U);
      return lane.queue.launch(lane.kernel, {to.width / item},
                               {.offset = {to.offset / item}, .after = after});
    };
  }

  // Three threads share the queues, and this one sets the user events, in a random order, meanwhile.
  void execute() {
    std::vector<Step*> user_steps;
    for (Step& step : steps_) {
      if (step.role != Step::Role::User) continue;
      step.promise.set_value(context_.user_event());
      user_steps.push_back(&step);
    }
    std::array<std::jthread, 3> threads;
    for (size_t t = 0; t < threads.size(); ++t) {
      threads[t] = std::jthread([this, t] {
        for (Step& step : steps_) {
          if (!step.lane || static_cast<size_t>(step.lane - lanes_.data()) % 3 != t) continue;
          WaitList after;
          for (const size_t earlier : step.after) after.push_back(steps_[earlier].event.get());
          step.promise.set_value(step.enqueue(after));
        }
      });
    }
    std::shuffle(user_steps.begin(), user_steps.end(), random_);
    for (const Step* step : user_steps) {
      steps_[below(steps_.size())].event.wait();
      complete(step->event.get(), step->expected);
    }
  }

  std::string plan() const {
    std::ostringstream text;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      text << i << ": " << step.name << " on queue " << (step.lane ? step.lane - lanes_.data() : -1);
      for (const auto& [word, span] : {std::pair{" from ", step.source}, std::pair{" to ", step.target}}) {
        if (span) text << word << span->cell(0) << ".." << span->cell(span->size() - 1);
      }
      text << " after " << testing::PrintToString(step.after) << " ends " << step.expected << "\n";
    }
    return text.str();
  }

  std::mt19937 random_{GetParam() + 1000U * static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
  Bytes host_memory_ = noise(kBufferBytes + 1);
  Context context_{devices()};
  Buffer<int16_t> half_{context_, {16384}};
  std::vector<Lane> lanes_;
  std::vector<View> views_;
  Cells cells_;
  std::deque<Step> steps_;
};
INSTANTIATE_TEST_SUITE_P(, RandomGraphs, testing::Range(0U, 4U));

TEST_P(RandomGraphs, EndWithTheMemoryAndStatusesOfASequentialRun) {
  for (int round = 0; round < kRounds; ++round) ASSERT_NO_FATAL_FAILURE(run_round()) << "round " << round;
  compare_memory();
  // The graphs must reach every kind of ending, and must not be mostly failures.
  EXPECT_GT(endings_[CL_COMPLETE], kRounds * kStepsPerRound / 3);
  for (const cl_int ending : {kFault, kDependencyFailed, kAnyFailure})
    EXPECT_GT(endings_[ending], 0) << ending;
}

}  // namespace
}  // namespace fabricl::test
