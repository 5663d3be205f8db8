// Places a device's units on a board: their addresses, interrupts, clocks, streams and ways to memory.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "packager/packager.hpp"
#include "packager/unit_top.hpp"

namespace fabricl::packager {

// A kernel with one set of parameters.
struct Variant {
  manifest::Unit unit;
  unsigned number = 1;  // Among those of its kernel.
  builder::Inspection found;
  UnitTop top;
  // In the package.
  std::vector<std::string> sources, headers, data_files, include_folders;

  const manifest::Kernel& kernel() const { return *unit.kernel; }
};

struct Instance {
  std::string name;  // "fir_q15_2"
  size_t table = 0;  // In Device::units.
  const Variant* variant = nullptr;
  std::vector<size_t> clocks;  // In Plan::clocks_hz, for each of Kernel::clocks.

  size_t window = 0;                 // SoCs: that of its first control port. The others follow.
  std::optional<int64_t> interrupt;  // SoCs: the controller's number.
  std::vector<std::string> banks;    // Alveo cards: for each master.
};

// A port of one of Plan::instances.
struct End {
  size_t instance = 0;
  const Bus* bus = nullptr;
};

struct Link {
  End from, to;
  unsigned depth = 2;
};

// Masters of one data width that share an AXI4 master of the top level.
struct MemoryBus {
  std::vector<End> masters;
  size_t port = 0;  // In Board::memory_ports.

  unsigned data_bits() const { return masters[0].bus->data_bits; }
};

struct Plan {
  static constexpr const char* kDmaName = "fabricl0";

  const manifest::Device& device;
  const Board& board;
  Choices choices;  // With a name, a clock and a size of DMA memory.
  std::deque<Variant> variants;
  std::vector<Instance> instances;
  std::vector<Link> links;
  std::vector<uint64_t> clocks_hz;  // The buses' is the first.

  // SoCs. The identity block has window 0.
  unsigned window_bits = 16;
  size_t windows = 1;
  std::vector<MemoryBus> buses;
  std::string hash;

  uint64_t address(size_t window) const { return board.control.address + (uint64_t{window} << window_bits); }
  unsigned control_address_bits() const;
  // The buses take the board's ports in order.
  size_t memory_ports() const { return std::min(buses.size(), board.memory_ports.size()); }
};

// Both throw Error if the board cannot hold the device. The first needs only the manifests, so that most
// refusals come at once. The second needs each variant's `top`.
void place_units(Plan& plan);
void place_ports(Plan& plan);

}  // namespace fabricl::packager
