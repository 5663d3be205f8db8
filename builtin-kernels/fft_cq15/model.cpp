// Reference model of fft_cq15: the butterflies of its RTL, in place.
#include <fabricl/reference_model.h>

#include <bit>

#include "../q15.hpp"

namespace {

constexpr int kFraction = 16;
constexpr int kTwiddleFraction = 23;
constexpr size_t kMaxSize = 4096;

// exp(-2 pi j exponent / kMaxSize), for the first half turn.
q15::Complex twiddle(size_t exponent) {
  static const std::vector<q15::Complex> kPoints = q15::quarter_wave(10, kTwiddleFraction);
  const q15::Complex point = kPoints[exponent % kPoints.size()];
  return exponent < kPoints.size() ? q15::Complex{point.re, -point.im} : q15::Complex{-point.im, -point.re};
}

// Leaves the DFT divided by its size, in bit-reversed order.
void transform(std::vector<q15::Complex>& frame) {
  for (size_t half = frame.size() / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) {
      const q15::Complex w = twiddle(i * (kMaxSize / 2 / half));
      for (size_t n = i; n < frame.size(); n += 2 * half) {
        const q15::Complex a = frame[n], b = frame[n + half];
        const q15::Complex turned = q15::multiply({a.re - b.re, a.im - b.im}, w);
        frame[n] = {q15::round(a.re + b.re, 1), q15::round(a.im + b.im, 1)};
        frame[n + half] = {q15::round(turned.re, kTwiddleFraction + 1),
                           q15::round(turned.im, kTwiddleFraction + 1)};
      }
    }
  }
}

size_t reversed(size_t index, int bits) {
  size_t result = 0;
  for (int bit = 0; bit < bits; ++bit) result = result << 1 | (index >> bit & 1);
  return result;
}

}  // namespace

const char* fabricl_reference_model_v1(const fabricl_launch* launch) {
  const auto* in = static_cast<const q15::Pair*>(launch->arguments[0].data);
  auto* out = static_cast<q15::Pair*>(launch->arguments[1].data);
  const bool inverse = *static_cast<const uint32_t*>(launch->arguments[2].data) != 0;
  const int shift = *static_cast<const int32_t*>(launch->arguments[3].data);
  const auto size = static_cast<size_t>(launch->global[0]);
  const int bits = std::countr_zero(size);

  // Exchanging real and imaginary parts before and after a transform makes it the inverse.
  const auto oriented = [&](q15::Pair pair) { return inverse ? q15::Pair{pair.im, pair.re} : pair; };
  const auto scaled = [&](int64_t part) { return q15::saturate(q15::round(part, kFraction + shift - bits)); };

  std::vector<q15::Complex> frame(size);
  for (uint64_t batch = 0; batch < launch->global[1]; ++batch, in += size, out += size) {
    for (size_t n = 0; n < size; ++n) {
      const q15::Pair sample = oriented(in[n]);
      frame[n] = {int64_t{sample.re} << kFraction, int64_t{sample.im} << kFraction};
    }
    transform(frame);
    for (size_t n = 0; n < size; ++n) {
      out[reversed(n, bits)] = oriented({scaled(frame[n].re), scaled(frame[n].im)});
    }
  }
  return nullptr;
}
