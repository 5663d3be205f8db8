// What clip must compute.
#include <fabricl/reference_model.h>

const char* fabricl_reference_model_v1(const fabricl_launch* launch) {
  const int16_t* in = launch->arguments[0].data;
  int16_t* out = launch->arguments[1].data;
  const int16_t limit = *(const int16_t*)launch->arguments[2].data;

  for (uint64_t i = 0; i < launch->global[0]; ++i)
    out[i] = in[i] > limit ? limit : in[i] < -limit ? -limit : in[i];
  return 0;
}
