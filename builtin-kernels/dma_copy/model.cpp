// Reference model of dma_copy.
#include <fabricl/reference_model.h>

#include <cstring>

const char* fabricl_reference_model_v1(const fabricl_launch* launch) {
  std::memcpy(launch->arguments[1].data, launch->arguments[0].data, static_cast<size_t>(launch->global[0]));
  return nullptr;
}
