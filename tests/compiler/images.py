"""Reads and writes images of every type and format, with every sampler, and compares with the specification.

The expected values come from its formulas in "Image Addressing and Filtering", written here with NumPy.
"""

import ctypes
import itertools
import math
import struct

import numpy as np
import pyopencl as cl

SOURCE = """
#define KIND(kind, lanes)                                                                           \\
  kernel void sample_##kind(read_only kind##_t image, sampler_t sampler, global float4* at, int whole) { \\
    const float4 c = at[get_global_id(0)];                                                          \\
    at[get_global_id(0)] = whole ? read_imagef(image, sampler, convert_int4(c).lanes)               \\
                                 : read_imagef(image, sampler, c.lanes);                            \\
  }                                                                                                 \\
  COPY(kind, lanes)
#define COPY(kind, lanes)                                                                           \\
  kernel void copy_##kind(read_only kind##_t from, write_only kind##_t to, global int4* at) {       \\
    const int4 c = at[get_global_id(0)];                                                            \\
    write_imagef(to, c.lanes, read_imagef(from, c.lanes) + get_image_width(to));                    \\
  }
KIND(image1d, x) KIND(image1d_array, xy) KIND(image2d, xy) KIND(image2d_array, xyzw) KIND(image3d, xyzw)
COPY(image1d_buffer, x)

#define FORMAT(suffix, type)                                                                        \\
  kernel void put_##suffix(write_only image2d_t image, global type* colors) {                       \\
    write_image##suffix(image, (int2)(get_global_id(0), 0), colors[get_global_id(0)]);              \\
  }                                                                                                 \\
  kernel void get_##suffix(read_only image2d_t image, global type* colors) {                        \\
    const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;                               \\
    colors[get_global_id(0)] = read_image##suffix(image, sampler, (int2)(get_global_id(0), 0));     \\
  }
FORMAT(f, float4) FORMAT(i, int4) FORMAT(ui, uint4)
"""

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build(cache_dir=False)
random = np.random.default_rng(1)
Mode, Type, Order, Kind = cl.addressing_mode, cl.channel_type, cl.channel_order, cl.mem_object_type
FLOATS = cl.ImageFormat(Order.RGBA, Type.FLOAT)
COPIED = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR


def run(name, *arguments, data, last=()):
    buffer = cl.Buffer(context, COPIED, hostbuf=data)
    cl.Kernel(program, name)(queue, (len(data),), (len(data),), *arguments, buffer, *last)
    result = np.empty_like(data)
    cl.enqueue_copy(queue, result, buffer)
    return result


# PyOpenCL can neither make an array of 1D images nor read most kinds back.
def make_image(kind, sizes, layers, pixels, image_format=FLOATS):
    backing = cl.Buffer(context, COPIED, hostbuf=pixels) if kind == Kind.IMAGE1D_BUFFER else None
    shape = struct.pack(
        "I6N2IP", kind, *(*sizes, 0, 0)[:3], layers, 0, 0, 0, 0, backing.int_ptr if backing else 0
    )
    create = ctypes.CDLL("libOpenCL.so.1").clCreateImage
    create.restype = ctypes.c_void_p
    handle = create(
        ctypes.c_void_p(context.int_ptr),
        ctypes.c_uint64(0 if backing else COPIED),
        struct.pack("2I", image_format.channel_order, image_format.channel_data_type),
        shape,
        None if backing else pixels.tobytes(),
        None,
    )
    return cl.Image.from_int_ptr(handle, retain=False)


def read_back(image, region, like):
    result = np.empty_like(like)
    cl._cl._enqueue_read_image(queue, image, (0, 0, 0), region, result)
    return result


def taps(s, size, mode, normalized, linear):
    """The pixels along one axis that a coordinate reads, with their weights."""
    if mode == Mode.REPEAT:
        s -= math.floor(s)
    if mode == Mode.MIRRORED_REPEAT:
        s = abs(s - 2 * round(s / 2))
    u = s * size if normalized else s
    first = math.floor(u - 0.5 if linear else u)
    pairs = [(first, 1 - (u - 0.5 - first)), (first + 1, u - 0.5 - first)] if linear else [(first, 1)]
    if mode == Mode.REPEAT:
        return [(index % size, weight) for index, weight in pairs]
    return (
        pairs if mode == Mode.CLAMP else [(min(max(index, 0), size - 1), weight) for index, weight in pairs]
    )


def sampled(pixels, sizes, layers, at, *sampler):
    if layers:
        pixels = pixels[min(max(round(at[len(sizes)]), 0), layers - 1)]
    color = np.zeros(4)
    for corner in itertools.product(*(taps(at[axis], size, *sampler) for axis, size in enumerate(sizes))):
        indices, weights = zip(*corner, strict=True)
        if all(0 <= index < size for index, size in zip(indices, sizes, strict=True)):
            color += math.prod(weights) * pixels[indices[::-1]]
    return color


