"""Prints what the language costs on the riscv device: clocks of one unit, and the CPU time of a build.

Usage: OCL_ICD_VENDORS=$PWD/build/vendors FABRICL_DEVICES=riscv /usr/bin/python3 tests/compiler/costs.py
"""

import os
import resource
import tempfile

import numpy as np
import pyopencl as cl

ITEMS = 128
# libgcc's own routines, which the firmware's short cuts stand in front of.
PRELUDE = "float __fabricl_libgcc_add(float, float), __fabricl_libgcc_mul(float, float);"
EXPRESSIONS = ["x", "x + y", "__fabricl_libgcc_add(x, y)", "x * y", "__fabricl_libgcc_mul(x, y)", "x / y"]
EXPRESSIONS += ["fma(x, y, x)", "sqrt(fabs(x))", "exp(x)", "log(fabs(x))", "sin(x)", "pow(fabs(x), y)"]
EXPRESSIONS += [
    "(barrier(CLK_LOCAL_MEM_FENCE), x)",
    "(barrier(CLK_LOCAL_MEM_FENCE), barrier(CLK_LOCAL_MEM_FENCE), x)",
]
KERNEL = """kernel void k{}(global float2* data) {{
  const float x = data[get_local_id(0)].x, y = data[get_local_id(0)].y;
  volatile float result = {}; }}"""

context = cl.Context(cl.get_platforms()[0].get_devices())
device = context.devices[0]
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
values = np.random.default_rng(1).uniform(-4, 4, 2 * ITEMS).astype(np.float32)
data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)


def build(source):
    return cl.Program(context, source).build(cache_dir=False)


def clocks(kernel, groups):
    event = kernel(queue, (ITEMS * groups * device.max_compute_units,), (ITEMS,), data)
    event.wait()
    return (event.profile.end - event.profile.start) * device.max_clock_frequency / 1000


def build_seconds(source):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    build(source)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


with tempfile.TemporaryDirectory() as cache:
    os.environ["XDG_CACHE_HOME"] = cache
    program = build(PRELUDE + "".join(KERNEL.format(*pair) for pair in enumerate(EXPRESSIONS)))
    # A second group on each unit finds the caches warm, and pays for no launch.
    for index, expression in enumerate(EXPRESSIONS):
        kernel = cl.Kernel(program, f"k{index}")
        print(
            f"{(clocks(kernel, 2) - clocks(kernel, 1)) / ITEMS:7.0f} clocks for each work-item: {expression}"
        )
    for expression in ("x + y", "sin(x) + pow(x, y)"):
        source = KERNEL.format(0, expression)
        print(f"{build_seconds(source):.2f} s to build, {build_seconds(source):.2f} s cached: {expression}")
