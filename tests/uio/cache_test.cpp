// The simulator's cache: each mistake that gives wrong data on an SoC gives wrong data here.
#include <gmock/gmock.h>

#include <algorithm>

#include "hal_kit.hpp"

namespace fabricl::test {
namespace {

// 16 floats fill a cache line.
class IncoherentSim : public testing::Test {
 protected:
  static constexpr size_t kCount = 48;
  static constexpr Range kAll{0, 4 * kCount};

  IncoherentSim() { std::fill_n(floats(*in), kCount, 1.0F); }

  static float* floats(const hal::Allocation& buffer) { return reinterpret_cast<float*>(buffer.host()); }
  void add(uint64_t count = kCount) {
    ASSERT_EQ(Task(*device, "vadd_f32", count, {in.get(), in.get(), out.get()}).run_on(*device).fault, "");
  }
  ptrdiff_t right_sums() const { return std::count(floats(*out), floats(*out) + kCount, 2.0F); }

  const std::unique_ptr<hal::Device> device = open_device("sim", {.incoherent = true});
  const Block in = device->allocate(kAll.end, 0);
  const Block out = device->allocate(kAll.end, 0);
};

TEST_F(IncoherentSim, AUnitSeesOnlyTheLinesThatWereSyncedToIt) {
  for (const auto& [bytes, sums] : {std::pair{0U, 0}, {65U, 32}, {128U, 32}, {129U, 48}}) {
    in->sync_to_device({0, bytes});
    add();
    out->sync_to_host(kAll);
    EXPECT_EQ(right_sums(), sums) << bytes;
  }
}

TEST_F(IncoherentSim, TheHostSeesOnlyTheLinesThatWereSyncedToIt) {
  in->sync_to_device(kAll);
  add();
  EXPECT_EQ(right_sums(), 0);
  out->sync_to_host({64, 128});
  EXPECT_EQ(right_sums(), 16);
  out->sync_to_host({63, 129});
  EXPECT_EQ(right_sums(), 48);
}

TEST_F(IncoherentSim, ADirtyLineInAnOutputOverwritesTheUnitsResults) {
  in->sync_to_device(kAll);
  floats(*out)[20] = 9;
  add();
  out->sync_to_host(kAll);
  EXPECT_EQ(right_sums(), 32);
}

TEST_F(IncoherentSim, AHostWriteToAStaleLineLosesItsNeighbours) {
  in->sync_to_device(kAll);
  add(20);
  floats(*out)[20] = 9;
  out->sync_to_device({80, 84});
  out->sync_to_host(kAll);
  EXPECT_EQ(right_sums(), 16);
}

TEST_F(IncoherentSim, ASyncToTheHostDropsWhatTheHostHadNotSynced) {
  in->sync_to_host({0, 1});
  EXPECT_EQ(std::count(floats(*in), floats(*in) + kCount, 1.0F), 32);
}

}  // namespace
}  // namespace fabricl::test
