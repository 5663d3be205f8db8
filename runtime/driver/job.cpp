#include "driver/job.hpp"

#include <algorithm>
#include <variant>

#include "driver/dma_allocator.hpp"

namespace fabricl::driver {
namespace {

hal::Box content_of(const manifest::Value& value, uint64_t size) {
  const auto* image = std::get_if<manifest::ImageValue>(&value);
  if (!image) return hal::Box::of({0, size});
  return {0,
          {image->width * image->pixel_bytes, image->height, image->depth},
          image->row_pitch,
          image->slice_pitch};
}

uint64_t distance(uint64_t address, Range range) {
  if (address < range.begin) return range.begin - address;
  return address < range.end ? 0 : address - range.end + 1;
}

}  // namespace

Job make_job(const hal::Launch& launch) {
  const manifest::Kernel& kernel = *launch.kernel;
  Job job;
  job.grants.reserve(launch.bindings.size());
  std::vector<uint64_t> addresses(kernel.arguments.size());
  for (size_t index = 0; index < launch.bindings.size(); ++index) {
    const auto& [allocation, range] = launch.bindings[index];
    if (!allocation) continue;
    if (kernel.arguments[index].in_registers) {
      job.register_buffers.push_back({&kernel.arguments[index], launch.bindings[index]});
      continue;
    }
    const auto& buffer = static_cast<const DmaBuffer&>(*allocation);
    const Range on_bus = range.moved(buffer.address());
    addresses[index] = on_bus.begin;
    job.grants.push_back({&kernel.arguments[index], on_bus, buffer.unit_view() + range.begin,
                          content_of(launch.invocation.values[index], range.size())});
  }
  job.registers = manifest::pack_registers(kernel, launch.invocation, addresses);
  const auto evaluate = [&](const std::vector<manifest::Step>& steps) {
    std::vector<Step> values;
    values.reserve(steps.size());
    for (const manifest::Step& step : steps)
      values.push_back({&step, static_cast<uint32_t>(step.value.evaluate(launch.invocation))});
    return values;
  };
  const auto& [init, start, done, error, finish, reset] = kernel.control.steps;
  job.steps = {evaluate(init),  evaluate(start),  evaluate(done),
               evaluate(error), evaluate(finish), evaluate(reset)};
  if (kernel.control.quiet_cycles) {
    job.quiet_cycles = std::max<int64_t>(kernel.control.quiet_cycles->evaluate(launch.invocation), 0);
  }
  return job;
}

std::string describe_address(uint64_t address, std::span<const Grant> grants) {
  // Further away than this, the nearest buffer is no clue.
  constexpr uint64_t kNear = uint64_t{512} * 1024;
  const auto nearest = std::ranges::min_element(
      grants, {}, [&](const Grant& grant) { return distance(address, grant.addresses); });
  if (nearest != grants.end() && distance(address, nearest->addresses) <= kNear) {
    const std::string& name = nearest->argument->name;
    const Range range = nearest->addresses;
    if (address < range.begin) return fmt::format("byte -{} of '{}'", range.begin - address, name);
    if (address < range.end) return fmt::format("byte {} of '{}'", address - range.begin, name);
    return fmt::format("byte {} of '{}' (which has {} bytes in this launch)", address - range.begin, name,
                       range.size());
  }
  for (const Grant& grant : grants) {
    const uint32_t offset = static_cast<uint32_t>(address) - static_cast<uint32_t>(grant.addresses.begin);
    if (offset < grant.addresses.size()) {
      return fmt::format("address {:#x} (byte {} of '{}' is at {:#x}: the upper 32 bits are wrong)", address,
                         offset, grant.argument->name, grant.addresses.begin + offset);
    }
  }
  constexpr const char* kWild =
      " (near no buffer: a register may lack its reset, or not be at the manifest's offset)";
  return fmt::format("address {:#x}{}", address, grants.empty() ? "" : kWild);
}

}  // namespace fabricl::driver
