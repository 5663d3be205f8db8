// The checks of a `uio:` entry. They are the steps of opening it, but one that fails hides no other.
#include <fcntl.h>

#include <optional>
#include <set>

#include "common/table.hpp"
#include "doctor/checks.hpp"
#include "support/text.hpp"
#include "uio/loader.hpp"
#include "uio/uio_device.hpp"
#include "uio/uio_unit.hpp"

namespace fabricl::doctor {
namespace {

namespace fs = std::filesystem;
using tools::counted;

class Examination {
 public:
  Examination(const uio::Layout& layout, Report& report) : layout_(layout), report_(report) {}

  void run() {
    report_.check("driver", [&] { return look_at_driver(); });
    const bool has_nodes = report_.check("nodes", [&] { return look_at_nodes(); });
    report_.check("DMA memory", [&] { return look_at_pools(); });
    const bool may_open =
        !files_.empty() && report_.check("permissions", [&] { return look_at_permissions(); });
    if (has_nodes && may_open) report_.check("design", [&] { return look_at_design(); });
    if (layout_.firmware) report_.check("firmware", [&] { return look_at_firmware(*layout_.firmware); });
  }

 private:
  // Where the file can load the design, its absence is in order.
  [[noreturn]] void complain_of_absence(const Error& error) const {
    if (layout_.firmware)
      throw Note(
          "{}. The first program that opens the device as root loads the design, as `sudo fabricl list` does",
          error.what());
    throw Error("{}", error.what());
  }

  std::string look_at_driver() const {
    if (!uio::has_uio_driver(layout_.root))
      throw Error("uio_pdrv_genirq is not loaded; run `sudo modprobe uio_pdrv_genirq of_id=generic-uio`");
    const fs::path devices = layout_.root / "sys/bus/platform/devices";
    for (const std::string& name : uio::names_in(devices)) {
      const std::string compatible = uio::read_attribute(devices / name / "of_node/compatible").value_or("");
      if (compatible.find("generic-uio") == std::string::npos || uio::is_present(devices / name / "driver"))
        continue;
      throw Error(
          "uio_pdrv_genirq has not bound {}; run `sudo rmmod uio_pdrv_genirq && sudo modprobe "
          "uio_pdrv_genirq of_id=generic-uio`",
          name);
    }
    return "uio_pdrv_genirq";
  }

  std::string look_at_nodes() {
    std::vector<uio::Place> places;
    if (layout_.identity) places.push_back(layout_.identity->place);
    for (const uio::UnitPlace& unit : layout_.units)
      places.insert(places.end(), unit.ports.begin(), unit.ports.end());
    const std::vector<uio::Region> regions = uio::scan_regions(layout_.root);
    try {
      for (const uio::Place& place : places)
        files_.insert(uio::find_region(regions, place, layout_.root).device);
    } catch (const uio::Absent& error) {
      is_absent_ = true;
      complain_of_absence(error);
    }
    return fmt::format("{} of registers in {}", counted(places.size(), "block", "blocks"),
                       counted(files_.size(), "UIO device", "UIO devices"));
  }

  std::string look_at_pools() {
    try {
      pools_ = uio::find_pools(layout_);
    } catch (const Error& error) {
      if (is_absent_) complain_of_absence(error);
      throw;
    }
    std::vector<std::string> texts;
    for (const uio::PoolInfo& pool : pools_) {
      files_.insert(pool.device);
      texts.push_back(fmt::format("{} has {} KiB at {:#x}, {}coherent", pool.device.filename().string(),
                                  pool.addresses.size() / 1024, pool.addresses.begin,
                                  pool.is_coherent ? "" : "not "));
    }
    return join(texts, "; ");
  }

  std::string look_at_permissions() const {
    for (const fs::path& file : files_) uio::open_file(file, O_RDWR);
    return fmt::format("you may open {}", counted(files_.size(), "device file", "device files"));
  }

  std::string look_at_firmware(const uio::Firmware& firmware) const {
    try {
      uio::check_loadable(firmware, layout_.root);
    } catch (const Error& error) {
      if (is_absent_) throw;
      throw Note("{}. That matters only once the fabric holds another design", error.what());
    }
    const std::string state =
        uio::read_attribute(layout_.root / "sys/class/fpga_manager/fpga0/state").value_or("missing");
    return fmt::format("{} is in place; the FPGA manager is {}",
                       firmware.app.empty() ? firmware.overlay.filename().string() : firmware.app, state);
  }

  std::string look_at_design() {
    try {
      const uio::Fabric fabric(layout_);
      for (const uio::PoolInfo& pool : pools_) static_cast<void>(uio::Pool(pool));
      size_t wired = 0;
      for (size_t unit = 0; unit < layout_.units.size(); ++unit)
        wired += uio::uses_interrupt(layout_, fabric, unit) ? 1 : 0;
      const std::string units =
          fmt::format("{}, {} by interrupt and {} polled", counted(layout_.units.size(), "unit", "units"),
                      wired, layout_.units.size() - wired);
      if (!layout_.identity)
        throw Note("{}. Nothing shows which design the fabric holds; give it an identity block", units);
      return fmt::format("the fabric holds {}: {}", uio::digits_of(layout_.identity->hash), units);
    } catch (const uio::Busy& error) {
      throw Note("{}", error.what());
    } catch (const uio::Absent& error) {
      is_absent_ = true;
      complain_of_absence(error);
    }
  }

  const uio::Layout& layout_;
  Report& report_;
  bool is_absent_ = false;
  std::vector<uio::PoolInfo> pools_;
  std::set<fs::path> files_;
};

}  // namespace

void check_uio(const fs::path& file, Report& report) {
  uio::Layout layout;
  const auto look_at_file = [&] {
    layout = uio::load_layout(file);
    return fmt::format("{}, from {}", layout.device.name, layout.device.file.string());
  };
  if (report.check("file", look_at_file)) Examination(layout, report).run();
}

}  // namespace fabricl::doctor
