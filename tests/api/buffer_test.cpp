// Buffers and sub-buffers, and the commands that move their bytes.
#include <algorithm>
#include <cstring>

#include "fixture.hpp"

namespace fabricl::test {
namespace {

class Buffers : public OnLibrary {
 protected:
  size_t alignment = info<cl_uint>(target, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  Bytes bytes = noise(4096);
  ByteBuffer buffer{context, bytes};
};
FABRICL_ON_LIBRARY(Buffers);

TEST_P(Buffers, ReportHowTheyWereMade) {
  constexpr cl_mem_flags kFlags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY;
  const ByteBuffer made(context, 100, kFlags, bytes.data());
  EXPECT_EQ(info<cl_mem_object_type>(made, CL_MEM_TYPE), cl_uint{CL_MEM_OBJECT_BUFFER});
  EXPECT_EQ(info<cl_mem_flags>(made, CL_MEM_FLAGS), kFlags);
  EXPECT_EQ(info<size_t>(made, CL_MEM_SIZE), 100U);
  EXPECT_EQ(info<void*>(made, CL_MEM_HOST_PTR), bytes.data());
  EXPECT_EQ(info<cl_uint>(made, CL_MEM_MAP_COUNT), 0U);
  EXPECT_EQ(info<cl_context>(made, CL_MEM_CONTEXT), context.get());
  EXPECT_EQ(info<cl_mem>(made, CL_MEM_ASSOCIATED_MEMOBJECT), nullptr);
  EXPECT_EQ(info<size_t>(made, CL_MEM_OFFSET), 0U);
  EXPECT_EQ(info<cl_bool>(made, CL_MEM_USES_SVM_POINTER), cl_bool{CL_FALSE});
  EXPECT_EQ(info<void*>(buffer, CL_MEM_HOST_PTR), nullptr) << "a copied pointer is not kept";

  using Properties = std::vector<cl_mem_properties>;
  const Properties none = {0};
  EXPECT_THAT(info<Properties>(made, CL_MEM_PROPERTIES), IsEmpty());
  EXPECT_EQ(info<Properties>(create(clCreateBufferWithProperties, context, none.data(), 0, 8, nullptr),
                             CL_MEM_PROPERTIES),
            none);
}

TEST_P(Buffers, EveryCombinationOfFlagsIsTakenOrRefusedAsSpecified) {
  const auto several = [](cl_mem_flags flags) { return (flags & (flags - 1)) != 0; };
  constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
  constexpr cl_mem_flags kReserved = 1 << 6;
  for (cl_mem_flags flags = 0; flags < 1 << 10; ++flags) {
    const bool invalid =
        several(flags & kKernelAccess) || several(flags & kHostAccess) || (flags & kReserved) ||
        ((flags & CL_MEM_USE_HOST_PTR) && (flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)));
    const bool takes_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    uint8_t* right = takes_pointer ? bytes.data() : nullptr;
    uint8_t* wrong = takes_pointer ? nullptr : bytes.data();
    EXPECT_EQ(try_create(clCreateBuffer, context, flags, 64, right), invalid ? CL_INVALID_VALUE : CL_SUCCESS)
        << flags;
    if (invalid) continue;
    EXPECT_EQ(try_create(clCreateBuffer, context, flags, 64, wrong), CL_INVALID_HOST_PTR) << flags;
  }
}

TEST_P(Buffers, ASizeOrPropertyOutOfRangeIsRefused) {
  const auto most = info<cl_ulong>(target, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const cl_mem_properties unknown[] = {0x7777, 1, 0};
  EXPECT_EQ(try_create(clCreateBuffer, context, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(try_create(clCreateBuffer, context, 0, most + 1, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(try_create(clCreateBufferWithProperties, context, unknown, 0, 8, nullptr), CL_INVALID_PROPERTY);
}

TEST_P(Buffers, CopyHostPtrCopiesAtOnce) {
  const Bytes original = bytes;
  const ByteBuffer allocated(context, bytes, CL_MEM_ALLOC_HOST_PTR);
  std::fill(bytes.begin(), bytes.end(), 0);
  EXPECT_EQ(queue.read(buffer), original);
  EXPECT_EQ(queue.read(allocated), original);
}

TEST_P(Buffers, AWriteOrCopyChangesOnlyItsRangeAtAnyAlignment) {
  const Bytes other = noise(4096, 2);
  const ByteBuffer source(context, other);
  for (const size_t size : {1, 15, 16, 17, 1000}) {
    for (const size_t offset : {0, 1, 63, 2049}) {
      const Bytes part = noise(size, static_cast<unsigned>(offset));
      queue.write(buffer, part, offset + 7);
      paste(bytes, offset + 7, part);
      queue.copy(source, buffer, 3 * size, offset, size);
      paste(bytes, offset, slice(other, 3 * size, size));
      ASSERT_EQ(queue.read(buffer), bytes) << size << " at " << offset;
    }
  }
}

TEST_P(Buffers, ATransferOutOfBoundsOrWithNoPointerIsRefused) {
  EXPECT_EQ(try_read(queue, buffer, 4095, 1), CL_SUCCESS);
  EXPECT_EQ(try_read(queue, buffer, 4095, 2), CL_INVALID_VALUE);
  EXPECT_EQ(try_read(queue, buffer, 4096, 1), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1, nullptr, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 1, nullptr, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  const ByteBuffer small(context, 10);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, buffer, small, 0, 1, 10, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, small, buffer, 1, 0, 10, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_P(Buffers, ACopyWithinOneBufferIsRefusedOnlyWhereItOverlaps) {
  const ByteBuffer low = buffer.sub_buffer(0, 2 * alignment),
                   high = buffer.sub_buffer(alignment, 2 * alignment);
  const auto copy = [&](cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size) {
    return clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, 0, nullptr, nullptr);
  };
  EXPECT_EQ(copy(buffer, buffer, 0, 9, 10), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(buffer, buffer, 9, 0, 10), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(low, high, alignment, 0, 1), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(buffer, high, alignment, 0, 1), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(low, high, 0, 0, alignment), CL_SUCCESS);
  paste(bytes, alignment, slice(bytes, 0, alignment));
  EXPECT_EQ(queue.read(buffer), bytes);
}

TEST_P(Buffers, HostAccessFlagsBindTheHostAlone) {
  const Triple origin{}, region{4, 1, 1};
  for (const cl_mem_flags flag : {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS}) {
    const ByteBuffer parent(context, 64, flag);
    const cl_int reading = flag == CL_MEM_HOST_READ_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
    const cl_int writing = flag == CL_MEM_HOST_WRITE_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
    for (const ByteBuffer& bound : {parent, parent.sub_buffer(0, 32)}) {
      const auto rectangle = [&](auto function) {
        return function(queue, bound, CL_TRUE, origin.data(), origin.data(), region.data(), 0, 0, 0, 0,
                        bytes.data(), 0, nullptr, nullptr);
      };
      EXPECT_EQ(try_read(queue, bound, 0, 4), reading);
      EXPECT_EQ(rectangle(clEnqueueReadBufferRect), reading);
      EXPECT_EQ(try_map(queue, bound, CL_MAP_READ, 0, 4), reading);
      EXPECT_EQ(clEnqueueWriteBuffer(queue, bound, CL_TRUE, 0, 4, bytes.data(), 0, nullptr, nullptr),
                writing);
      EXPECT_EQ(rectangle(clEnqueueWriteBufferRect), writing);
      EXPECT_EQ(try_map(queue, bound, CL_MAP_WRITE, 0, 4), writing);
      EXPECT_EQ(try_map(queue, bound, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4), writing);
      queue.fill(bound, 9);
      queue.copy(bound, buffer, 0, 0, 4);
      EXPECT_THAT(queue.read(buffer, 0, 4), Each(9));
    }
  }
}

TEST_P(Buffers, AFillRepeatsAPatternThatItCopiedAtEnqueue) {
  for (size_t size = 1; size <= 128; size *= 2) {
    Bytes pattern = noise(size, 5);
    const Event start = context.user_event();
    queue.fill(buffer, pattern.data(), size, 3 * size, 7 * size, {start});
    for (size_t i = 0; i < 7; ++i) paste(bytes, (3 + i) * size, pattern);
    std::fill(pattern.begin(), pattern.end(), 0);
    complete(start);
    ASSERT_EQ(queue.read(buffer), bytes) << size;
  }
}

TEST_P(Buffers, AFillThatBreaksThePatternRulesIsRefused) {
  const auto fill = [&](const void* pattern, size_t pattern_size, size_t offset, size_t size) {
    return clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, 0, nullptr, nullptr);
  };
  EXPECT_THAT((std::array{fill(nullptr, 4, 0, 4), fill(bytes.data(), 0, 0, 4), fill(bytes.data(), 3, 0, 6),
                          fill(bytes.data(), 256, 0, 256), fill(bytes.data(), 4, 2, 4),
                          fill(bytes.data(), 4, 0, 6), fill(bytes.data(), 4, 4092, 8)}),
              Each(CL_INVALID_VALUE));
}

TEST_P(Buffers, RectanglesFollowTheirOriginsAndPitches) {
  const Triple region{13, 5, 3};
  const Layout inside{{3, 2, 1}, 40, 400}, outside{{1, 4, 2}, 17, 170}, tight{{}, 13, 65};
  Bytes host = noise(1024, 2);
  const auto transfer = [&](auto function, const Layout& on_host, size_t row_pitch, size_t slice_pitch) {
    check(function(queue, buffer, CL_TRUE, inside.origin.data(), on_host.origin.data(), region.data(),
                   inside.row_pitch, inside.slice_pitch, row_pitch, slice_pitch, host.data(), 0, nullptr,
                   nullptr));
  };

  transfer(clEnqueueWriteBufferRect, outside, outside.row_pitch, outside.slice_pitch);
  copy_box(host.data(), outside, bytes.data(), inside, region);
  EXPECT_EQ(queue.read(buffer), bytes);

  Bytes expected = host;
  transfer(clEnqueueReadBufferRect, tight, 0, 0);
  copy_box(bytes.data(), inside, expected.data(), tight, region);
  EXPECT_EQ(host, expected);

  const ByteBuffer other(context, host);
  check(clEnqueueCopyBufferRect(queue, buffer, other, inside.origin.data(), outside.origin.data(),
                                region.data(), inside.row_pitch, inside.slice_pitch, outside.row_pitch,
                                outside.slice_pitch, 0, nullptr, nullptr));
  copy_box(bytes.data(), inside, expected.data(), outside, region);
  EXPECT_EQ(queue.read(other), expected);
}

TEST_P(Buffers, ARectangleThatBreaksThePitchRulesIsRefused) {
  const auto read = [&](Triple origin, Triple region, size_t row, size_t plane, size_t host_row = 0,
                        size_t host_plane = 0) {
    const Triple zero{};
    return clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin.data(), zero.data(), region.data(), row,
                                   plane, host_row, host_plane, bytes.data(), 0, nullptr, nullptr);
  };
  EXPECT_EQ(read({}, {96, 2, 1}, 4000, 0), CL_SUCCESS) << "the last row needs no padding";
  EXPECT_THAT((std::array{read({1, 0, 0}, {96, 2, 1}, 4000, 0), read({}, {0, 1, 1}, 0, 0),
                          read({}, {1, 0, 1}, 0, 0), read({}, {1, 1, 0}, 0, 0), read({}, {8, 2, 2}, 7, 0),
                          read({}, {8, 2, 2}, 8, 8), read({}, {8, 2, 2}, 8, 17), read({}, {8, 2, 2}, 0, 0, 7),
                          read({}, {8, 2, 2}, 0, 0, 8, 8), read({}, {8, 2, 2}, 0, 0, 8, 17)}),
              Each(CL_INVALID_VALUE));
}

TEST_P(Buffers, RectanglesOfOneBufferOverlapExactlyWhenTheyShareAByte) {
  const Triple region{3, 2, 2};
  const Layout source{{4, 1, 1}, 8, 32};
  const Bytes ones(bytes.size(), 1);
  Bytes read_by_source(bytes.size());
  copy_box(ones.data(), source, read_by_source.data(), source, region);
  for (size_t first = 0; first < 96; ++first) {
    const Layout to{{first % 8, first / 8 % 4, first / 32}, 8, 32};
    Bytes shared(bytes.size());
    copy_box(read_by_source.data(), to, shared.data(), to, region);
    const bool overlaps = std::count(shared.begin(), shared.end(), 1) > 0;
    EXPECT_EQ(clEnqueueCopyBufferRect(queue, buffer, buffer, source.origin.data(), to.origin.data(),
                                      region.data(), 8, 32, 8, 32, 0, nullptr, nullptr),
              overlaps ? CL_MEM_COPY_OVERLAP : CL_SUCCESS)
        << first;
    if (!overlaps) copy_box(bytes.data(), source, bytes.data(), to, region);
  }
  EXPECT_EQ(queue.read(buffer), bytes);
  const Triple far{0, 0, 9};
  EXPECT_EQ(clEnqueueCopyBufferRect(queue, buffer, buffer, source.origin.data(), far.data(), region.data(), 8,
                                    32, 8, 64, 0, nullptr, nullptr),
            CL_INVALID_VALUE)
      << "one buffer has one pair of pitches";
}

TEST_P(Buffers, SeveralMapsAreHeldAtOnceAndCounted) {
  uint8_t* first = map(queue, buffer, CL_MAP_READ, 0, 100);
  uint8_t* again = map(queue, buffer, CL_MAP_READ, 0, 100);
  uint8_t* changed = map(queue, buffer, CL_MAP_READ | CL_MAP_WRITE, 100, 50);
  uint8_t* replaced = map(queue, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 151, 3);
  EXPECT_EQ(info<cl_uint>(buffer, CL_MEM_MAP_COUNT), 4U);
  EXPECT_EQ(Bytes(first, first + 100), slice(bytes, 0, 100));
  EXPECT_EQ(Bytes(changed, changed + 50), slice(bytes, 100, 50));
  bytes[107] = ++changed[7];
  std::memset(replaced, 4, 3);
  paste(bytes, 151, {4, 4, 4});
  for (uint8_t* pointer : {changed, first, replaced, again}) unmap(queue, buffer, pointer);
  EXPECT_EQ(info<cl_uint>(buffer, CL_MEM_MAP_COUNT), 0U);
  EXPECT_EQ(queue.read(buffer), bytes);
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, first, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_P(Buffers, AMapThatBreaksTheRulesIsRefused) {
  EXPECT_EQ(try_map(queue, buffer, CL_MAP_READ, 0, 0), CL_INVALID_VALUE);
  EXPECT_EQ(try_map(queue, buffer, CL_MAP_READ, 4000, 97), CL_INVALID_VALUE);
  EXPECT_EQ(try_map(queue, buffer, 1 << 10, 0, 1), CL_INVALID_VALUE);
  EXPECT_EQ(try_map(queue, buffer, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 1), CL_INVALID_VALUE);

  uint8_t* held = map(queue, buffer, CL_MAP_WRITE, 10, 10);
  EXPECT_EQ(try_map(queue, buffer, CL_MAP_WRITE, 19, 10), CL_INVALID_OPERATION);
  EXPECT_EQ(try_map(queue, buffer.sub_buffer(0, 64), CL_MAP_WRITE, 0, 11), CL_INVALID_OPERATION);
  EXPECT_EQ(try_map(queue, buffer, CL_MAP_WRITE, 20, 10), CL_SUCCESS);
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, held + 1, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, ByteBuffer(context, 64), held, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  unmap(queue, buffer, held);
}

TEST_P(Buffers, BytesMayBeMappedAgainOnceTheirUnmapIsEnqueuedOrTheirSubBufferIsGone) {
  map(queue, buffer.sub_buffer(0, 8), CL_MAP_WRITE, 0, 8);
  const Event start = context.user_event();
  for (int i = 0; i < 3; ++i) {
    void* pointer =
        clEnqueueMapBuffer(queue, buffer, CL_FALSE, CL_MAP_WRITE, 0, 8, 1, start.list(), nullptr, nullptr);
    EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr), CL_SUCCESS);
  }
  complete(start);
  queue.finish();
}

TEST_P(Buffers, AMapThatWaitsShowsWhatEarlierCommandsWrote) {
  const Event start = context.user_event();
  queue.fill(buffer, 6, {start});
  Event mapped;
  auto* pointer = static_cast<uint8_t*>(
      clEnqueueMapBuffer(queue, buffer, CL_FALSE, CL_MAP_READ, 5, 20, 0, nullptr, mapped.out(), nullptr));
  ASSERT_NE(pointer, nullptr);
  EXPECT_GT(status(mapped), CL_COMPLETE);
  complete(start);
  ASSERT_EQ(outcome(mapped), CL_COMPLETE);
  EXPECT_THAT(Bytes(pointer, pointer + 20), Each(6));
  unmap(queue, buffer, pointer);
}

TEST_P(Buffers, ACopyNextToBytesThatAreMappedForWritingLosesNeither) {
  const ByteBuffer from(context, Bytes(8, 7));
  const ByteBuffer to(context, Bytes(16, 0));
  uint8_t* mapped = map(queue, to, CL_MAP_WRITE, 0, 8);
  ASSERT_EQ(outcome(queue.copy(from, to, 0, 8, 8)), CL_COMPLETE);
  std::fill_n(mapped, 8, 7);
  unmap(queue, to, mapped);
  EXPECT_EQ(queue.read(to), Bytes(16, 7));
}

TEST_P(Buffers, AKernelWorksOnTheHostsMemoryAtAnyAlignment) {
  const Kernel add(context, "vadd_f32");
  const std::array<float, 3> values{1, 2, 3};
  for (size_t shift = 0; shift < 18; ++shift) {
    Bytes host(64, 0xaa), expected = host;
    std::memcpy(&host[shift], values.data(), sizeof values);
    const ByteBuffer used(context, sizeof values, CL_MEM_USE_HOST_PTR, &host[shift]);
    queue.launch(add.set(used, used, used), {3});
    uint8_t* pointer = map(queue, used, CL_MAP_READ, 0, sizeof values);
    EXPECT_EQ(pointer, &host[shift]);
    std::memcpy(&expected[shift], std::array<float, 3>{2, 4, 6}.data(), sizeof values);
    EXPECT_EQ(host, expected) << shift;
    unmap(queue, used, pointer);
  }
}

TEST_P(Buffers, ATransferBetweenAUsedHostPointerAndItsOwnBufferSynchronisesThem) {
  const ByteBuffer used(context, bytes.size(), CL_MEM_USE_HOST_PTR, bytes.data());
  queue.fill(buffer, 1);
  queue.copy(buffer, used, 0, 0, 4096);
  check(clEnqueueReadBuffer(queue, used, CL_TRUE, 0, 4096, bytes.data(), 0, nullptr, nullptr));
  EXPECT_THAT(bytes, Each(1));
  bytes[9] = 2;
  check(clEnqueueWriteBuffer(queue, used, CL_TRUE, 8, 2, &bytes[8], 0, nullptr, nullptr));
  queue.copy(used, buffer, 0, 0, 4096);
  EXPECT_EQ(queue.read(buffer), bytes);
}

TEST_P(Buffers, ASubBufferOfAnUnalignedHostPointerIsMigratedAndMapped) {
  uint8_t* host = bytes.data() + 3;
  const Bytes original = slice(bytes, 3, 4000);
  const ByteBuffer used(context, 4000, CL_MEM_USE_HOST_PTR, host);
  const ByteBuffer part = used.sub_buffer(alignment, 301);
  EXPECT_EQ(info<void*>(part, CL_MEM_HOST_PTR), host + alignment);

  check(clEnqueueMigrateMemObjects(queue, 1, part.list(), 0, 0, nullptr, nullptr));
  queue.copy(ByteBuffer(context, Bytes(100, 7)), part, 0, 1, 100);
  check(clEnqueueMigrateMemObjects(queue, 1, part.list(), CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr));
  Bytes expected = original;
  paste(expected, alignment + 1, Bytes(100, 7));
  uint8_t* pointer = map(queue, part, CL_MAP_READ | CL_MAP_WRITE, 1, 300);
  ASSERT_EQ(pointer, host + alignment + 1);
  EXPECT_EQ(Bytes(pointer, pointer + 300), slice(expected, alignment + 1, 300));
  expected[alignment + 300] = ++pointer[299];
  unmap(queue, part, pointer);
  queue.copy(used, buffer, 0, 0, 4000);
  EXPECT_EQ(queue.read(buffer, 0, 4000), expected);
}

TEST_P(Buffers, AMigrationThatBreaksTheRulesIsRefused) {
  const auto migrate = [&](cl_uint count, const cl_mem* list, cl_mem_migration_flags flags) {
    return clEnqueueMigrateMemObjects(queue, count, list, flags, 0, nullptr, nullptr);
  };
  EXPECT_EQ(migrate(0, buffer.list(), 0), CL_INVALID_VALUE);
  EXPECT_EQ(migrate(1, nullptr, 0), CL_INVALID_VALUE);
  EXPECT_EQ(migrate(1, buffer.list(), 1 << 5), CL_INVALID_VALUE);
}

TEST_P(Buffers, DiscardingASubBuffersContentKeepsTheRestOfItsParent) {
  queue.copy(ByteBuffer(context, bytes), buffer, 0, 0, 4096);
  const ByteBuffer part = buffer.sub_buffer(0, alignment);
  for (const cl_mem_migration_flags place : {CL_MIGRATE_MEM_OBJECT_HOST, 0}) {
    check(clEnqueueMigrateMemObjects(queue, 1, part.list(), place | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                     0, nullptr, nullptr));
    EXPECT_EQ(queue.read(buffer, alignment, 1000), slice(bytes, alignment, 1000));
  }
}

TEST_P(Buffers, ASubBufferReportsItsPlaceAndInheritsItsFlags) {
  constexpr cl_mem_flags kFlags = CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_ALLOC_HOST_PTR;
  const ByteBuffer parent(context, 4096, kFlags);
  const ByteBuffer part = parent.sub_buffer(alignment, 10);
  EXPECT_EQ(info<cl_mem>(part, CL_MEM_ASSOCIATED_MEMOBJECT), parent.get());
  EXPECT_EQ(info<size_t>(part, CL_MEM_OFFSET), alignment);
  EXPECT_EQ(info<size_t>(part, CL_MEM_SIZE), 10U);
  EXPECT_EQ(info<cl_mem_flags>(part, CL_MEM_FLAGS), kFlags);
  EXPECT_EQ(info<cl_mem_flags>(parent.sub_buffer(0, 1, CL_MEM_HOST_NO_ACCESS), CL_MEM_FLAGS),
            cl_mem_flags{CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_ALLOC_HOST_PTR});
  EXPECT_EQ(try_read(queue, part, 0, 11), CL_INVALID_VALUE);
}

TEST_P(Buffers, ASubBufferThatBreaksTheRulesIsRefused) {
  const auto part = [&](cl_mem parent, cl_mem_flags flags, cl_buffer_region region = {0, 1}) {
    return try_create(clCreateSubBuffer, parent, flags, cl_uint{CL_BUFFER_CREATE_TYPE_REGION}, &region);
  };
  EXPECT_EQ(part(buffer.sub_buffer(0, 8), 0), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(part(buffer, 0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(part(buffer, 0, {alignment / 2, 1}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(part(buffer, 0, {alignment, 4097 - alignment}), CL_INVALID_VALUE);
  EXPECT_EQ(part(buffer, 0, {alignment, 1 - alignment}), CL_INVALID_VALUE) << "the end wraps to 1";
  EXPECT_EQ(part(buffer, CL_MEM_ALLOC_HOST_PTR), CL_INVALID_VALUE);
  EXPECT_EQ(try_create(clCreateSubBuffer, buffer, 0, cl_uint{CL_BUFFER_CREATE_TYPE_REGION}, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(try_create(clCreateSubBuffer, buffer, 0, 0U, bytes.data()), CL_INVALID_VALUE);

  const std::pair<cl_mem_flags, cl_mem_flags> widenings[] = {
      {CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE},          {CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY},
      {CL_MEM_READ_ONLY, CL_MEM_READ_WRITE},           {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
      {CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY}, {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
      {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY},  {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY}};
  for (const auto& [parent, child] : widenings) {
    EXPECT_EQ(part(ByteBuffer(context, 8, parent), child), CL_INVALID_VALUE) << parent << " to " << child;
  }
}

TEST_P(Buffers, OverlappingSubBuffersAsKernelArgumentsShareTheirBytes) {
  const size_t step = alignment / sizeof(float);
  const Buffer<float> whole(context, std::vector<float>(4 * step, 1));
  const auto first = whole.sub_buffer(0, 2 * step), middle = whole.sub_buffer(step, 2 * step);
  const Kernel add(context, "vadd_f32");
  queue.launch(add.set(first, first, first), {2 * step});
  queue.launch(add.set(middle, middle, middle), {2 * step});
  const std::vector<float> result = queue.read(whole);
  for (size_t i = 0; i < result.size(); ++i) ASSERT_EQ(result[i], (std::array{2, 4, 2, 1}[i / step])) << i;
}

TEST_P(Buffers, DestructorCallbacksRunInReverseAndASubBuffersBeforeItsParents) {
  std::string order;
  std::atomic<int> calls = 0;
  ByteBuffer part = buffer.sub_buffer(0, 8);
  for (const char name : {'a', 'b', 'c'}) {
    on_destruction(name == 'c' ? part.get() : buffer.get(), [&, name] {
      order += name;
      ++calls;
    });
  }
  EXPECT_EQ(clSetMemObjectDestructorCallback(buffer, nullptr, nullptr), CL_INVALID_VALUE);
  buffer.reset();
  EXPECT_EQ(queue.read(part), slice(bytes, 0, 8));
  EXPECT_EQ(calls, 0);
  part.reset();
  ASSERT_TRUE(eventually([&] { return calls == 3; }));
  EXPECT_EQ(order, "cba");
}

TEST_P(Buffers, NoOffsetOrSizeIsCutTo32Bits) {
  constexpr uint64_t kFourGibibytes = uint64_t{1} << 32U;
  // A 32-bit host has no such buffer.
  constexpr auto kFar = static_cast<size_t>(std::min<uint64_t>(kFourGibibytes, SIZE_MAX / 2));
  if (info<cl_ulong>(target, CL_DEVICE_MAX_MEM_ALLOC_SIZE) < kFourGibibytes + 8192) {
    GTEST_SKIP() << "this device's largest buffer is under 4 GiB";
  }
  const Buffer<float> big(context, (kFar + 8192) / sizeof(float));
  EXPECT_EQ(info<size_t>(big, CL_MEM_SIZE), kFar + 8192);
  constexpr size_t kFirst = kFar / sizeof(float);
  queue.write(big, std::vector<float>(16, -1));
  queue.write(big, {1, 2, 3, 4}, kFirst - 2);

  const Kernel add(context, "vadd_f32");
  queue.launch(add.set(big, big, big), {4}, {.offset = {kFirst - 2}});
  const Buffer<float> part = big.sub_buffer(kFirst, 16);
  queue.launch(add.set(part, part, part), {1});
  queue.copy(big, big, kFar - 8, kFar + 8, 8);
  const float five = 5;
  queue.fill(big, &five, 4, kFar + 16, 4);
  const Triple origin{20, 1, 0}, zero{}, region{4, 1, 1};
  check(clEnqueueWriteBufferRect(queue, big, CL_TRUE, origin.data(), zero.data(), region.data(), kFar, 0, 0,
                                 0, &five, 0, nullptr, nullptr));

  uint8_t* pointer = map(queue, big, CL_MAP_READ, kFar - 8, 32);
  std::array<float, 8> mapped{};
  std::memcpy(mapped.data(), pointer, sizeof mapped);
  unmap(queue, big, pointer);
  EXPECT_THAT(mapped, ElementsAre(2, 4, 12, 8, 2, 4, 5, 5));
  EXPECT_THAT(queue.read(big, 0, 16), Each(-1));
}

}  // namespace
}  // namespace fabricl::test
