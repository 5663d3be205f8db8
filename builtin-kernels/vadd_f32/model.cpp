// Reference model of vadd_f32.
#include <fabricl/reference_model.h>

#include <cfenv>
#include <cstdint>
#include <cstring>

namespace {

constexpr uint32_t kMagnitude = 0x7fff'ffff;
constexpr uint32_t kInfinity = 0x7f80'0000;
constexpr uint32_t kQuiet = 0x0040'0000;
constexpr uint32_t kDefaultNan = 0xffc0'0000;

bool is_nan(uint32_t bits) { return (bits & kMagnitude) > kInfinity; }

// IEEE 754 leaves a NaN's bits open and processors differ, so those cases are spelled out.
uint32_t add(uint32_t a, uint32_t b) {
  if (is_nan(a)) return a | kQuiet;
  if (is_nan(b)) return b | kQuiet;
  float x = 0;
  float y = 0;
  std::memcpy(&x, &a, sizeof x);
  std::memcpy(&y, &b, sizeof y);
  const float sum = x + y;
  uint32_t bits = 0;
  std::memcpy(&bits, &sum, sizeof bits);
  return is_nan(bits) ? kDefaultNan : bits;
}

}  // namespace

const char* fabricl_reference_model_v1(const fabricl_launch* launch) {
  const auto* a = static_cast<const uint32_t*>(launch->arguments[0].data);
  const auto* b = static_cast<const uint32_t*>(launch->arguments[1].data);
  auto* out = static_cast<uint32_t*>(launch->arguments[2].data);

  // This may be the application's thread, with its rounding mode, its traps and its flush-to-zero.
  // Saving the whole environment would take longer than a small launch.
  femode_t mode;
  fegetmode(&mode);
  fesetmode(FE_DFL_MODE);
  const int flags = std::fetestexcept(FE_ALL_EXCEPT);
  for (uint64_t i = 0; i < launch->global[0]; ++i) out[i] = add(a[i], b[i]);
  if (const int raised = std::fetestexcept(FE_ALL_EXCEPT) & ~flags) std::feclearexcept(raised);
  fesetmode(&mode);
  return nullptr;
}
