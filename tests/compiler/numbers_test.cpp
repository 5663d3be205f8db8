// The soft float and the conversions, bit for bit against the host's hardware and Khronos's cl_half.h.
#include <CL/cl_half.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "device.hpp"

namespace fabricl::test {
namespace {

constexpr size_t kResults = 13;

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

// Triples that are rich in ties, cancellation, and the ends of each range.
std::vector<float> hard_inputs() {
  const char* asked = std::getenv("FABRICL_TEST_NUMBERS");
  const size_t count = asked ? std::stoul(asked) : 1000;
  std::mt19937 engine(1);
  const auto random = [&] { return static_cast<uint32_t>(engine()); };
  const auto number = [&](uint32_t exponent) {
    const std::array fractions{
        random(), random(), random() << random() % 23, ~0U << random() % 24, random() >> (9 + random() % 23),
        0U};
    return std::bit_cast<float>((random() & 1U << 31U) | exponent % 256 << 23U |
                                (fractions[random() % fractions.size()] & 0x7fffffU));
  };
  constexpr std::array<uint32_t, 12> kExponents{0, 1, 64, 102, 112, 126, 127, 142, 150, 158, 190, 254};
  std::vector<float> inputs;
  while (inputs.size() < 3 * count) {
    const uint32_t exponent =
        random() % 2 ? kExponents[random() % kExponents.size()] + random() % 3 - 1 : 100 + random() % 60;
    const float x = number(exponent);
    const std::array ys{exponent,
                        exponent + random() % 3,
                        exponent - random() % 28,
                        127 - exponent + random() % 3,
                        381 - exponent,
                        random()};
    const float y = number(ys[random() % ys.size()]);
    const std::array zs{-(x * y), number((bits(x * y) >> 23U) + random() % 60 - 30), number(random())};
    inputs.insert(inputs.end(), {x, y, zs[random() % zs.size()]});
  }
  return inputs;
}

class Numbers : public OnRiscv {
 protected:
  template <class T>
  std::vector<T> results_of(const char* name) {
    build("numbers.cl", "-cl-std=CL3.0");
    const Buffer<float> in(context, inputs);
    const Buffer<T> out(context, inputs.size() / 3 * kResults);
    run(kernel(name).set(in, out), {inputs.size() / 3});
    return queue.read(out);
  }

  const std::vector<float> inputs = hard_inputs();
};

TEST_F(Numbers, ArithmeticIsCorrectlyRounded) {
  const std::vector<float> results = results_of<float>("arithmetic");
  for (size_t item = 0; item < inputs.size() / 3; ++item) {
    const float x = inputs[3 * item], y = inputs[3 * item + 1], z = inputs[3 * item + 2];
    // OpenCL's fmax and fmin ignore any NaN, and C's only a quiet one.
    const float a = std::isnan(x) ? y : x, b = std::isnan(y) ? a : y;
    const std::array<float, kResults> expected{
        x + y,        x - y,          x * y,         x / y,         std::fma(x, y, z),
        std::sqrt(x), std::floor(x),  std::ceil(x),  std::trunc(x), std::round(x),
        std::rint(x), std::max(a, b), std::min(a, b)};
    for (size_t at = 0; at < kResults; ++at) {
      const float result = results[item * kResults + at];
      const bool may_be_either_zero = at >= 11 && a == b;
      if ((std::isnan(result) && std::isnan(expected[at])) || (may_be_either_zero && result == a)) continue;
      ASSERT_EQ(bits(result), bits(expected[at]))
          << at << std::hexfloat << " of " << x << ' ' << y << ' ' << z;
    }
  }
}

TEST_F(Numbers, ADifferenceWithInfinityEndsInAProgramWithNoSum) {
  build("difference.cl");
  const Buffer<float> x(context, {1, INFINITY});
  run(kernel("difference").set(x), {1});
  EXPECT_EQ(queue.read(x)[0], -INFINITY);
}

template <class T>
int64_t saturated(float value) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<float>(Limits::max())) return Limits::max();
  return value <= static_cast<float>(Limits::min()) ? Limits::min() : static_cast<T>(value);
}

// The nearest float, or its neighbour if that lies on the wrong side.
uint32_t directed(int64_t whole, bool upwards) {
  const auto nearest = static_cast<float>(whole);
  const bool is_above = nearest >= 0x1p63F || static_cast<int64_t>(nearest) > whole;
  const bool is_below = !is_above && static_cast<int64_t>(nearest) < whole;
  return bits((upwards ? is_below : is_above) ? std::nextafter(nearest, upwards ? INFINITY : -INFINITY)
                                              : nearest);
}

TEST_F(Numbers, ConversionsRoundAndSaturateAsAsked) {
  const std::vector<cl_long> results = results_of<cl_long>("conversions");
  for (size_t item = 0; item < inputs.size() / 3; ++item) {
    const float x = inputs[3 * item];
    const int64_t whole = static_cast<int64_t>(uint64_t{bits(inputs[3 * item + 1])} << 32U | bits(x)) >>
                          bits(inputs[3 * item + 2]) % 64;
    const auto half = [&](cl_half_rounding_mode mode) {
      return std::isnan(x) ? static_cast<cl_half>(bits(x) >> 31U << 15U | 0x7e00U)
                           : cl_half_from_float(x, mode);
    };
    const std::array<int64_t, kResults> expected{half(CL_HALF_RTE),
                                                 half(CL_HALF_RTZ),
                                                 half(CL_HALF_RTP),
                                                 half(CL_HALF_RTN),
                                                 bits(cl_half_to_float(half(CL_HALF_RTZ))),
                                                 saturated<int32_t>(x),
                                                 saturated<uint8_t>(std::rint(x)),
                                                 saturated<int64_t>(std::floor(x)),
                                                 directed(whole, whole < 0),
                                                 directed(whole, true),
                                                 directed(static_cast<int32_t>(whole), false),
                                                 bits(static_cast<float>(whole)),
                                                 std::countr_zero(static_cast<uint64_t>(whole))};
    for (size_t at = 0; at < kResults; ++at) {
      ASSERT_EQ(results[item * kResults + at], expected[at])
          << at << std::hexfloat << " of " << x << ' ' << whole;
    }
  }
}

}  // namespace
}  // namespace fabricl::test
