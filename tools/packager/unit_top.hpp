// Writes the module around a unit that gives it the ports of a Vitis RTL kernel, and fixes its parameters.
#pragma once

#include <string>
#include <vector>

#include "builder/inspection.hpp"
#include "packager/verilog.hpp"

namespace fabricl::packager {

struct Bus {
  std::string name;      // The prefix of its signals.
  std::string own_name;  // As the manifest or the unit's own module has it.
  Signals signals;
  bool is_master = false;
  unsigned data_bits = 32;  // A stream's is the unit's own, without the padding to whole bytes.

  // 0 if it has no such signal.
  unsigned bits(std::string_view role) const;
};

struct UnitTop {
  std::string module;
  std::string text;
  std::vector<Bus> controls;  // As manifest::RegisterAddress counts them.
  std::vector<Bus> masters;   // As Kernel::ports.
  std::vector<Bus> streams;
  bool has_interrupt = false;

  // Null if there is none.
  const Bus* stream(const std::string& own_name) const;
};

// "" for the buses' clock, which is 0, then "_2", "_3": the ends of ap_clk and ap_rst_n.
std::string clock_suffix(size_t index);

// `inner` is the name of the module that `unit` describes. Throws Error.
UnitTop write_unit_top(const builder::Inspection& unit, const std::string& inner, const std::string& module);

}  // namespace fabricl::packager
