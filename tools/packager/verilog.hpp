// The signals of the buses that generated modules have, and the writing of such a module.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabricl::packager {

struct Signal {
  std::string role;  // "awvalid"
  unsigned bits = 1;
  bool from_master = true;
};

using Signals = std::vector<Signal>;

Signals control_signals(unsigned address_bits);
Signals memory_signals(unsigned id_bits, unsigned address_bits, unsigned data_bits);

// ".name(value)". The name is escaped if it has to be.
std::string named(const std::string& name, const std::string& value);

// `value`, which has `from` bits, cut or extended with zeros.
std::string resized(const std::string& value, unsigned from, unsigned to);

class Module {
 public:
  using Lines = std::vector<std::string>;

  // These two return the name.
  std::string add_port(const std::string& name, unsigned bits, bool is_input);
  std::string add_wire(const std::string& name, unsigned bits);
  void add_bus(const std::string& prefix, const Signals& signals, bool is_master);
  void assign(const std::string& target, const std::string& value);
  void add_instance(const std::string& module, const Lines& parameters, const std::string& name,
                    const Lines& pins);

  std::string text(const std::string& name, std::string_view comment) const;

 private:
  Lines ports_;
  std::string wires_;
  std::string body_;
};

}  // namespace fabricl::packager
