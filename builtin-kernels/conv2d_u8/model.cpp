// Reference model of conv2d_u8.
#include <fabricl/reference_model.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace {

constexpr uint32_t kClampToEdge = 0x1131;  // CL_ADDRESS_CLAMP_TO_EDGE

// Adds `weight` times a row, moved left by `distance` pixels, to the sums of a row.
void add_row(std::vector<int32_t>& sums, const uint8_t* row, int64_t channels, int64_t distance,
             int32_t weight, bool replicate) {
  const auto width = static_cast<int64_t>(sums.size()) / channels;
  int32_t* sum = sums.data();
  for (int64_t x = distance; x < width + distance; ++x, sum += channels) {
    const int64_t nearest = std::clamp<int64_t>(x, 0, width - 1);
    if (nearest != x && !replicate) continue;
    for (int64_t channel = 0; channel < channels; ++channel)
      sum[channel] += weight * row[nearest * channels + channel];
  }
}

}  // namespace

const char* fabricl_reference_model_v1(const fabricl_launch* launch) {
  const fabricl_argument &in = launch->arguments[0], &out = launch->arguments[1];
  const bool replicate = launch->arguments[2].addressing == kClampToEdge;
  const auto* weights = static_cast<const int16_t*>(launch->arguments[3].data);
  const int64_t size = *static_cast<const uint32_t*>(launch->arguments[4].data);
  const uint32_t shift = *static_cast<const uint32_t*>(launch->arguments[5].data);
  const auto height = static_cast<int64_t>(in.height);

  std::vector<int32_t> sums;
  for (int64_t y = 0; y < height; ++y) {
    sums.assign(static_cast<size_t>(in.width * in.channels), (1 << shift) >> 1);
    for (int64_t j = 0; j < size; ++j) {
      const int64_t wanted = y + j - size / 2, nearest = std::clamp<int64_t>(wanted, 0, height - 1);
      if (nearest != wanted && !replicate) continue;
      const uint8_t* row =
          static_cast<const uint8_t*>(in.data) + static_cast<uint64_t>(nearest) * in.row_pitch;
      for (int64_t i = 0; i < size; ++i)
        add_row(sums, row, in.channels, i - size / 2, weights[j * size + i], replicate);
    }
    uint8_t* result = static_cast<uint8_t*>(out.data) + static_cast<uint64_t>(y) * out.row_pitch;
    for (const int32_t sum : sums) *result++ = static_cast<uint8_t>(std::clamp(sum >> shift, 0, 255));
  }
  return nullptr;
}
