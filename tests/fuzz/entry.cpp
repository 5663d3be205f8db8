// libFuzzer's way in to one of the targets.
#include <cstddef>
#include <cstdint>

#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fabricl::test::FABRICL_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