SAMPLERS = [
    (mode, normalized, linear, whole)
    for mode in (Mode.CLAMP, Mode.CLAMP_TO_EDGE, Mode.REPEAT, Mode.MIRRORED_REPEAT)
    for normalized, linear, whole in itertools.product((False, True), repeat=3)
    if (normalized or mode in (Mode.CLAMP, Mode.CLAMP_TO_EDGE)) and not (whole and (normalized or linear))
]
for name, kind, sizes, layers in [
    ("image1d", Kind.IMAGE1D, (5,), 0),
    ("image1d_buffer", Kind.IMAGE1D_BUFFER, (5,), 0),
    ("image1d_array", Kind.IMAGE1D_ARRAY, (5,), 3),
    ("image2d", Kind.IMAGE2D, (5, 4), 0),
    ("image2d_array", Kind.IMAGE2D_ARRAY, (5, 4), 3),
    ("image3d", Kind.IMAGE3D, (5, 4, 2), 0),
]:
    extent = (*sizes, layers) if layers else sizes
    pixels = random.random((*extent[::-1], 4), np.float32)
    image = make_image(kind, sizes, layers, pixels)
    target = make_image(kind, sizes, layers, np.zeros_like(pixels))
    everywhere = np.array([(*at, 0, 0, 0)[:4] for at in np.ndindex(extent)], np.int32)
    run(f"copy_{name}", image, target, data=everywhere)
    np.testing.assert_array_equal(
        read_back(target, (*extent, 1, 1)[:3], pixels), pixels + np.float32(5), name
    )

    for mode, normalized, linear, whole in SAMPLERS if name != "image1d_buffer" else ():
        at = (
            random.integers(-2, 7, (8, 4))
            if whole
            else random.integers(-24, 48 if normalized else 100, (8, 4)) / 16
        )
        sampler = cl.Sampler(
            context, normalized, mode, cl.filter_mode.LINEAR if linear else cl.filter_mode.NEAREST
        )
        result = run(f"sample_{name}", image, sampler, data=at.astype(np.float32), last=[np.int32(whole)])
        expected = [sampled(pixels, sizes, layers, c, mode, normalized, linear) for c in at.tolist()]
        np.testing.assert_allclose(
            result, expected, atol=1e-6, err_msg=f"{name} {mode, normalized, linear, whole}"
        )

CHANNELS = {Order.R: [0], Order.RG: [0, 1], Order.RGBA: [0, 1, 2, 3], Order.BGRA: [2, 1, 0, 3]}
STORAGE = {
    Type.UNORM_INT8: ("f", np.uint8),
    Type.UNORM_INT16: ("f", np.uint16),
    Type.SNORM_INT8: ("f", np.int8),
    Type.SNORM_INT16: ("f", np.int16),
    Type.HALF_FLOAT: ("f", np.float16),
    Type.FLOAT: ("f", np.float32),
    Type.SIGNED_INT8: ("i", np.int8),
    Type.SIGNED_INT16: ("i", np.int16),
    Type.SIGNED_INT32: ("i", np.int32),
    Type.UNSIGNED_INT8: ("ui", np.uint8),
    Type.UNSIGNED_INT16: ("ui", np.uint16),
    Type.UNSIGNED_INT32: ("ui", np.uint32),
}
formats = cl.get_supported_image_formats(context, cl.mem_flags.READ_WRITE, Kind.IMAGE2D)
assert len(formats) >= 37
for image_format in formats:
    channels = CHANNELS[image_format.channel_order]
    suffix, stored_type = STORAGE[image_format.channel_data_type]
    if suffix == "f":
        colors = random.uniform(-1.3, 1.3, (6, 4)).astype(np.float32)
    else:
        colors = random.integers(-(2**31), 2**31, (6, 4)) >> random.integers(0, 32, (6, 4))
        colors = colors.astype(np.int32 if suffix == "i" else np.uint32)
    stored = colors[:, channels]
    scale = 1
    if np.issubdtype(stored_type, np.integer):
        limits = np.iinfo(stored_type)
        scale = limits.max if suffix == "f" else 1
        stored = np.clip(
            np.rint(stored * np.float32(scale)) if suffix == "f" else stored, limits.min, limits.max
        )
    stored = np.ascontiguousarray(stored, stored_type)

    image = make_image(Kind.IMAGE2D, (6, 1), 0, np.zeros_like(stored), image_format)
    run(f"put_{suffix}", image, data=colors)
    np.testing.assert_array_equal(read_back(image, (6, 1, 1), stored), stored, str(image_format))

    # The seventh pixel is the border's.
    expected = np.zeros((7, 4), colors.dtype)
    expected[:, 3] = len(channels) < 4
    expected[:6, channels] = np.maximum(stored / np.float32(scale), -1) if scale > 1 else stored
    np.testing.assert_allclose(
        run(f"get_{suffix}", image, data=expected * 0), expected, 2e-7, err_msg=str(image_format)
    )
