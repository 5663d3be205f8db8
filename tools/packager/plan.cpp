#include "packager/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "support/error.hpp"
#include "support/text.hpp"

namespace fabricl::packager {
namespace {

using manifest::Kernel;
using manifest::Role;

constexpr uint64_t kMegahertz = 1'000'000;

// Limits of Vitis and XRT.
constexpr unsigned kMostInstances = 31;
constexpr size_t kLongestUnitName = 63;
constexpr unsigned kWidestControlAddress = 16;
constexpr unsigned kDeepestStream = 32768;

bool is_named(const Instance& instance, const std::string& name) {
  return name == instance.name || name == instance.variant->kernel().name;
}

std::string unit_names(const Plan& plan) {
  builder::Words names;
  for (const Instance& instance : plan.instances) names.push_back(instance.name);
  return join(names, ", ");
}

const Variant& variant_of(Plan& plan, const manifest::Unit& unit) {
  unsigned number = 1;
  for (const Variant& variant : plan.variants) {
    if (variant.kernel().name != unit.kernel->name) continue;
    if (variant.kernel().file != unit.kernel->file) {
      throw Error("{} and {} both describe a kernel named {}. Rename one of them.",
                  variant.kernel().file.string(), unit.kernel->file.string(), unit.kernel->name);
    }
    if (builder::parameters_of(variant.unit) == builder::parameters_of(unit)) return variant;
    ++number;
  }
  return plan.variants.emplace_back(Variant{unit, number});
}

void list_instances(Plan& plan) {
  std::map<std::string, unsigned> counts;
  // A kernel's copy units are numbered after its others, as connections and `xrt:` expect.
  for (const manifest::Unit& unit : plan.device.units) {
    if (unit.role == Role::Kernel) counts["copy " + unit.kernel->name] += unit.count;
  }
  for (size_t table = 0; table < plan.device.units.size(); ++table) {
    const manifest::Unit& unit = plan.device.units[table];
    if (!unit.module.empty()) {
      throw Error("{} is a built device, which holds no RTL. Package the manifests that it was made from.",
                  plan.device.file.string());
    }
    if (unit.role == Role::Processor || unit.kernel->firmware) {
      throw Error(
          "{} belongs to a RISC-V processor, whose exclusive accesses a package does not carry. Leave it "
          "out.",
          unit.kernel->name);
    }
    const Variant& variant = variant_of(plan, unit);
    unsigned& count = counts[(unit.role == Role::Copy ? "copy " : "") + unit.kernel->name];
    for (unsigned i = 0; i < unit.count; ++i)
      plan.instances.push_back({fmt::format("{}_{}", unit.kernel->name, ++count), table, &variant});
  }
  if (plan.instances.size() > plan.board.max_units) {
    throw Error("the device has {} units, but {} takes {}. Lower a `count`, or leave a kernel out.",
                plan.instances.size(), plan.board.name, plan.board.max_units);
  }
}

void place_clocks(Plan& plan) {
  const Board& board = plan.board;
  const size_t most = board.is_soc() ? 4 : 2;
  plan.clocks_hz = {plan.choices.clock_mhz * kMegahertz};
  for (Instance& instance : plan.instances) {
    const Kernel& kernel = instance.variant->kernel();
    if (!board.is_soc() && kernel.clocks.size() >= most)
      throw Error("{} has {} clocks, but {} has {}", kernel.name, kernel.clocks.size() + 1, board.name, most);
    for (const manifest::Clock& clock : kernel.clocks) {
      const auto hz =
          static_cast<uint64_t>(std::llround(clock.ratio * static_cast<double>(plan.clocks_hz[0])));
      if (hz > board.max_clock_mhz * kMegahertz) {
        throw Error(
            "{}: this clock would have {} MHz, but {} gives at most {}. Lower the buses' with --clock.",
            clock.pin.where, hz / kMegahertz, board.name, board.max_clock_mhz);
      }
      // Vitis joins every ap_clk_2 to its second clock.
      auto found = std::find(plan.clocks_hz.begin() + (board.is_soc() ? 0 : 1), plan.clocks_hz.end(), hz);
      if (found == plan.clocks_hz.end()) found = plan.clocks_hz.insert(found, hz);
      instance.clocks.push_back(static_cast<size_t>(found - plan.clocks_hz.begin()));
      if (plan.clocks_hz.size() > most) {
        throw Error(
            "{}: this is one frequency too many, because {} has {} clocks. Give two clocks one `ratio`.",
            clock.pin.where, board.name, most);
      }
    }
  }
}

void place_interrupts(Plan& plan) {
  std::set<const Instance*> polled;
  for (const std::string& name : plan.choices.polled) {
    bool is_known = false;
    for (const Instance& instance : plan.instances) {
      if (!is_named(instance, name)) continue;
      polled.insert(&instance);
      is_known = true;
    }
    if (!is_known)
      throw Error("--poll: there is no unit {}, but only {}", json_string(name), unit_names(plan));
  }
  const std::vector<int64_t>& lines = plan.board.interrupts;
  size_t needed = 0;
  for (Instance& instance : plan.instances) {
    if (!instance.variant->kernel().control.interrupt || polled.contains(&instance)) continue;
    if (needed < lines.size()) instance.interrupt = lines[needed];
    ++needed;
  }
  if (needed > lines.size()) {
    throw Error(
        "{} units need an interrupt, but {} has {} lines, and UIO cannot share one. Name {} or more units or "
        "their kernels with --poll, or lower a `count`.",
        needed, plan.board.name, lines.size(), needed - lines.size());
  }
}

void check_for_vitis(const Plan& plan) {
  size_t masters = 0;
  std::map<std::string, unsigned> counts;
  for (const Instance& instance : plan.instances) {
    const Kernel& kernel = instance.variant->kernel();
    const auto check = [&](bool holds, const std::string& problem) {
      if (!holds) throw Error("Vitis cannot link {} for {}: {}", kernel.name, plan.board.name, problem);
    };
    check(instance.variant->number == 1, "its units differ in their parameters. Give them the same.");
    check(++counts[kernel.name] <= kMostInstances,
          fmt::format("a kernel may have {} units. Lower its `count`.", kMostInstances));
    check(kernel.name.size() + 1 + instance.name.size() <= kLongestUnitName,
          fmt::format("its name and its unit's must fit in {} characters together. Shorten it.",
                      kLongestUnitName));
    check(kernel.control.other_ports.empty(), "it has several control ports, and Vitis takes one.");
    for (const manifest::Port& port : kernel.ports) {
      check(port.address_bits == 64, fmt::format("the port {} has {}-bit addresses, and Vitis needs 64.",
                                                 port.name, port.address_bits));
    }
    masters += kernel.ports.size();
  }
  if (masters > plan.board.max_masters) {
    throw Error("the units have {} memory ports, but the memory of {} takes {}. Lower a `count`.", masters,
                plan.board.name, plan.board.max_masters);
  }
}

void place_banks(Plan& plan) {
  for (Instance& instance : plan.instances)
    instance.banks.assign(instance.variant->kernel().ports.size(), plan.board.default_bank);
  for (const auto& [target, bank] : plan.choices.banks) {
    const size_t dot = target.find('.');
    bool is_known = false;
    builder::Words known;
    for (Instance& instance : plan.instances) {
      for (size_t i = 0; i < instance.banks.size(); ++i) {
        const std::string& port = instance.variant->kernel().ports[i].name;
        known.push_back(instance.name + '.' + port);
        if (!is_named(instance, target.substr(0, dot))) continue;
        if (dot != std::string::npos && lower_case(target.substr(dot + 1)) != lower_case(port)) continue;
        instance.banks[i] = bank;
        is_known = true;
      }
    }
    if (!is_known)
      throw Error("--bank: there is no port {}, but only {}", json_string(target), join(known, ", "));
  }
}

End find_end(const Plan& plan, const manifest::StreamEnd& end, bool is_master) {
  const auto first = std::ranges::find(plan.instances, end.unit, &Instance::table);
  const Bus* bus = first->variant->top.stream(end.port);
  if (!bus)
    throw Error("{}: the RTL of '{}' has no AXI4-Stream port {}", end.name.where, end.name.text, end.port);
  if (bus->is_master != is_master) {
    throw Error("{}: '{}' is an {}; a connection goes from an output to an input", end.name.where,
                end.name.text, is_master ? "input" : "output");
  }
  return {static_cast<size_t>(first - plan.instances.begin()) + end.instance, bus};
}

void place_links(Plan& plan) {
  std::set<std::pair<size_t, const Bus*>> joined;
  for (const manifest::Connection& connection : plan.device.connections) {
    const Link link{find_end(plan, connection.from, true), find_end(plan, connection.to, false),
                    connection.depth};
    for (const Signal& signal : link.from.bus->signals) {
      const bool is_data = signal.role == "tdata";
      const unsigned from = is_data ? link.from.bus->data_bits : signal.bits;
      const unsigned to = is_data ? link.to.bus->data_bits : link.to.bus->bits(signal.role);
      if (to == 0 || to == from) continue;
      throw Error("{}: {} has {} bits in '{}', but {} in '{}'", connection.to.name.where, signal.role, from,
                  connection.from.name.text, to, connection.to.name.text);
    }
    if (!plan.board.is_soc() && link.depth > kDeepestStream)
      throw Error("{}: Vitis makes FIFOs of at most {}. Lower `depth`.", connection.to.name.where,
                  kDeepestStream);
    plan.links.push_back(link);
    for (const End& end : {link.from, link.to}) joined.emplace(end.instance, end.bus);
  }
  for (size_t i = 0; i < plan.instances.size(); ++i) {
    for (const Bus& stream : plan.instances[i].variant->top.streams) {
      if (joined.contains({i, &stream})) continue;
      throw Error("the stream {}.{} leads nowhere. Join it with a [[connection]] in device.toml.",
                  plan.instances[i].name, stream.own_name);
    }
  }
}

void place_windows(Plan& plan) {
  for (Instance& instance : plan.instances) {
    instance.window = plan.windows;
    for (const Bus& control : instance.variant->top.controls) {
      plan.window_bits = std::max(plan.window_bits, control.bits("awaddr"));
      ++plan.windows;
    }
  }
  const ProcessorPort& port = plan.board.control;
  const uint64_t size = uint64_t{1} << plan.control_address_bits();
  if (size > port.size) {
    throw Error(
        "{} control ports and the identity block, at {} KiB each, take {:#x} bytes of addresses, but {} has "
        "{:#x}. "
        "Lower a `count`, or raise control.size in {}.",
        plan.windows - 1, (uint64_t{1} << plan.window_bits) / 1024, size, plan.board.name, port.size,
        plan.board.file.string());
  }
  if (port.address % size != 0) {
    throw Error(
        "the registers take {0:#x} bytes of addresses, so control.address in {1} must be a multiple of "
        "{0:#x}",
        size, plan.board.file.string());
  }
}

// The top level converts no widths, so each has a bus. Spare ports then go to the busiest widths.
void place_masters(Plan& plan) {
  std::map<unsigned, std::vector<End>, std::greater<>> by_width;
  std::map<unsigned, size_t> shares;
  for (size_t i = 0; i < plan.instances.size(); ++i) {
    for (const Bus& master : plan.instances[i].variant->top.masters) {
      by_width[master.data_bits].push_back({i, &master});
      shares[master.data_bits] = 1;
    }
  }
  const size_t ports = plan.board.memory_ports.size();
  for (size_t buses = shares.size(); buses < ports; ++buses) {
    unsigned busiest = 0;
    double most = 1;
    for (const auto& [bits, masters] : by_width) {
      const double load = static_cast<double>(masters.size()) / static_cast<double>(shares[bits]);
      if (load > most) std::tie(busiest, most) = std::pair(bits, load);
    }
    if (busiest != 0) ++shares[busiest];
  }
  for (const auto& [bits, masters] : by_width) {
    const size_t first = plan.buses.size();
    for (size_t i = 0; i < shares[bits]; ++i) plan.buses.push_back({{}, (first + i) % ports});
    for (size_t i = 0; i < masters.size(); ++i)
      plan.buses[first + i % shares[bits]].masters.push_back(masters[i]);
  }
}

}  // namespace

unsigned Plan::control_address_bits() const {
  return window_bits + static_cast<unsigned>(std::bit_width(std::max<size_t>(windows - 1, 1)));
}

void place_units(Plan& plan) {
  list_instances(plan);
  place_clocks(plan);
  if (plan.board.is_soc()) return place_interrupts(plan);
  check_for_vitis(plan);
  place_banks(plan);
}

void place_ports(Plan& plan) {
  place_links(plan);
  if (plan.board.is_soc()) {
    place_windows(plan);
    return place_masters(plan);
  }
  for (const Variant& variant : plan.variants) {
    if (variant.top.controls.empty() || variant.top.controls[0].bits("awaddr") <= kWidestControlAddress)
      continue;
    throw Error("Vitis cannot link {} for {}: its registers must lie in the first 64 KiB.",
                variant.kernel().name, plan.board.name);
  }
}

}  // namespace fabricl::packager
