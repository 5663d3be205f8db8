// Multiplies two matrices of floats, a tile at a time in local memory.
//
//   fabricl exec --devices riscv -- matrix_product
#include <random>

#include "common/compiler.hpp"

namespace {

constexpr size_t kSize = 16, kTile = 8;

constexpr const char* kSource = R"(
kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void multiply(global const float* a, global const float* b, global float* product) {
  local float from_a[TILE][TILE], from_b[TILE][TILE];
  const size_t size = get_global_size(0), column = get_global_id(0), row = get_global_id(1);
  const size_t x = get_local_id(0), y = get_local_id(1);

  float sum = 0;
  for (size_t start = 0; start < size; start += TILE) {
    from_a[y][x] = a[row * size + start + x];
    from_b[y][x] = b[(start + y) * size + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t k = 0; k < TILE; ++k) sum += from_a[y][k] * from_b[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  product[row * size + column] = sum;
})";

// Small multiples of 1/16, so that no sum is rounded, and devices that fuse a multiply and an add agree too.
std::vector<float> random_matrix(unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> matrix(kSize * kSize);
  for (float& value : matrix) value = static_cast<float>(random() % 256) / 16 - 8;
  return matrix;
}

void run() {
  const std::vector<float> a = random_matrix(1), b = random_matrix(2);

  const cl::Device device = find_compiler();
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const cl::Program program = compile(context, device, kSource, "-DTILE=" + std::to_string(kTile));
  const cl::Buffer left = buffer_of(context, a), right = buffer_of(context, b);
  const cl::Buffer out(context, CL_MEM_WRITE_ONLY, kSize * kSize * sizeof(float));
  queue.enqueueNDRangeKernel(kernel_with(program, "multiply", left, right, out), cl::NullRange,
                             {kSize, kSize}, {kTile, kTile});
  const std::vector<float> product = read_all<float>(queue, out);

  std::vector<float> expected(kSize * kSize);
  for (size_t row = 0; row < kSize; ++row) {
    for (size_t column = 0; column < kSize; ++column) {
      for (size_t k = 0; k < kSize; ++k)
        expected[row * kSize + column] += a[row * kSize + k] * b[k * kSize + column];
      std::printf("%7.1f", product[row * kSize + column]);
    }
    std::printf("\n");
  }
  expect(product == expected);
}

}  // namespace

int main() { return report_errors("matrix_product", run); }
