"""The examples in OpenCL C. Each checks itself against the host, and PoCL is a second opinion."""

import os
from pathlib import Path

from support import BUILD, CommandTest

POCL = Path("/etc/OpenCL/vendors/pocl.icd")


class Examples(CommandTest):
    def test_the_same_binaries_print_the_same_on_pocl(self):
        if not POCL.exists() and os.environ.get("CI") != "true":
            self.skipTest("PoCL is missing: install pocl-opencl-icd")
        for name in ("vector_add", "reduction", "matrix_product", "image_filter"):
            with self.subTest(name):
                ours = self.fabricl("exec", "--devices", "sim,riscv", "--", BUILD / "bin" / name)
                theirs = self.program(BUILD / "bin" / name, OCL_ICD_VENDORS=str(POCL))
                self.assertIn("Device: FabriCL RISC-V", ours.stderr)
                self.assertNotIn("FabriCL", theirs.stderr)
                self.assertIn("the host", ours.stdout.lower())
                self.assertEqual(ours.stdout, theirs.stdout)

    def test_the_peak_search_finds_each_tone_in_the_ffts_buffer(self):
        result = self.fabricl("exec", "--devices", "sim,riscv", "--", BUILD / "bin/peak_search")
        rows = [[int(word) for word in line.split()] for line in result.stdout.splitlines()[1:]]
        self.assertEqual([row[2] for row in rows], [12, 200, 47, 131, 5, 88, 254, 64])
        # The tone has an amplitude of 4000, and the noise in a bin a deviation of 8000 / sqrt(3 * 256).
        for row in rows:
            self.assertAlmostEqual(row[3], 4000, delta=4 * 289)

    def test_without_a_compiler_they_say_what_to_run(self):
        for name in ("vector_add", "reduction"):
            result = self.fabricl("exec", "--devices", "sim", "--", BUILD / "bin" / name, status=1)
            self.assertIn("riscv", result.stderr)
