// The checks of the installation and of this machine's tools.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "binary/compiler.hpp"
#include "common/environment.hpp"
#include "common/process.hpp"
#include "doctor/checks.hpp"
#include "hal/module.hpp"
#include "support/shared_object.hpp"
#include "support/text.hpp"
#include "uio/system.hpp"

namespace fabricl::doctor {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

std::string look_at_library() {
  const fs::path library = tools::own_library();
  load_symbol(library, "clIcdGetPlatformIDsKHR");
  return library;
}

// As ocl-icd reads its variables.
std::string look_at_registration() {
  const std::string chosen = variable("OCL_ICD_VENDORS");
  const fs::path vendors = variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const fs::path place = chosen.empty() ? vendors : fs::path(chosen);
  std::vector<fs::path> files;
  if (place.extension() == ".icd") files.push_back(place.has_parent_path() ? place : vendors / place);
  for (const fs::path name : uio::names_in(place)) {
    if (name.extension() == ".icd") files.push_back(place / name);
  }

  const fs::path own = tools::own_library();
  const auto cure = [&](const fs::path& file) {
    return fmt::format("run `{} | {}`", tools::shell_line({"echo", own}),
                       tools::shell_line({"sudo", "tee", file}));
  };
  std::error_code ignored;
  if (fs::equivalent(place, own, ignored)) return "OCL_ICD_VENDORS names the library";
  for (const fs::path& file : files) {
    const std::string library = uio::read_attribute(file).value_or("");
    if (library.find("libfabricl") == std::string::npos) continue;
    if (fs::equivalent(library, own, ignored)) return file;
    if (library.starts_with("libfabricl") && library.ends_with(".so")) {
      throw Note("{} leaves it to the dynamic linker to find {}; to be sure of this one, {}", file.string(),
                 library, cure(file));
    }
    if (!uio::is_present(library))
      throw Error("{} names {}, which is no file; {}", file.string(), json_string(library), cure(file));
    throw Note("{} names another installation, {}; for this one, {}", file.string(), library, cure(file));
  }
  if (!chosen.empty())
    throw Note("OCL_ICD_VENDORS is {}, which hides FabriCL; unset it, or use `fabricl exec`", chosen);
  throw Note("FabriCL is not in {}, so programs see it only under `fabricl exec`; {}{}", vendors.string(),
             uio::is_present(vendors) ? "" : "make that folder, and ", cure(vendors / "fabricl.icd"));
}

// The first line of its answer, or nothing if it does not work.
std::string version_of(std::vector<std::string> command) {
  command.emplace_back("--version");
  try {
    const tools::Outcome outcome = tools::run_program({command}, tools::Output::Capture);
    return outcome.succeeded() ? outcome.output.substr(0, outcome.output.find('\n')) : "";
  } catch (const Error&) {
    return "";
  }
}

std::string look_at_simulator_tools() {
  constexpr const char* kLimit = "`fabricl build` needs it, but devices that are built already do not";
  const std::string verilator = version_of({"verilator"});
  unsigned major = 0;
  unsigned minor = 0;
  if (std::sscanf(verilator.c_str(), "Verilator %u.%u", &major, &minor) != 2) {
    throw Note("there is no Verilator; run `sudo apt-get install verilator`. {}", kLimit);
  }
  if (std::pair{major, minor} < std::pair{5U, 6U})
    throw Note("{} is too old; install 5.006 or later. {}", verilator, kLimit);
  const std::string name = variable("CXX", "c++");
  const std::string compiler = version_of(split(name, ' '));
  if (compiler.empty())
    throw Note("the C++ compiler '{}' does not run; run `sudo apt-get install g++`, or set CXX. {}", name,
               kLimit);
  return fmt::format("{}; {}", verilator, compiler);
}

std::string look_at_compiler() {
  if (!binary::has_compiler()) {
    throw Note(
        "there is no compiler, so the device `riscv` loads only binaries; install Clang, LLD and libclc, and "
        "build FabriCL again if {} is missing",
        binary::compiler_folder().string());
  }
  const hal::BuildResult result = binary::build({.source = "kernel void k(global int* p) { *p = 1; }"});
  if (result.status != hal::BuildResult::Status::Done)
    throw Note("a trivial kernel does not build; install Clang and LLD again. The log: {}", result.log);
  return "a trivial kernel builds";
}

std::string look_at_xrt() {
  const fs::path module = own_folder().parent_path() / "lib/fabricl/backends/xrt.so";
  if (!uio::is_present(module))
    throw Note("this installation has no back end xrt:; install libxrt-dev, and build FabriCL again");
  try {
    load_symbol(module, hal::Module::kSymbol);
  } catch (const Error& error) {
    throw Note("{}; install XRT, and source its setup.sh if it has one", error.what());
  }
  const char* driver = uio::is_present("/sys/module/xocl")   ? "xocl"
                       : uio::is_present("/sys/module/zocl") ? "zocl"
                                                             : nullptr;
  if (!driver)
    throw Note(
        "XRT is installed, but no kernel driver for a board is loaded; run `sudo modprobe xocl`, or on an "
        "SoC zocl");
  for (const std::string& name : uio::names_in("/dev/dri")) {
    if (name.starts_with("renderD") && access(("/dev/dri/" + name).c_str(), R_OK | W_OK) == 0)
      return fmt::format("{} is loaded", driver);
  }
  throw Note(
      "{} is loaded, but you can open no /dev/dri/renderD*; run `sudo usermod -aG render $USER`, and log in "
      "again",
      driver);
}

}  // namespace

void check_host(Report& report) {
  if (report.check("library", look_at_library)) report.check("ICD", look_at_registration);
  report.check("simulator", look_at_simulator_tools);
  report.check("OpenCL C", look_at_compiler);
  report.check("XRT", look_at_xrt);
}

}  // namespace fabricl::doctor
