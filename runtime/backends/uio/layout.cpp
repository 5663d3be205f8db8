#include "uio/layout.hpp"

#include <algorithm>
#include <charconv>

#include "hal/allocation.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace fabricl::uio {
namespace {

namespace fs = std::filesystem;
using manifest::TomlTable;

constexpr int kFormat = 1;

std::optional<uint64_t> read_address(const TomlTable& table, std::string_view key) {
  const std::optional<int64_t> address = table.integer(key, 0);
  if (address && *address % 4 != 0) table.fail(key, "registers lie at multiples of 4");
  return address;
}

Place read_place(const TomlTable& table) {
  Place place{read_address(table, "address"), table.string("node").value_or("")};
  if (!place.address && place.node.empty())
    table.fail("address", "give 'address', or a UIO device's name as 'node'");
  place.where = table.where(place.address ? "address" : "node");
  return place;
}

// It becomes a part of a path, or a word of a command.
manifest::Located read_name(const TomlTable& table, std::string_view key) {
  const std::string name = table.required_string(key);
  if (name.empty() || name[0] == '.' || name[0] == '-' ||
      name.find_first_of(std::string_view("/\0", 2)) != name.npos) {
    table.fail(key, "expected a name alone, with no folder, which starts with neither '.' nor '-'");
  }
  return {name, table.where(key)};
}

Identity read_identity(const TomlTable& table) {
  constexpr size_t kDigits = 8;
  table.allow({"address", "node", "hash"});
  Identity identity{read_place(table)};
  const std::string text = lower_case(table.required_string("hash"));
  if (text.size() != kDigits * identity.hash.size() ||
      text.find_first_not_of("0123456789abcdef") != text.npos) {
    table.fail("hash", "expected 32 hexadecimal digits");
  }
  const char* digits = text.data();
  for (uint32_t& word : identity.hash) digits = std::from_chars(digits, digits + kDigits, word, 16).ptr;
  return identity;
}

Firmware read_firmware(const TomlTable& table, const fs::path& folder) {
  table.allow({"overlay", "bitstream", "app"});
  if (!table.has("app"))
    return {folder / table.required_string("overlay"), folder / table.required_string("bitstream")};
  if (table.has("overlay") || table.has("bitstream"))
    table.fail("app", "give 'app', or else 'overlay' and 'bitstream'");
  return {.app = read_name(table, "app").text};
}

std::vector<Place> read_ports(const TomlTable& table, const manifest::Control& control) {
  if (control.runs_freely() && !table.has("address") && !table.has("node")) return {};
  std::vector<Place> ports{read_place(table)};
  const TomlTable others = table.table("ports");
  for (const std::string& name : others.keys()) {
    if (std::ranges::count(control.other_ports, name) == 0)
      others.fail(name, "the kernel has no such other control port");
  }
  for (const std::string& name : control.other_ports) {
    ports.push_back({others.require(name, read_address(others, name)), "", others.where(name)});
  }
  return ports;
}

// `left` holds the device's units that no table has placed yet.
UnitPlace read_unit(const TomlTable& table, const Layout& layout, std::vector<UnitPlace>& left) {
  table.allow({"kernel", "address", "node", "ports", "interrupt", "reset"});
  const std::string name = table.required_string("kernel");
  const auto kernel_of = [&](const UnitPlace& unit) -> auto& {
    return *layout.device.units[unit.table].kernel;
  };
  const auto holds_it = [&](const UnitPlace& unit) { return kernel_of(unit).name == name; };
  const auto next = std::find_if(left.begin(), left.end(), holds_it);
  if (next == left.end()) {
    table.fail("kernel", fmt::format("{} has no {}unit of '{}'", layout.device.file.string(),
                                     std::ranges::any_of(layout.units, holds_it) ? "further " : "", name));
  }
  UnitPlace unit = *next;
  left.erase(next);

  const manifest::Control& control = kernel_of(unit).control;
  unit.ports = read_ports(table, control);
  unit.interrupt = table.boolean("interrupt");
  if (unit.interrupt == true && !control.interrupt)
    table.fail("interrupt", "the kernel's manifest says that it has none");
  if (const auto line = table.integer("reset", 0, manifest::Device::kMaxUnits - 1)) {
    if (!layout.identity)
      table.fail("reset", "reset lines lie in the identity block, but there is no [identity]");
    unit.reset_line = static_cast<uint32_t>(*line);
    if (std::ranges::count(layout.units, unit.reset_line, &UnitPlace::reset_line) > 0) {
      table.fail("reset", "another unit has this line, and would lose its launch");
    }
  }
  return unit;
}

void read_units(const TomlTable& root, Layout& layout) {
  std::vector<UnitPlace> left;
  for (size_t table = 0; table < layout.device.units.size(); ++table) {
    for (unsigned i = 0; i < layout.device.units[table].count; ++i) left.push_back({table, i});
  }
  for (const TomlTable& table : root.tables("unit")) layout.units.push_back(read_unit(table, layout, left));
  if (left.empty()) return;
  root.fail("unit",
            fmt::format("a unit of '{}' in {} has no [[unit]] here",
                        layout.device.units[left[0].table].kernel->name, layout.device.file.string()));
}

void read_pools(const TomlTable& root, Layout& layout) {
  for (const TomlTable& table : root.tables("memory")) {
    table.allow({"name"});
    const manifest::Located name = read_name(table, "name");
    if (std::ranges::count(layout.pools, name.text, &manifest::Located::text) > 0)
      table.fail("name", "it is listed twice");
    if (layout.pools.size() == hal::DomainSet().size()) table.fail("name", "a device may have 64 pools");
    layout.pools.push_back(name);
  }
  if (layout.pools.empty()) root.fail("memory", "a device needs a [[memory]] with the name of a u-dma-buf");
}

}  // namespace

std::string digits_of(const Hash& hash) {
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", hash[0], hash[1], hash[2], hash[3]);
}

bool describes_layout(const fs::path& file) { return TomlTable::load(file, kFormat).has("uio"); }

Layout load_layout(const fs::path& file) {
  const TomlTable root = TomlTable::load(file, kFormat);
  if (!root.has("uio") && (root.has("device") || root.has("kernel") || root.has("unit")) &&
      !root.has("memory")) {
    throw Error("{} is a manifest; name the file with a [uio] table, which `fabricl package` writes",
                file.string());
  }
  root.allow({"format", "uio", "memory", "unit", "identity", "load"});
  Layout layout;
  layout.file = fs::absolute(file);
  const fs::path folder = layout.file.parent_path();

  const TomlTable header = root.table("uio");
  header.allow({"device", "root"});
  layout.root = folder / header.string("root").value_or("/");
  const fs::path device = folder / header.required_string("device");
  std::error_code error;
  if (!fs::is_regular_file(device, error)) header.fail("device", "there is no file " + device.string());
  layout.device = manifest::load_device(device);

  if (root.has("identity")) layout.identity = read_identity(root.table("identity"));
  if (root.has("load")) layout.firmware = read_firmware(root.table("load"), folder);
  read_pools(root, layout);
  read_units(root, layout);
  return layout;
}

}  // namespace fabricl::uio
