// Reference model of resize_u8. The README gives its fixed-point arithmetic.
#include <fabricl/reference_model.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace {

constexpr uint32_t kClampToEdge = 0x1131;  // CL_ADDRESS_CLAMP_TO_EDGE
constexpr uint32_t kLinear = 0x1141;       // CL_FILTER_LINEAR
constexpr int kFractionBits = 12;
constexpr uint64_t kOne = 1 << kFractionBits;

struct Tap {
  uint64_t index, weight;
};

// For each sample along one axis, the two source pixels around it.
std::vector<std::array<Tap, 2>> taps_along(uint64_t from, uint64_t to, const fabricl_argument& sampler) {
  const auto tap = [&](int64_t index, uint64_t weight) {
    const int64_t nearest = std::clamp<int64_t>(index, 0, static_cast<int64_t>(from) - 1);
    return Tap{static_cast<uint64_t>(nearest),
               nearest == index || sampler.addressing == kClampToEdge ? weight : 0};
  };
  const bool linear = sampler.filter == kLinear;
  const uint64_t half_step = ((from << 31) + to - 1) / to;

  std::vector<std::array<Tap, 2>> taps(static_cast<size_t>(to));
  for (size_t i = 0; i < taps.size(); ++i) {
    const int64_t position =
        static_cast<int64_t>((2 * uint64_t{i} + 1) * half_step) - (linear ? int64_t{1} << 31 : 0);
    const uint64_t fraction = linear ? static_cast<uint32_t>(position) >> (32 - kFractionBits) : 0;
    taps[i] = {tap(position >> 32, kOne - fraction), tap((position >> 32) + 1, fraction)};
  }
  return taps;
}

}  // namespace

const char* fabricl_reference_model_v1(const fabricl_launch* launch) {
  const fabricl_argument &in = launch->arguments[0], &out = launch->arguments[1];
  const auto* source = static_cast<const uint8_t*>(in.data);
  const auto across = taps_along(in.width, out.width, launch->arguments[2]);
  const auto down = taps_along(in.height, out.height, launch->arguments[2]);

  for (size_t y = 0; y < down.size(); ++y) {
    uint8_t* result = static_cast<uint8_t*>(out.data) + y * out.row_pitch;
    for (const auto& columns : across) {
      for (uint32_t channel = 0; channel < in.channels; ++channel) {
        uint64_t sum = kOne * kOne / 2;
        for (const Tap& row : down[y]) {
          for (const Tap& column : columns) {
            sum += row.weight * column.weight *
                   source[row.index * in.row_pitch + column.index * in.channels + channel];
          }
        }
        *result++ = static_cast<uint8_t>(sum >> (2 * kFractionBits));
      }
    }
  }
  return nullptr;
}
