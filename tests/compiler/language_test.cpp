// OpenCL C on the core: work-items, barriers, arguments, atomics, printf, and the places of faults.
#include <array>
#include <numeric>

#include "device.hpp"

namespace fabricl::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Each runs with the optimiser and without.
class Language : public OnRiscv, public testing::WithParamInterface<const char*> {
 protected:
  void build(const std::string& file) { OnRiscv::build(file, std::string("-cl-std=CL3.0 ") + GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, Language, testing::Values("", "-cl-opt-disable"),
                         [](const auto& instance) { return instance.index == 0 ? "optimized" : "plain"; });

TEST_P(Language, EachWorkItemKnowsItsPlaceInARangeWithOffsets) {
  build("language.cl");
  std::vector<cl_uint> expected;
  for (cl_uint z = 0; z < 6; ++z) {
    for (cl_uint y = 0; y < 4; ++y) {
      for (cl_uint x = 0; x < 9; ++x) {
        expected.insert(expected.end(), {x + 100, y + 20, z + 3, 0, x % 3, y % 2, z % 2,
                                         z % 2 * 6 + y % 2 * 3 + x % 3, x / 3, y / 2, z / 2, 3, 3, 4, 2, 1});
      }
    }
  }
  for (const char* name : {"ids", "ids_after_barrier"}) {
    const Buffer<cl_uint> out(context, expected.size());
    run(kernel(name).set(out), {9, 4, 6}, {.offset = {100, 20, 3}, .local = {3, 2, 2}});
    EXPECT_EQ(queue.read(out), expected) << name;
  }
}

TEST_P(Language, BarriersOrderLocalMemoryInGroupsOfAnySize) {
  build("language.cl");
  // The stacks of the largest do not fit in local memory.
  for (const size_t size : {1, 7, 300}) {
    std::vector<cl_int> values(size * (size < 100 ? 6 : 1));
    std::iota(values.begin(), values.end(), 1);
    const Buffer<cl_int> data(context, values);
    const Kernel sums = kernel("prefix_sums");
    check(clSetKernelArg(sums, 1, size * sizeof(cl_int), nullptr));
    run(sums.set(data), {values.size()}, {.local = {size}});
    std::vector<cl_int> expected(values.size());
    for (size_t at = 0; at < values.size(); ++at) {
      expected[at] = std::accumulate(values.data() + at + 1, values.data() + (at / size + 1) * size, 0);
    }
    EXPECT_EQ(queue.read(data), expected) << size;
  }

  std::vector<cl_short> values(2 * 10 * 4);
  std::iota(values.begin(), values.end(), cl_short{0});
  const Buffer<cl_short> in(context, values), out(context, values.size());
  run(kernel("reverse_by_copy").set(in, out), {8}, {.local = {4}});
  const std::vector<cl_short> turned = queue.read(out);
  for (size_t at = 0; at < 20; ++at)
    EXPECT_EQ(turned[4 * at + 2], values[4 * (at % 2 * 10 + 9 - at / 2) + 2]);
}

TEST_P(Language, ArgumentsArriveByValue) {
  build("language.cl");
  const struct {
    cl_char small;
    cl_long large;
    cl_float4 vector;
  } mixed{-2, cl_long{1} << 40, {{0, 0, 0, 81}}};
  cl_long16 wide{};
  wide.s[15] = 1000;
  const Buffer<cl_int> constants(context, {0, 0, 20000});
  const Buffer<cl_long> out(context, 3);
  run(kernel("by_value").set(cl_char{-1}, mixed, cl_ushort3{{0, 0, 65535}}, wide, constants, out), {3},
      {.local = {3}});
  const cl_long common = -1 - 2 + 3 * mixed.large + 9 + 65535 + 1000 + 20000;
  EXPECT_THAT(queue.read(out), ElementsAre(common + 5, common + 3 + 7, common + 6 + 5));
}

TEST_P(Language, AtomicsCountEveryWorkItemOnEveryUnit) {
  build("language.cl");
  const Buffer<cl_int> counts(context, {0, 0, 0, 0});
  const Buffer<cl_uint> bits(context, {0U});
  run(kernel("count").set(counts, bits), {96}, {.local = {8}});
  EXPECT_THAT(queue.read(counts), ElementsAre(96, -95, 192, 95 * 96 / 2));
  EXPECT_THAT(queue.read(bits), ElementsAre(0xffffffff));
}

TEST_P(Language, PrintfFormatsScalarsAndVectors) {
  build("language.cl");
  testing::internal::CaptureStdout();
  run(kernel("print").set(cl_int{42}), {1});
  queue.finish();
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "-42|   42|ff  |010|+1099511627776|z|%|text|cu|  2.50|1.000000e+10|0x1.8p-1|-1\n"
            "-1,2,3 1.2,-3.0 0x1,0x10,0x100,0xffff 18446744073709551615,42\n");
}

TEST_P(Language, AFaultNamesTheWorkItemAndTheUsersLine) {
  build("faults.cl");
  const auto expect = [&](const char* name, const Memory& argument, int line, const char* deed) {
    const Queue own(context);
    EXPECT_THAT(message(own.launch(kernel(name).set(argument), {16}, {.local = {8}})),
                AllOf(HasSubstr(name), HasSubstr("work-item (13)"),
                      HasSubstr("faults.cl:" + std::to_string(line) + ':'), HasSubstr(deed)));
  };
  const auto buffer = [&] { return Buffer<float>(context, std::vector<float>(80)); };
  expect("in_vstore", buffer(), 5, "wrote");
  expect("in_sincos", buffer(), 8, "wrote");
  expect("in_copy", buffer(), 12, "wrote");
  expect("in_atomic", buffer(), 15, "wrote");
  expect("through_null", buffer(), 18, "null");
  expect("past_local", buffer(), 22, "local memory");
  expect("leaves_early", buffer(), 28, "ended without reaching a barrier");
  expect("waits_alone", buffer(), 31, "the first work-item of its group ended");
  expect("waits_elsewhere", buffer(), 34, "faults.cl:35");
  expect("recurses", buffer(), 37, "stack");

  const cl_image_format format{CL_R, CL_FLOAT};
  const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
  expect("past_image", create(clCreateImage, context.get(), cl_mem_flags{0}, &format, &shape, nullptr), 42,
         "pixel (4, 1, 0)");
}

}  // namespace
}  // namespace fabricl::test
