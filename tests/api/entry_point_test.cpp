// Every slot of the dispatch table, called directly so that the loader's own checks hide nothing: first
// correctly, and then with each handle and each size spoiled in turn.
#include <CL/cl_icd.h>

#include <cstring>
#include <set>

#include "fixture.hpp"

namespace fabricl::test {
namespace {

// The code for a bad handle of each type. 0 for other types.
// clang-format off
template <class T> constexpr cl_int kInvalid = 0;
template <> constexpr cl_int kInvalid<cl_platform_id> = CL_INVALID_PLATFORM;
template <> constexpr cl_int kInvalid<cl_device_id> = CL_INVALID_DEVICE;
template <> constexpr cl_int kInvalid<cl_context> = CL_INVALID_CONTEXT;
template <> constexpr cl_int kInvalid<cl_command_queue> = CL_INVALID_COMMAND_QUEUE;
template <> constexpr cl_int kInvalid<cl_mem> = CL_INVALID_MEM_OBJECT;
template <> constexpr cl_int kInvalid<cl_sampler> = CL_INVALID_SAMPLER;
template <> constexpr cl_int kInvalid<cl_program> = CL_INVALID_PROGRAM;
template <> constexpr cl_int kInvalid<cl_kernel> = CL_INVALID_KERNEL;
template <> constexpr cl_int kInvalid<cl_event> = CL_INVALID_EVENT;
// clang-format on

// A call, with its arguments as machine words, so that one loop can spoil those of any signature.
struct Parameter {
  enum class Kind { Other, Handle, HandleList, Size, Sizes } kind = Kind::Other;
  cl_int invalid = 0;
};
using Words = std::vector<uint64_t>;
struct Call {
  std::vector<Parameter> parameters;
  Words arguments;
  std::function<cl_int(const Words&)> run;
};

template <class T>
Parameter classify() {
  using Kind = Parameter::Kind;
  using Pointee = std::remove_pointer_t<T>;
  if (kInvalid<T>) return {Kind::Handle, kInvalid<T>};
  if (std::is_const_v<Pointee> && kInvalid<std::remove_const_t<Pointee>>) {
    return {Kind::HandleList, kInvalid<std::remove_const_t<Pointee>>};
  }
  return {std::is_same_v<T, size_t>          ? Kind::Size
          : std::is_same_v<T, const size_t*> ? Kind::Sizes
                                             : Kind::Other};
}

template <class T>
uint64_t to_word(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <class T>
T from_word(uint64_t word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);  // NOLINT(performance-no-int-to-ptr)
  } else {
    return static_cast<T>(word);
  }
}

template <class Result, class... Parameters, size_t... kIndices>
cl_int run(Result (*function)(Parameters...), Words words, std::index_sequence<kIndices...>) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    return function(from_word<Parameters>(words[kIndices])...);
  } else {
    cl_int code = 1;
    words.back() = to_word(&code);
    Result made = function(from_word<Parameters>(words[kIndices])...);
    EXPECT_EQ(made != nullptr, code == CL_SUCCESS);
    if constexpr (kInvalid<Result> != 0) Ref<Result>{made};
    return code;
  }
}

template <class Result, class... Parameters>
Call make_call(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  return {{classify<Parameters>()...}, {to_word(arguments)...}, [function](const Words& words) {
            return run(function, words, std::index_sequence_for<Parameters...>());
          }};
}

// What else to try on a call, besides its handles.
enum class Extra {
  None,
  Query,        // An unknown name, and too little room.
  DeviceSizes,  // Every size and offset is one in a memory object.
  HostSizes,    // Some lie in the host's memory, where only a wrap is sure to be wrong.
};

class EntryPoints : public OnRig {
 protected:
  void probe(const std::string& name, const void* slot, cl_int expected, Extra extra, const Call& call) {
    SCOPED_TRACE(name);
    probed.insert(slot);
    for (size_t i = 0; i < call.parameters.size(); ++i) {
      SCOPED_TRACE("argument " + std::to_string(i));
      spoil_handle(call, i, expected == CL_SUCCESS, name.ends_with("WaitForEvents"));
      // On a 32-bit host, the flag that makes a call block has the type of a size.
      const bool is_flag = i == 2 && (name.starts_with("clEnqueueRead") ||
                                      name.starts_with("clEnqueueWrite") || name.starts_with("clEnqueueMap"));
      if (is_flag) continue;
      if (extra == Extra::DeviceSizes || extra == Extra::HostSizes) spoil_size(call, i, extra);
    }
    if (extra == Extra::Query) {
      const size_t last = call.arguments.size() - 1;
      EXPECT_EQ(run_with(call, last - 3, 0x7777), CL_INVALID_VALUE);
      EXPECT_EQ(run_with(call, last - 2, 1), CL_INVALID_VALUE);
    }
    EXPECT_EQ(call.run(call.arguments), expected);
  }

