#include "builder/module.hpp"

#include <fmt/format.h>

#include "builder/agreement.hpp"
#include "builder/compile.hpp"
#include "builder/files.hpp"
#include "builder/glue.hpp"
#include "builder/preprocess.hpp"
#include "builder/timeless.hpp"
#include "builder/wrapper.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace fabricl::builder {
namespace {

namespace fs = std::filesystem;

// "fir_q15", or "fir_q15 (LANES=2)".
std::string label_of(const manifest::Unit& unit) {
  Words parameters;
  for (const auto& [name, value] : unit.parameters) {
    parameters.push_back(name + '=' +
                         std::visit([](const auto& held) { return fmt::to_string(held); }, value));
  }
  return unit.kernel->name + (parameters.empty() ? "" : " (" + join(parameters, ", ") + ")");
}

// A clock enable that nobody drives looks like a hang.
void report_idle_inputs(const Workshop& workshop, const Words& names, const std::string& label) {
  if (names.empty()) return;
  workshop.report(
      fmt::format("these inputs of {} belong to no bus, and stay 0: {}", label, join(names, ", ")));
}

Words idle_inputs(const std::vector<Port>& ports) {
  Words names;
  for (const Port& port : ports) {
    if (port.kind == PortKind::Other && port.pins.at("").is_input) names.push_back(port.pins.at("").name);
  }
  return names;
}

// Adds a stream core's wrapper to `design`.
WrappedUnit wrap_core(Workshop& workshop, const manifest::Unit& unit, const manifest::Wrapper& wrapper,
                      Design& design) {
  const std::string label = "the core of " + label_of(unit);
  const Outline core = Verilation(workshop, unit, design, label).outline(Verilation::Warnings::Hide);
  WrappedUnit wrapped = wrap(unit, wrapper, find_ports(core.pins, unit.kernel->rtl));
  report_idle_inputs(workshop, wrapped.idle_inputs, label);

  // The design is past the preprocessor.
  constexpr std::string_view kInclude = "`include \"fcl_ports.svh\"";
  std::string text = wrapped.text;
  text.replace(text.find(kInclude), kInclude.size(),
               read_text(installed("share/fabricl/rtl/shell/fcl_ports.svh")));
  design.text += "\n`line 1 \"wrapper.sv\" 0\n" + text;
  return wrapped;
}

}  // namespace

Module build_module(Workshop& workshop, const manifest::Unit& described, const fs::path& old_device) {
  const std::string label = label_of(described);
  const Sources sources = gather_sources(*described.kernel);
  Module module{.data_files = listed_data_files(*described.kernel)};
  Design design = preprocess(workshop, *described.kernel, sources);
  const bool loads_memories = design.text.find("$readmem") != std::string::npos;

  const std::optional<manifest::Wrapper> wrapper = manifest::load_wrapper(*described.kernel);
  const WrappedUnit top = wrapper ? wrap_core(workshop, described, *wrapper, design) : WrappedUnit{described};
  const manifest::Kernel& kernel = *top.unit.kernel;
  module.wrapper = top.text;
  module.is_timeless = is_timeless(design.text);

  Verilation verilation(workshop, top.unit, std::move(design), label);
  const Outline outline = verilation.outline();
  std::vector<Port> ports = find_ports(outline.pins, kernel.rtl);
  match_ports(kernel, ports);
  check_register_offsets(kernel, outline);
  report_idle_inputs(workshop, idle_inputs(ports), label);

  const std::string glue = write_glue(ports);
  const ModuleCompiler compiler(workshop);
  const std::string key = digest({verilation.key(), compiler.key(), glue});
  module.place = fmt::format("modules/{}-{}/module.so", kernel.name, key);
  module.built = workshop.cache().get(fmt::format("module-{}.so", key), [&](const fs::path& draft) {
    std::error_code absent;
    if (fs::copy_file(old_device / module.place, draft, absent)) return;
    compiler.link(verilation.code(), glue, label, draft);
  });

  if (loads_memories) add_loaded_data_files(kernel, sources, module.built, module.data_files);
  for (const auto& [name, file] : module.data_files) {
    if (fs::is_empty(file)) throw Error("{} is empty, so it would leave a memory unset", display(file));
    workshop.note_input(file);
  }
  return module;
}

}  // namespace fabricl::builder
