// Sums an array: each work-group folds its part in local memory, and adds it to the total with an atomic.
//
//   fabricl exec --devices riscv -- reduction
#include <numeric>
#include <random>

#include "common/compiler.hpp"

namespace {

constexpr size_t kCount = 16384;
constexpr size_t kGroups = 8, kGroupSize = 64;

constexpr const char* kSource = R"(
kernel void sum(global const uint* in, uint count, local uint* partial, global uint* total) {
  const size_t me = get_local_id(0);
  uint mine = 0;
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) mine += in[i];
  partial[me] = mine;

  for (size_t left = get_local_size(0) / 2; left > 0; left /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < left) partial[me] += partial[me + left];
  }
  if (me == 0) atomic_add(total, partial[0]);
})";

void run() {
  std::minstd_rand random;
  std::vector<cl_uint> values(kCount);
  for (cl_uint& value : values) value = static_cast<cl_uint>(random() % 100'000);

  const cl::Device device = find_compiler();
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const cl::Buffer in = buffer_of(context, values), total = buffer_of<cl_uint>(context, {0});
  const cl::Kernel kernel = kernel_with(compile(context, device, kSource), "sum", in, cl_uint{kCount},
                                        cl::Local(kGroupSize * sizeof(cl_uint)), total);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, kGroups * kGroupSize, kGroupSize);

  const cl_uint sum = read_all<cl_uint>(queue, total)[0];
  std::printf("The sum of %zu numbers is %u.\n", kCount, sum);
  expect(sum == std::accumulate(values.begin(), values.end(), cl_uint{0}));
}

}  // namespace

int main() { return report_errors("reduction", run); }
