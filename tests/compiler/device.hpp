// A fixture that builds one of the programs in programs/ and runs its kernels on the riscv device.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/opencl.hpp"

namespace fabricl::test {

class OnRiscv : public testing::Test {
 protected:
  void build(const std::string& file, const std::string& options = "") {
    const std::string source = "#include \"" + file + '"';
    const char* text = source.c_str();
    program = create(clCreateProgramWithSource, context.get(), 1U, &text, nullptr);
    const std::string all = "-I \"" FABRICL_PROGRAMS_DIR "\" " + options;
    if (clBuildProgram(program, 0, nullptr, all.c_str(), nullptr, nullptr) == CL_SUCCESS) return;
    throw std::runtime_error(ask<std::string>(clGetProgramBuildInfo, program.get(), device("riscv"),
                                              cl_uint{CL_PROGRAM_BUILD_LOG}));
  }

  Kernel kernel(const char* name) const { return Kernel(create(clCreateKernel, program.get(), name)); }

  // Throws, with the runtime's message, if the launch fails.
  uint64_t run(const Kernel& kernel, const Sizes& global, const LaunchOptions& options = {}) const {
    return cycles(queue.launch(kernel, global, options));
  }

  Context context{device("riscv")};
  Queue queue{context, CL_QUEUE_PROFILING_ENABLE};
  Program program;
};

}  // namespace fabricl::test
