// A context on the first device, which runs OpenCL C. The second is `sim`.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <string>
#include <vector>

#include "support/opencl.hpp"

namespace fabricl::test {

inline Program source_program(cl_context context, const std::string& source) {
  const char* text = source.c_str();
  return create(clCreateProgramWithSource, context, 1U, &text, nullptr);
}

inline cl_int try_build(cl_program program, const char* options = nullptr) {
  return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
}

inline Kernel kernel_of(cl_program program, const char* name) {
  return Kernel(create(clCreateKernel, program, name));
}

inline std::vector<int> counting(size_t count, int first = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

class OnRiscv : public testing::Test {
 protected:
  // The compiler has a cache, so the tests of a file share one source, and pay for it once.
  Program built(const std::string& source, const char* options = nullptr) const {
    Program program = source_program(context, source);
    if (const cl_int code = try_build(program, options); code != CL_SUCCESS)
      throw Failure(code, log_of(program));
    return program;
  }

  template <class T>
  T build_info(cl_program program, cl_uint name) const {
    return ask<T>(clGetProgramBuildInfo, program, riscv, name);
  }
  std::string log_of(cl_program program) const {
    return build_info<std::string>(program, CL_PROGRAM_BUILD_LOG);
  }

  cl_device_id riscv = devices().at(0);
  Context context{riscv};
  Queue queue{context, CL_QUEUE_PROFILING_ENABLE};
};

}  // namespace fabricl::test
