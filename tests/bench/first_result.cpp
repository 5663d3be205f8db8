// One addition on the first device. Prints the steady clock's nanoseconds at its result, and the peak of
// resident memory in KiB.
#include <chrono>
#include <cstdio>
#include <fstream>

#include "adder.hpp"

int main() try {
  const fabricl::test::Adder adder(fabricl::test::find_device("", 0), 4);
  adder.launch();
  adder.verify();
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();

  // Not getrusage, whose peak includes the parent's before exec.
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  status >> word;
  std::printf("%s %s\n", std::to_string(now.count()).c_str(), word.c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
