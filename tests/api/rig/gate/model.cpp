// Holds its unit for as long as a test likes, or lives. The arguments are two pipes and the process that has
// them, which need not be this one.
#include <fabricl/reference_model.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <string>

const char* fabricl_reference_model_v1(const fabricl_launch* launch) {
  const auto argument = [&](int index) {
    int value = 0;
    std::memcpy(&value, launch->arguments[index].data, sizeof value);
    return std::to_string(value);
  };
  const std::string folder = "/proc/" + argument(2) + "/fd/";
  const int entered = open((folder + argument(0)).c_str(), O_RDWR | O_CLOEXEC);
  const int opened = open((folder + argument(1)).c_str(), O_RDONLY | O_CLOEXEC);
  char token = 0;
  const bool has_passed = write(entered, &token, 1) == 1 && read(opened, &token, 1) == 1;
  close(entered);
  close(opened);
  return has_passed ? nullptr : "the gate is gone";
}
