// A board's description, board.toml, and what is fixed for its family. docs/boards.md describes every key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace fabricl::packager {

enum class Family : uint8_t { ZynqMp, Zynq, Alveo };
enum class Loader : uint8_t { Configfs, Xmutil };

// An AXI port of an SoC's processor.
struct ProcessorPort {
  std::string name;
  unsigned number = 0;   // As Vivado's settings and the width registers count the ports of its direction.
  uint64_t address = 0;  // A control port's addresses.
  uint64_t size = 0;
};

struct Soc {
  std::vector<ProcessorPort> control_ports;
  std::vector<ProcessorPort> memory_ports;
  std::vector<int64_t> control_bits;
  std::vector<int64_t> memory_bits;
  std::vector<int64_t> interrupts;  // The controller's number for each of the processor's inputs.
  unsigned address_bits = 32;
  unsigned first_clock = 0;  // The clock controller's number for fabric clock 0.
};

const Soc& soc_of(Family family);

struct Board {
  std::string name;  // Its folder's.
  std::filesystem::path file;
  std::string description;
  Family family = Family::ZynqMp;
  std::string part;
  unsigned max_units = 0;
  unsigned clock_mhz = 0;
  unsigned max_clock_mhz = 0;

  // SoCs.
  std::string board_part;  // Empty: `processor` alone configures it.
  std::map<std::string, std::string> processor;
  std::map<std::string, std::string> labels;  // Of the base tree's nodes, by what they are.
  Loader loader = Loader::Configfs;
  std::vector<int64_t> interrupts;
  ProcessorPort control;  // With the addresses that a design may use.
  unsigned control_bits = 0;
  std::vector<ProcessorPort> memory_ports;
  unsigned memory_bits = 0;
  unsigned address_bits = 0;
  unsigned dma_mib = 0;
  unsigned max_dma_mib = 0;

  // Alveo cards.
  std::string platform;
  std::map<std::string, unsigned> banks;  // How many there are of each kind.
  std::string default_bank;
  unsigned max_masters = 0;

  bool is_soc() const { return family != Family::Alveo; }
  // "HBM[3]" or "HBM[0:3]", in the board's letter case. Throws Error if it has no such banks.
  std::string bank(const std::string& text) const;
};

std::vector<std::string> installed_boards();

// An installed board's name, or the path of a board's folder or file. Empty if it is neither.
std::filesystem::path find_board(const std::string& name_or_path);

// Throws Error, with file, line and key.
Board load_board(const std::filesystem::path& file);

}  // namespace fabricl::packager
