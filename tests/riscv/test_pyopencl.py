"""Stock PyOpenCL generates its own kernels for the device, and NumPy checks their results."""

import os
import unittest

import numpy as np
from support import BUILD

os.environ.update(OCL_ICD_VENDORS=str(BUILD / "vendors"), FABRICL_DEVICES="riscv")

import pyopencl as cl  # noqa: E402
from pyopencl import array, clmath  # noqa: E402
from pyopencl.elementwise import ElementwiseKernel  # noqa: E402
from pyopencl.reduction import ReductionKernel  # noqa: E402


class PyOpenCl(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.context = cl.Context(dev_type=cl.device_type.ACCELERATOR)
        cls.queue = cl.CommandQueue(cls.context)
        random = np.random.default_rng(1)
        cls.x, cls.y = random.uniform(0.5, 2, (2, 100)).astype(np.float32)
        cls.whole = random.integers(-(2**40), 2**40, 300)

    def on_device(self, values):
        return array.to_device(self.queue, values)

    def test_arrays_do_arithmetic(self):
        x, y = self.on_device(self.x), self.on_device(self.y)
        np.testing.assert_array_equal(((x + y) / y).get(), (self.x + self.y) / self.y)
        np.testing.assert_allclose(clmath.exp(x[32:40]).get(), np.exp(self.x[32:40]), rtol=1e-6)

    def test_an_element_wise_kernel_takes_scalars_and_64_bit_integers(self):
        mix = ElementwiseKernel(self.context, "long* out, const long* in, int by", "out[i] = in[i] * by + i")
        values = self.on_device(self.whole)
        out = array.empty_like(values)
        mix(out, values, -7)
        np.testing.assert_array_equal(out.get(), self.whole * -7 + np.arange(300))

    def test_reductions_give_a_sum_and_a_dot_product(self):
        self.assertEqual(array.sum(self.on_device(self.whole)).get(), self.whole.sum())
        dot = ReductionKernel(
            self.context, np.float32, "0", "a + b", "x[i] * y[i]", "const float* x, const float* y"
        )
        result = dot(self.on_device(self.x), self.on_device(self.y)).get()
        np.testing.assert_allclose(result, np.dot(self.x, self.y), rtol=1e-5)
