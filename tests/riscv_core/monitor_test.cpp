// The harness's exclusive monitor, where units that take turns never bring it.
#include <gtest/gtest.h>

#include "harness/exclusive.hpp"

namespace fabricl::test {
namespace {

class ExclusiveMonitors : public testing::Test {
 protected:
  static constexpr uint64_t kAddress = 0x1000;

  std::byte* host() { return reinterpret_cast<std::byte*>(&word_); }

  uint32_t word_ = 5;
  harness::ExclusiveMonitor one_{nullptr, 40}, other_{nullptr, 40};
};

TEST_F(ExclusiveMonitors, LetOnlyTheFirstOfTwoWritesThrough) {
  EXPECT_EQ(one_.reserve(kAddress, 0, host(), 0), 5);
  EXPECT_EQ(other_.reserve(kAddress, 0, host(), 0), 5);
  EXPECT_TRUE(other_.write(kAddress, 0, host(), 6));
  EXPECT_FALSE(one_.write(kAddress, 0, host(), 7));
  EXPECT_EQ(word_, 6);
}

TEST_F(ExclusiveMonitors, RefuseAWriteAfterAPlainStoreToOneByte) {
  one_.reserve(kAddress, 0, host(), 0);
  const std::byte byte{1};
  harness::store_shared(host() + 1, &byte, 1);
  EXPECT_FALSE(one_.write(kAddress, 0, host(), 7));
  EXPECT_EQ(word_, 0x105);
}

TEST_F(ExclusiveMonitors, RefuseAWriteThatDoesNotMatchTheLatestRead) {
  EXPECT_FALSE(one_.write(kAddress, 0, host(), 7));
  one_.reserve(kAddress, 0, host(), 0);
  EXPECT_FALSE(one_.write(kAddress, 1, host(), 7));
  one_.reserve(kAddress + 4, 0, host(), 0);
  EXPECT_FALSE(one_.write(kAddress, 0, host(), 7));
  one_.reserve(kAddress, 0, host(), 0);
  EXPECT_TRUE(one_.write(kAddress, 0, host(), 5));
  EXPECT_FALSE(one_.write(kAddress, 0, host(), 7));
  EXPECT_EQ(word_, 5);
}

}  // namespace
}  // namespace fabricl::test