  static cl_int run_with(const Call& call, size_t index, uint64_t word) {
    Words words = call.arguments;
    words[index] = word;
    return call.run(words);
  }

  // A call that fails anyway may give either of its two reasons.
  void spoil_handle(const Call& call, size_t index, bool exact, bool waits_alone) const {
    const auto [kind, invalid] = call.parameters[index];
    const bool listed = kind == Parameter::Kind::HandleList;
    if (!(kind == Parameter::Kind::Handle || listed) || !call.arguments[index]) return;
    const cl_int expected =
        listed && invalid == CL_INVALID_EVENT && !waits_alone ? CL_INVALID_EVENT_WAIT_LIST : invalid;
    for (const auto& [its_code, handle] : handles) {
      // What a null platform means is left to the implementation.
      if (its_code == invalid || (!handle && invalid == CL_INVALID_PLATFORM)) continue;
      const cl_int code = run_with(call, index, listed ? to_word(&handle) : to_word(handle));
      EXPECT_TRUE(exact ? code == expected : code < 0)
          << code << " for the handle whose own code is " << its_code;
    }
  }

  static void spoil_size(const Call& call, size_t index, Extra extra) {
    // The last three vanish when they are multiplied by a pitch, or cut to 32 bits.
    std::vector<size_t> huge = {SIZE_MAX, SIZE_MAX - 3};
    if (extra == Extra::DeviceSizes)
      huge.insert(huge.end(),
                  {SIZE_MAX / 2 + 1, SIZE_MAX / 4 + 1, size_t{1} << (sizeof(size_t) > 4 ? 32 : 31)});
    for (const size_t value : huge) {
      if (call.parameters[index].kind == Parameter::Kind::Size) {
        EXPECT_LT(run_with(call, index, value), 0) << value;
      } else if (call.parameters[index].kind == Parameter::Kind::Sizes && call.arguments[index]) {
        for (size_t axis = 0; axis < 3; ++axis) {
          Triple spoiled;
          std::memcpy(spoiled.data(), from_word<const size_t*>(call.arguments[index]), sizeof spoiled);
          spoiled[axis] = value;
          EXPECT_LT(run_with(call, index, to_word(spoiled.data())), 0) << value << " on axis " << axis;
        }
      }
    }
  }

  void probe_objects();
  void probe_commands();
  void probe_absent_features();

  static constexpr cl_image_format kFormat = {CL_RGBA, CL_UNORM_INT8};
  static constexpr size_t kZero[3] = {}, kOne[3] = {1, 1, 1}, kBox[3] = {8, 2, 2};

  const cl_icd_dispatch& table = **reinterpret_cast<const cl_icd_dispatch* const*>(platform());
  std::set<const void*> probed;
  Bytes room = Bytes(4096);
  void* host = room.data();
  ByteBuffer buffer{context, 4096}, other_buffer{context, 4096};
  Memory image = create(clCreateImage3D, context, 0, &kFormat, 8, 2, 2, 0, 0, nullptr);
  Memory other_image = create(clCreateImage3D, context, 0, &kFormat, 8, 2, 2, 0, 0, nullptr);
  Sampler sampler = create(clCreateSamplerWithProperties, context, nullptr);
  Program program = built_in_program(context, "scramble");
  Event event = queue.marker();
  std::vector<std::pair<cl_int, void*>> handles = {{0, nullptr},
                                                   {CL_INVALID_PLATFORM, platform()},
                                                   {CL_INVALID_DEVICE, target},
                                                   {CL_INVALID_CONTEXT, context.get()},
                                                   {CL_INVALID_COMMAND_QUEUE, queue.get()},
                                                   {CL_INVALID_MEM_OBJECT, buffer.get()},
                                                   {CL_INVALID_SAMPLER, sampler.get()},
                                                   {CL_INVALID_PROGRAM, program.get()},
                                                   {CL_INVALID_KERNEL, scramble.get()},
                                                   {CL_INVALID_EVENT, event.get()}};
};

