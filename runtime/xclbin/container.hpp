// Reads an xclbin. Nothing in the file is trusted.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xclbin/format.hpp"

namespace fabricl::xclbin {

// A compute unit.
struct Instance {
  std::string kernel;
  std::string name;  // May be empty.
};

// Throws the Error for a file that no tool would write.
[[noreturn]] void damaged(const std::string& cause);

// A name from the file, cut short and made fit for a message.
std::string printable(std::string_view name);

// A view of the file's bytes, which must outlive it.
class Container {
 public:
  // Checks the bounds of every section, and the rows of those that are tables. Throws Error.
  explicit Container(std::span<const std::byte> file);

  // The first of its kind.
  std::optional<std::span<const std::byte>> section(SectionKind kind) const;
  // Empty if it is missing.
  std::string_view text(SectionKind kind) const;
  const Header& header() const { return header_; }

  // The tables, as XRT reads them. A missing one is empty.
  std::vector<Ip> ips() const;
  std::vector<Bank> banks() const;
  std::vector<Connection> connections() const;
  std::vector<Clock> clocks() const;

  // In the file's order. Throws Error if it has none.
  std::vector<Instance> instances() const;

 private:
  template <class Row>
  std::vector<Row> table(SectionKind kind, const char* name) const;
  void check_tables() const;
  void check_own_format() const;

  std::span<const std::byte> file_;
  Header header_;
  std::vector<SectionHeader> sections_;
};

}  // namespace fabricl::xclbin
