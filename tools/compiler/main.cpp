// fabricl-cc, the OpenCL C compiler of the RISC-V device. The runtime starts it with --serve.
#include <exception>
#include <iostream>
#include <iterator>

#include "binary/compiler.hpp"
#include "builder/depfile.hpp"
#include "common/command.hpp"
#include "common/output_file.hpp"
#include "compiler/front_end.hpp"
#include "compiler/supervisor.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace fabricl::compiler {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsage =
    "usage: fabricl-cc FILE.cl -o BINARY [--depfile FILE] [-- OPTIONS]\n"
    "Builds OpenCL C for the riscv device, for clCreateProgramWithBinary. The options are clBuildProgram's.";

// One request on standard input, and its result on standard output.
int serve() {
  const std::string request(std::istreambuf_iterator<char>(std::cin), {});
  Job job{binary::read_request(std::as_bytes(std::span(request)))};
  std::cout << as_text(binary::write_result(supervise(job))) << std::flush;
  return std::cout ? tools::kExitSuccess : tools::kExitFailure;
}

void write_depfile(const fs::path& depfile, const fs::path& target, const fs::path& clangs) {
  builder::Paths inputs;
  for (const fs::path& input : builder::read_depfile(read_file(clangs, binary::Program::kMaxBytes))) {
    if (!input.string().starts_with(kVirtualRoot)) inputs.insert(fs::absolute(input).lexically_normal());
  }
  tools::OutputFile output(depfile);
  output.write(builder::write_depfile(target, inputs));
  output.commit();
}

int build_file(const std::vector<std::string>& arguments) {
  Job job;
  fs::path target;
  fs::path depfile;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const bool has_value = word + 1 != arguments.end();
    if (*word == "--") {
      while (word + 1 != arguments.end()) job.request.options += *++word + ' ';
    } else if (*word == "-o" && has_value) {
      target = *++word;
    } else if (*word == "--depfile" && has_value) {
      depfile = *++word;
    } else if (!word->starts_with('-') && job.source_file.empty()) {
      job.source_file = *word;
    } else {
      throw tools::UsageError("{} is not understood\n{}", json_string(*word), kUsage);
    }
  }
  if (job.source_file.empty() || target.empty()) throw tools::UsageError("{}", kUsage);
  std::error_code missing;
  if (fs::equivalent(job.source_file, target, missing)) throw tools::UsageError("-o names the source file");

  tools::OutputFile output(target);
  const tools::TemporaryFolder folder;
  if (!depfile.empty()) job.dependencies = fs::absolute(folder.path() / "inputs");
  const hal::BuildResult result = supervise(job);
  std::cerr << result.log;
  if (result.status == hal::BuildResult::Status::BadOptions) return tools::kExitUsage;
  if (result.status != hal::BuildResult::Status::Done) return tools::kExitFailure;
  if (!depfile.empty()) write_depfile(depfile, target, job.dependencies);
  output.write(as_text(result.binary));
  output.commit();
  return tools::kExitSuccess;
}

int run(const std::vector<std::string>& arguments) {
  if (arguments == std::vector<std::string>{"--serve"}) return serve();
  if (arguments != std::vector<std::string>{"--help"}) return build_file(arguments);
  std::cout << kUsage << '\n';
  return tools::kExitSuccess;
}

}  // namespace
}  // namespace fabricl::compiler

int main(int argc, char** argv) {
  try {
    return fabricl::compiler::run({argv + 1, argv + argc});
  } catch (const fabricl::tools::UsageError& error) {
    fabricl::print_message(error.what());
    return fabricl::tools::kExitUsage;
  } catch (const std::exception& error) {
    fabricl::print_message(error.what());
    return fabricl::tools::kExitFailure;
  }
}
