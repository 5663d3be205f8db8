// What the examples in OpenCL C share: finding a device with a compiler, and building source for it.
#pragma once

#include "common/example.hpp"

// The first device of any platform that has a compiler. Its name goes to standard error.
inline cl::Device find_compiler() {
  for (const cl::Device& device : all_devices()) {
    if (!device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>()) continue;
    std::fprintf(stderr, "Device: %s\n", device.getInfo<CL_DEVICE_NAME>().c_str());
    return device;
  }
  throw std::runtime_error(
      "no OpenCL device has a compiler. Run this under: fabricl exec --devices sim,riscv --");
}

// For this one device: the context's others need no compiler.
inline cl::Program compile(const cl::Context& context, const cl::Device& device, const std::string& source,
                           const std::string& options = "") {
  cl::Program program(context, source);
  try {
    program.build({device}, options.c_str());
  } catch (const cl::Error&) {
    throw std::runtime_error("the kernel does not build:\n" +
                             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
  }
  return program;
}

template <class T>
cl::Buffer buffer_of(const cl::Context& context, std::vector<T> values) {
  return {context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
}

template <class T>
std::vector<T> read_all(const cl::CommandQueue& queue, const cl::Buffer& buffer) {
  std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
  queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
  return values;
}

inline void expect(bool agrees) {
  if (!agrees) throw std::runtime_error("the device's result differs from the host's");
  std::printf("The host gets the same.\n");
}
