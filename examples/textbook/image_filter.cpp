// Blurs an image. Its sampler repeats the pixels at the edge, so the kernel needs no special case there.
//
//   fabricl exec --devices riscv -- image_filter
#include <array>

#include "common/compiler.hpp"

namespace {

constexpr int kWidth = 48, kHeight = 16;

constexpr const char* kSource = R"(
constant uint weights[3] = {1, 2, 1};

kernel void blur(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  const int2 here = (int2)(get_global_id(0), get_global_id(1));
  uint4 sum = 8;
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 3; ++x) sum += weights[y] * weights[x] * read_imageui(in, sampler, here + (int2)(x, y) - 1);
  }
  write_imageui(out, here, sum / 16);
})";

using Pixel = std::array<cl_uchar, 4>;
using Picture = std::vector<Pixel>;

// Red has a chequerboard, and green and blue have ramps.
Picture test_card() {
  Picture picture;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      picture.push_back({static_cast<cl_uchar>((x / 8 + y / 4) % 2 * 255), static_cast<cl_uchar>(5 * x),
                         static_cast<cl_uchar>(16 * y), 255});
    }
  }
  return picture;
}

Pixel blur_on_host(const Picture& in, int x, int y) {
  Pixel blurred{};
  for (size_t channel = 0; channel < blurred.size(); ++channel) {
    int sum = 8;
    for (const int down : {-1, 0, 0, 1}) {
      for (const int right : {-1, 0, 0, 1})
        sum +=
            in[std::clamp(y + down, 0, kHeight - 1) * kWidth + std::clamp(x + right, 0, kWidth - 1)][channel];
    }
    blurred[channel] = static_cast<cl_uchar>(sum / 16);
  }
  return blurred;
}

void run() {
  Picture picture = test_card();

  const cl::Device device = find_compiler();
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const cl::ImageFormat format(CL_RGBA, CL_UNSIGNED_INT8);
  const cl::Image2D in(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, format, kWidth, kHeight, 0,
                       picture.data());
  const cl::Image2D out(context, CL_MEM_WRITE_ONLY, format, kWidth, kHeight);
  const cl::Sampler sampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
  queue.enqueueNDRangeKernel(kernel_with(compile(context, device, kSource), "blur", in, sampler, out),
                             cl::NullRange, {kWidth, kHeight});
  Picture blurred(picture.size());
  queue.enqueueReadImage(out, CL_TRUE, {}, {kWidth, kHeight, 1}, 0, 0, blurred.data());

  bool agrees = true;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const Pixel& pixel = blurred[y * kWidth + x];
      agrees &= pixel == blur_on_host(picture, x, y);
      std::putchar(" .:-=+*#"[pixel[0] / 32]);
    }
    std::putchar('\n');
  }
  expect(agrees);
}

}  // namespace

int main() { return report_errors("image_filter", run); }
