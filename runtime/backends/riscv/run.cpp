#include "riscv/run.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "binary/print.hpp"
#include "hal/blocking.hpp"
#include "hal/merge.hpp"
#include "manifest/processor.hpp"
#include "manifest/work_group.hpp"
#include "riscv/trap.hpp"
#include "support/error.hpp"

namespace fabricl::backends::riscv {
namespace {

using Index = manifest::ProcessorArgument;

// Besides the arguments': the stacks, the program, the launch block and the printf buffer.
constexpr size_t kOwnRegions = 4;

struct MapEntry {
  static constexpr uint32_t kWritable = 1;
  static constexpr uint32_t kCode = 2;

  uint32_t address_and_rights;
  uint32_t size;
};

// One allocation holds a part's report, its map and its launch block, which share no cache line.
constexpr uint64_t kMapAt = 2 * hal::Allocation::kCacheLine;
constexpr uint64_t kBlockAt = kMapAt + manifest::Kernel::kMaxArguments * sizeof(MapEntry);
static_assert(sizeof(Report) == 160 && sizeof(Report) <= kMapAt);

// A distant client may send anything, so nothing is taken from the core's checks.
const CodeKernel& checked_kernel(const hal::Launch& launch) {
  const manifest::Kernel& kernel = *launch.kernel;
  const size_t arguments = kernel.arguments.size();
  if (launch.bindings.size() != arguments || launch.invocation.values.size() != arguments)
    throw Error("{}: it takes {} arguments", kernel.name, arguments);
  if (std::ranges::count(launch.invocation.global, 0) > 0) throw Error("{}: the range is empty", kernel.name);
  if (const std::string problem = manifest::group_problem(kernel, launch.invocation); !problem.empty())
    throw Error("{}", problem);
  return static_cast<const CodeKernel&>(kernel);
}

size_t regions_for_arguments(const Hardware& hardware) {
  const size_t all = hardware.processors.manifest->arguments.size() - Index::kFirstRegion;
  return all - std::min(all, kOwnRegions);
}

manifest::ScalarValue word(uint64_t value) {
  manifest::ScalarValue scalar{std::string(sizeof(uint32_t), '\0')};
  std::memcpy(scalar.bytes.data(), &value, sizeof(uint32_t));
  return scalar;
}

hal::Binding all_of(hal::Allocation& allocation, uint64_t size) { return {&allocation, {0, size}}; }

}  // namespace

Run::Run(const Hardware& hardware, const hal::Launch& launch, size_t units)
    : hardware_(hardware),
      launch_(launch),
      kernel_(checked_kernel(launch)),
      map_(launch, regions_for_arguments(hardware)),
      layout_(binary::lay_out(*kernel_.compiled, launch.invocation, map_.addresses())) {
  // The layout has refused a number of groups that could overflow.
  uint64_t groups = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    groups *= launch.invocation.global[axis] / launch.invocation.local[axis];
  if (units == 0) throw Error("{}: none of the launch's units is a processor", kernel_.name);
  outcomes_.resize(static_cast<size_t>(std::min<uint64_t>(groups, units)));
}

void Run::run_part(size_t part, size_t unit) {
  hal::Device& device = hardware_.device;
  const binary::Program& program = kernel_.image->program();
  hal::Domain domain = 0;
  while (!hardware_.domains.test(domain)) ++domain;

  // Only a part that has its unit takes memory, however many launches wait.
  const auto allocate = [&](uint64_t size) { return size == 0 ? nullptr : device.allocate(size, domain); };
  const auto control = allocate(kBlockAt + layout_.block.size());
  const auto stacks = allocate(layout_.stack_bytes);
  const auto printed = allocate(layout_.print_bytes);

  // A cache miss searches them in this order.
  std::vector<Region> regions = map_.regions();
  if (stacks) regions.push_back({all_of(*stacks, layout_.stack_bytes), binary::kStackAddress, true});
  regions.push_back({.bytes = all_of(kernel_.image->in_memory(device, domain), program.image.size()),
                     .address = binary::kImageAddress,
                     .holds_code = true});
  regions.push_back(
      {{control.get(), Range{0, layout_.block.size()}.moved(kBlockAt)}, binary::kLaunchAddress});
  if (printed) regions.push_back({all_of(*printed, layout_.print_bytes), binary::kPrintAddress, true});

  Outcome& outcome = outcomes_[part];
  hal::Result& result = outcome.result;
  result = hal::run_and_wait(device, launch_of(part, regions, *control), hal::UnitSet().set(unit));

  if (printed) {
    printed->sync_to_host({0, layout_.print_bytes});
    result.printed = binary::format_printed(program, {printed->host(), layout_.print_bytes});
  }
  if (result.failed()) {
    // The driver knows only the processor's own kernel.
    const std::string theirs = fmt::format("kernel '{}'", hardware_.processors.manifest->name);
    if (result.fault.starts_with(theirs))
      result.fault.replace(0, theirs.size(), fmt::format("kernel '{}'", kernel_.name));
    return;
  }
  Report report{};
  control->sync_to_host({0, sizeof report});
  std::memcpy(&report, control->host(), sizeof report);
  if (report.cause == Report::Cause::Ended) return;
  const binary::Stop stop =
      binary::explain_stop(program, *kernel_.compiled, launch_.invocation, report.pc, report.registers);
  result.fault = explain_trap(launch_, map_, result.unit, report, stop);
  std::ranges::reverse_copy(stop.group_id, outcome.failed_group.begin());
}

// Fills `control` too.
hal::Launch Run::launch_of(size_t part, std::span<const Region> regions, hal::Allocation& control) const {
  hal::Launch launch{hardware_.processors.manifest.get()};
  std::vector<manifest::Value>& values = launch.invocation.values;
  values.assign(launch.kernel->arguments.size(), manifest::BufferValue{});
  launch.bindings.resize(values.size());
  const auto bind = [&](size_t argument, const hal::Binding& bytes) {
    values.at(argument) = manifest::BufferValue{bytes.range.size()};
    launch.bindings[argument] = bytes;
  };

  values[Index::kEntry] = word(kernel_.image->program().start);
  values[Index::kArgument] = word(binary::kLaunchAddress);
  values[Index::kUnit] = word(part);
  values[Index::kUnits] = word(parts());
  values[Index::kLocalBytes] = word(layout_.local_bytes);
  bind(Index::kReport, all_of(control, sizeof(Report)));
  bind(Index::kMap, {&control, Range{0, regions.size() * sizeof(MapEntry)}.moved(kMapAt)});
  for (size_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    bind(Index::kFirstRegion + i, region.bytes);
    const MapEntry entry{region.address | (region.is_writable ? MapEntry::kWritable : 0) |
                             (region.holds_code ? MapEntry::kCode : 0),
                         static_cast<uint32_t>(region.bytes.range.size())};
    std::memcpy(control.host() + kMapAt + i * sizeof entry, &entry, sizeof entry);
  }
  std::ranges::copy(layout_.block, control.host() + kBlockAt);
  control.sync_to_device({kMapAt, kBlockAt + layout_.block.size()});
  return launch;
}

hal::Result Run::result() {
  const Outcome* first_failed = nullptr;
  for (const Outcome& outcome : outcomes_) {
    if (outcome.result.failed() && (!first_failed || outcome.failed_group < first_failed->failed_group))
      first_failed = &outcome;
  }
  hal::Result whole = outcomes_[0].result;
  for (size_t part = 1; part < parts(); ++part) hal::merge(whole, outcomes_[part].result);
  if (first_failed) whole.fault = first_failed->result.fault;
  return whole;
}

}  // namespace fabricl::backends::riscv