#define PROBE(expected, extra, slot, ...) \
  probe(#slot, &table.slot, expected, Extra::extra, make_call(table.slot, __VA_ARGS__))
#define WORKS(slot, ...) PROBE(CL_SUCCESS, None, slot, __VA_ARGS__)
#define ANSWERS(slot, ...) PROBE(CL_SUCCESS, Query, slot, __VA_ARGS__, room.size(), host, nullptr)
#define COUNTS(Type, handle) WORKS(clRetain##Type, handle), WORKS(clRelease##Type, handle)
#define ENQUEUES(extra, slot, ...) PROBE(CL_SUCCESS, extra, slot, __VA_ARGS__, 1, event.list(), nullptr)
#define REFUSES(expected, slot, ...) PROBE(expected, None, slot, __VA_ARGS__)

void EntryPoints::probe_objects() {
  cl_uint count = 0;
  cl_ulong stamp = 0;
  WORKS(clGetPlatformIDs, 0, nullptr, &count);
  WORKS(clGetDeviceIDs, platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  WORKS(clUnloadPlatformCompiler, platform());
  WORKS(clGetDeviceAndHostTimer, target, &stamp, &stamp);
  WORKS(clGetHostTimer, target, &stamp);
  const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 4, 0};
  WORKS(clCreateSubDevices, target, halves, 0, nullptr, &count);
  WORKS(clCreateContext, nullptr, 1, &target, nullptr, nullptr, nullptr);
  WORKS(clCreateContextFromType, nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr);
  WORKS(
      clSetContextDestructorCallback, context, [](cl_context, void*) {}, nullptr);
  WORKS(clCreateCommandQueue, context, target, 0, nullptr);
  WORKS(clCreateCommandQueueWithProperties, context, target, nullptr, nullptr);

  const cl_buffer_region region{0, 8};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 2, 2};
  PROBE(CL_SUCCESS, HostSizes, clCreateBuffer, context, 0, 8, nullptr, nullptr);
  PROBE(CL_SUCCESS, HostSizes, clCreateBufferWithProperties, context, nullptr, 0, 8, nullptr, nullptr);
  WORKS(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  WORKS(
      clSetMemObjectDestructorCallback, buffer, [](cl_mem, void*) {}, nullptr);
  WORKS(clCreateImage, context, 0, &kFormat, &description, nullptr, nullptr);
  WORKS(clCreateImageWithProperties, context, nullptr, 0, &kFormat, &description, nullptr, nullptr);
  PROBE(CL_SUCCESS, HostSizes, clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &kFormat, 2, 2, 0, host,
        nullptr);
  PROBE(CL_SUCCESS, HostSizes, clCreateImage3D, context, CL_MEM_COPY_HOST_PTR, &kFormat, 2, 2, 2, 0, 0, host,
        nullptr);
  WORKS(clGetSupportedImageFormats, context, 0, CL_MEM_OBJECT_IMAGE2D, 0, nullptr, &count);
  WORKS(clCreateSampler, context, CL_TRUE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr);
  WORKS(clCreateSamplerWithProperties, context, nullptr, nullptr);

  const char* source = "kernel void f() {}";
  const uint8_t* binary = room.data();
  const auto unbuilt = create(clCreateProgramWithSource, context, 1U, &source, nullptr);
  WORKS(clCreateProgramWithSource, context, 1, &source, nullptr, nullptr);
  WORKS(clCreateProgramWithBuiltInKernels, context, 1, &target, "gate", nullptr);
  REFUSES(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &target, kBox, &binary, nullptr, nullptr);
  WORKS(clBuildProgram, program, 1, &target, "", nullptr, nullptr);
  REFUSES(CL_COMPILER_NOT_AVAILABLE, clCompileProgram, unbuilt, 1, &target, "", 0, nullptr, nullptr, nullptr,
          nullptr);
  REFUSES(CL_LINKER_NOT_AVAILABLE, clLinkProgram, context, 1, &target, "", 1, unbuilt.list(), nullptr,
          nullptr, nullptr);
  WORKS(clCreateKernel, program, "scramble", nullptr);
  WORKS(clCreateKernelsInProgram, program, 0, nullptr, &count);
  WORKS(clCloneKernel, scramble, nullptr);
  PROBE(CL_SUCCESS, DeviceSizes, clSetKernelArg, scramble, 2, 4, host);

  const Event user = context.user_event();
  WORKS(clCreateUserEvent, context, nullptr);
  WORKS(clSetUserEventStatus, user, CL_COMPLETE);
  WORKS(
      clSetEventCallback, event, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr);
  WORKS(clWaitForEvents, 1, event.list());

  COUNTS(Device, target);
  COUNTS(DeviceEXT, target);
  COUNTS(Context, context);
  COUNTS(CommandQueue, queue);
  COUNTS(MemObject, buffer);
  COUNTS(Sampler, sampler);
  COUNTS(Program, program);
  COUNTS(Kernel, scramble);
  COUNTS(Event, event);

  const Event timed = Queue(context, CL_QUEUE_PROFILING_ENABLE).marker();
  outcome(timed);
  ANSWERS(clGetPlatformInfo, platform(), CL_PLATFORM_NAME);
  ANSWERS(clGetDeviceInfo, target, CL_DEVICE_NAME);
  ANSWERS(clGetContextInfo, context, CL_CONTEXT_DEVICES);
  ANSWERS(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  ANSWERS(clGetMemObjectInfo, buffer, CL_MEM_SIZE);
  ANSWERS(clGetImageInfo, image, CL_IMAGE_WIDTH);
  ANSWERS(clGetSamplerInfo, sampler, CL_SAMPLER_CONTEXT);
  ANSWERS(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  ANSWERS(clGetProgramBuildInfo, program, target, CL_PROGRAM_BUILD_STATUS);
  ANSWERS(clGetKernelInfo, scramble, CL_KERNEL_FUNCTION_NAME);
  ANSWERS(clGetKernelArgInfo, scramble, 0, CL_KERNEL_ARG_NAME);
  ANSWERS(clGetEventInfo, event, CL_EVENT_CONTEXT);
  ANSWERS(clGetEventProfilingInfo, timed, CL_PROFILING_COMMAND_END);
  // A null device is right for a kernel that has one device, so this one has two.
  const cl_device_id rigs[] = {target, device(Slot::OtherRig)};
  const auto shared =
      create(clCreateProgramWithBuiltInKernels, Context({rigs[0], rigs[1]}), 2U, +rigs, "gate");
  const auto gate = create(clCreateKernel, shared, "gate");
  ANSWERS(clGetKernelWorkGroupInfo, gate, target, CL_KERNEL_WORK_GROUP_SIZE);
}

void EntryPoints::probe_commands() {
  size_t pitch = 0;
  ENQUEUES(DeviceSizes, clEnqueueReadBuffer, queue, buffer, CL_TRUE, 8, 8, host);
  ENQUEUES(DeviceSizes, clEnqueueWriteBuffer, queue, buffer, CL_TRUE, 8, 8, host);
  ENQUEUES(DeviceSizes, clEnqueueCopyBuffer, queue, buffer, other_buffer, 8, 8, 8);
  ENQUEUES(DeviceSizes, clEnqueueFillBuffer, queue, buffer, host, 4, 8, 8);
  ENQUEUES(HostSizes, clEnqueueReadBufferRect, queue, buffer, CL_TRUE, kOne, kOne, kBox, 0, 0, 0, 0, host);
  ENQUEUES(HostSizes, clEnqueueWriteBufferRect, queue, buffer, CL_TRUE, kOne, kOne, kBox, 0, 0, 0, 0, host);
  ENQUEUES(DeviceSizes, clEnqueueCopyBufferRect, queue, buffer, other_buffer, kOne, kOne, kBox, 0, 0, 0, 0);
  ENQUEUES(HostSizes, clEnqueueReadImage, queue, image, CL_TRUE, kZero, kBox, 0, 0, host);
  ENQUEUES(HostSizes, clEnqueueWriteImage, queue, image, CL_TRUE, kZero, kBox, 0, 0, host);
  ENQUEUES(DeviceSizes, clEnqueueCopyImage, queue, image, other_image, kZero, kZero, kBox);
  ENQUEUES(DeviceSizes, clEnqueueFillImage, queue, image, host, kZero, kBox);
  ENQUEUES(DeviceSizes, clEnqueueCopyImageToBuffer, queue, image, buffer, kZero, kBox, 8);
  ENQUEUES(DeviceSizes, clEnqueueCopyBufferToImage, queue, buffer, image, 8, kZero, kBox);
  PROBE(CL_SUCCESS, DeviceSizes, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 8, 8, 1,
        event.list(), nullptr, nullptr);
  PROBE(CL_SUCCESS, DeviceSizes, clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ, kZero, kBox, &pitch,
        &pitch, 1, event.list(), nullptr, nullptr);
  ENQUEUES(None, clEnqueueUnmapMemObject, queue, buffer, map(queue, buffer, CL_MAP_READ, 0, 8));
  ENQUEUES(None, clEnqueueMigrateMemObjects, queue, 1, buffer.list(), 0);

  const Kernel kernel = Kernel(context, "scramble").set(buffer, other_buffer, 0U, kNever);
  cl_mem block = buffer;
  const void* place = &block;
  Event marker;
  ENQUEUES(DeviceSizes, clEnqueueNDRangeKernel, queue, kernel, 3, kZero, kOne, kOne);
  ENQUEUES(None, clEnqueueTask, queue, kernel);
  // A null entry is right in a native kernel's list, so a wrong one is tried by hand.
  ENQUEUES(
      HostSizes, clEnqueueNativeKernel, queue, [](void*) {}, &block, sizeof(void*), 0, nullptr, nullptr);
  for (cl_mem wrong : {image.get(), from_word<cl_mem>(to_word(queue.get()))}) {
    EXPECT_EQ(table.clEnqueueNativeKernel(
                  queue, [](void*) {}, &block, sizeof(void*), 1, &wrong, &place, 0, nullptr, nullptr),
              CL_INVALID_MEM_OBJECT);
  }
  ENQUEUES(None, clEnqueueMarkerWithWaitList, queue);
  ENQUEUES(None, clEnqueueBarrierWithWaitList, queue);
  WORKS(clEnqueueMarker, queue, marker.out());
  WORKS(clEnqueueBarrier, queue);
  WORKS(clEnqueueWaitForEvents, queue, 1, event.list());
  WORKS(clSetCommandQueueProperty, queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, nullptr);
  WORKS(clFlush, queue);
  WORKS(clFinish, queue);
}

// The codes are those of the specification's appendix on optional features, and of cl_khr_gl_sharing for a
// context and objects that were not made from OpenGL's.
void EntryPoints::probe_absent_features() {
  constexpr cl_int kAbsent = CL_INVALID_OPERATION;
  const void* pointers[] = {host};
  REFUSES(kAbsent, clEnqueueSVMFree, queue, 1, &host, nullptr, nullptr, 0, nullptr, nullptr);
  REFUSES(kAbsent, clEnqueueSVMMemcpy, queue, CL_TRUE, host, host, 1, 0, nullptr, nullptr);
  REFUSES(kAbsent, clEnqueueSVMMemFill, queue, host, host, 1, 1, 0, nullptr, nullptr);
  REFUSES(kAbsent, clEnqueueSVMMap, queue, CL_TRUE, CL_MAP_READ, host, 1, 0, nullptr, nullptr);
  REFUSES(kAbsent, clEnqueueSVMUnmap, queue, host, 0, nullptr, nullptr);
  REFUSES(kAbsent, clEnqueueSVMMigrateMem, queue, 1, pointers, nullptr, 0, 0, nullptr, nullptr);
  REFUSES(kAbsent, clSetKernelArgSVMPointer, scramble, 0, host);
  REFUSES(kAbsent, clSetKernelExecInfo, scramble, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointers, pointers);
  REFUSES(kAbsent, clCreatePipe, context, 0, 4, 4, nullptr, nullptr);
  REFUSES(CL_INVALID_MEM_OBJECT, clGetPipeInfo, buffer, CL_PIPE_PACKET_SIZE, 4, host, nullptr);
  REFUSES(kAbsent, clSetDefaultDeviceCommandQueue, context, target, queue);

  REFUSES(kAbsent, clCreateProgramWithIL, context, host, 4, nullptr);
  REFUSES(kAbsent, clSetProgramSpecializationConstant, program, 0, 4, host);
  REFUSES(
      kAbsent, clSetProgramReleaseCallback, program, [](cl_program, void*) {}, nullptr);
  REFUSES(kAbsent, clGetKernelSubGroupInfo, scramble, target, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, nullptr, 8,
          host, nullptr);
  REFUSES(kAbsent, clGetKernelSubGroupInfoKHR, scramble, target, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, nullptr, 8,
          host, nullptr);

  REFUSES(CL_INVALID_CONTEXT, clCreateFromGLBuffer, context, 0, 1, nullptr);
  REFUSES(CL_INVALID_CONTEXT, clCreateFromGLTexture, context, 0, 0, 0, 1, nullptr);
  REFUSES(CL_INVALID_CONTEXT, clCreateFromGLTexture2D, context, 0, 0, 0, 1, nullptr);
  REFUSES(CL_INVALID_CONTEXT, clCreateFromGLTexture3D, context, 0, 0, 0, 1, nullptr);
  REFUSES(CL_INVALID_CONTEXT, clCreateFromGLRenderbuffer, context, 0, 1, nullptr);
  REFUSES(CL_INVALID_CONTEXT, clCreateEventFromGLsyncKHR, context, nullptr, nullptr);
  REFUSES(CL_INVALID_CONTEXT, clEnqueueAcquireGLObjects, queue, 1, buffer.list(), 0, nullptr, nullptr);
  REFUSES(CL_INVALID_CONTEXT, clEnqueueReleaseGLObjects, queue, 1, buffer.list(), 0, nullptr, nullptr);
  REFUSES(CL_INVALID_GL_OBJECT, clGetGLObjectInfo, buffer, nullptr, nullptr);
  REFUSES(CL_INVALID_GL_OBJECT, clGetGLTextureInfo, image, CL_GL_TEXTURE_TARGET, 4, host, nullptr);

  // Of extensions that no device lists.
  REFUSES(kAbsent, clGetGLContextInfoKHR, nullptr, CL_DEVICES_FOR_GL_CONTEXT_KHR, 0, nullptr, nullptr);
  REFUSES(kAbsent, clCreateFromEGLImageKHR, context, nullptr, nullptr, 0, nullptr, nullptr);
  REFUSES(kAbsent, clCreateEventFromEGLSyncKHR, context, nullptr, nullptr, nullptr);
  REFUSES(kAbsent, clEnqueueAcquireEGLObjectsKHR, queue, 1, buffer.list(), 0, nullptr, nullptr);
  REFUSES(kAbsent, clEnqueueReleaseEGLObjectsKHR, queue, 1, buffer.list(), 0, nullptr, nullptr);
  REFUSES(kAbsent, clCreateSubDevicesEXT, target, nullptr, 0, nullptr, nullptr);
}

TEST_F(EntryPoints, EachWorksOrIsRefusedAndGivesACodeForEveryBadHandleAndSize) {
  probe_objects();
  probe_commands();
  probe_absent_features();

  // These five return no code.
  EXPECT_EQ(table.clSVMAlloc(context, CL_MEM_READ_WRITE, 8, 0), nullptr);
  table.clSVMFree(nullptr, host);
  EXPECT_EQ(table.clUnloadCompiler(), CL_SUCCESS);
  EXPECT_EQ(table.clGetExtensionFunctionAddress(nullptr), nullptr);
  EXPECT_EQ(table.clGetExtensionFunctionAddressForPlatform(from_word<cl_platform_id>(to_word(target)),
                                                           "clIcdGetPlatformIDsKHR"),
            nullptr);
  constexpr size_t kWithoutCodes = 5;
  constexpr size_t kForWindows = 16;
  const size_t slots = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void*) + 1;
  EXPECT_EQ(probed.size() + kWithoutCodes + kForWindows, slots);

  queue.write(buffer, {1, 2, 3});
  EXPECT_THAT(queue.read(buffer, 0, 3), ElementsAre(1, 2, 3));
}

TEST_F(EntryPoints, NoSlotIsNull) {
  std::array<void*, sizeof table / sizeof(void*)> slots{};
  std::memcpy(slots.data(), &table, sizeof table);
  EXPECT_THAT(slots, Each(testing::NotNull()));
}

TEST_F(EntryPoints, AContextNeedsThisPlatformAndSomeDevices) {
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(target), 0};
  EXPECT_EQ(try_create(table.clCreateContext, properties, 1U, &target, nullptr, nullptr),
            CL_INVALID_PLATFORM);
  EXPECT_EQ(try_create(table.clCreateContext, nullptr, 0U, &target, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(try_create(table.clCreateContext, nullptr, 1U, nullptr, nullptr, nullptr), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace fabricl::test
