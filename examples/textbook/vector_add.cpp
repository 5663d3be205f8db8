// Adds two vectors of floats: the first OpenCL program of every textbook, with the C API alone.
//
//   fabricl exec --devices riscv -- vector_add
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr size_t kCount = 1024;

constexpr const char* kSource = R"(
kernel void add(global const float* a, global const float* b, global float* sum) {
  const size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
})";

void check(cl_int code, const char* call) {
  if (code == CL_SUCCESS) return;
  std::fprintf(stderr, "vector_add: %s failed with OpenCL error %d\n", call, code);
  std::exit(1);
}

cl_device_id find_device() {
  constexpr cl_uint kMost = 16;
  std::array<cl_platform_id, kMost> platforms{};
  clGetPlatformIDs(kMost, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, kMost> devices{};
    if (platform) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, kMost, devices.data(), nullptr);
    for (cl_device_id device : devices) {
      cl_bool compiles = CL_FALSE;
      if (device) clGetDeviceInfo(device, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles, nullptr);
      if (compiles) return device;
    }
  }
  std::fprintf(
      stderr,
      "vector_add: no OpenCL device has a compiler. Run this under: fabricl exec --devices riscv --\n");
  std::exit(1);
}

}  // namespace

int main() {
  std::vector<float> a(kCount), b(kCount), sum(kCount);
  for (size_t i = 0; i < kCount; ++i) {
    a[i] = static_cast<float>(i) / 3;
    b[i] = 1000 / static_cast<float>(i + 1);
  }

  cl_int code = CL_SUCCESS;
  cl_device_id device = find_device();
  std::array<char, 1024> name{};
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr), "clGetDeviceInfo");
  std::fprintf(stderr, "Device: %s\n", name.data());
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
  check(code, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
  check(code, "clCreateCommandQueue");

  const char* source = kSource;
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &code);
  check(code, "clCreateProgramWithSource");
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "add", &code);
  check(code, "clCreateKernel");

  constexpr size_t kBytes = kCount * sizeof(float);
  const std::array<float*, 3> contents{a.data(), b.data(), nullptr};
  std::array<cl_mem, 3> buffers{};
  for (cl_uint i = 0; i < buffers.size(); ++i) {
    const cl_mem_flags flags = contents[i] ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_WRITE_ONLY;
    buffers[i] = clCreateBuffer(context, flags, kBytes, contents[i], &code);
    check(code, "clCreateBuffer");
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "clSetKernelArg");
  }
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kCount, nullptr, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
  check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, kBytes, sum.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");

  for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);

  size_t right = 0;
  for (size_t i = 0; i < kCount; ++i) {
    const float expected = a[i] + b[i];
    right += sum[i] == expected;
    if (i % 256 == 1) std::printf("%.9g + %.9g = %.9g\n", a[i], b[i], sum[i]);
  }
  std::printf("%zu of %zu sums equal the host's.\n", right, kCount);
  return right == kCount ? 0 : 1;
}
