"""The generated top level under Verilator, as one unit whose protocol launches all the units in it.

Addresses and reset lines come from uio.toml, registers from kernel.xml, and interrupts from the overlay, so
these must agree with the RTL. The simulator checks every AXI rule on the top level's ports.
"""

import random
import re
from xml.etree import ElementTree

from support import COPY, LIBRARY, RIG, Scratch, need, read_toml

BYTES = 6000
ONE_PORT = (', "S_AXI_HP1_FPD", "S_AXI_HP3_FPD", "S_AXI_HP2_FPD"', "")


class Bench(Scratch):
    def read_layout(self):
        self.layout = read_toml(self.out / "target/uio.toml")
        self.base = self.layout["identity"]["address"]
        self.tables = []
        self.cases = "format = 1\n"

    def register(self, unit, offset):
        table = self.layout["unit"][unit]
        if isinstance(offset, str):
            xml = ElementTree.parse(self.out / "kernels" / table["kernel"] / "kernel.xml")
            offset = int(xml.find(f".//arg[@name='{offset}']").get("offset"), 16)
        return table["address"] - self.base + offset

    def buffer(self, name, unit, argument, port, access, more=f"size = {BYTES}"):
        const = "const " if access == "read" else ""
        self.tables.append(
            f'[[arg]]\nname = "{name}"\ntype = "global {const}uchar*"\naccess = "{access}"\n'
            f'register = {self.register(unit, argument)}\nport = "m_axi_{port}"\n{more}'
        )

    def value(self, unit, argument, value, bits=64):
        offset = self.register(unit, argument)
        self.tables.append(
            f'[[register]]\nname = "r{offset}"\noffset = {offset}\nbits = {bits}\nvalue = {value}'
        )

    def case(self, name, arguments, expected):
        def values(table):
            for key, value in table.items():
                if isinstance(value, bytes):
                    (self.root / f"{name}.{key}.{id(table)}.bin").write_bytes(value)
                    value = f'"{name}.{key}.{id(table)}.bin"'
                yield f"{key} = {value}"

        self.cases += f'[[case]]\nname = "{name}"\nargs = {{ {", ".join(values(arguments))} }}\n'
        self.cases += f"expect = {{ {', '.join(values(expected))} }}\n"

    def identity_steps(self):
        digits = self.layout["identity"]["hash"]
        words = {0: 0x4C434246, 4: 1, 8: len(self.layout["unit"]), 0xC: 0, 0x20: 0, 0xFC: 0, 0xFFC: 0}
        words |= {0x10 + 4 * i: int(digits[8 * i : 8 * i + 8], 16) for i in range(4)}
        return [poll(offset, value) for offset, value in words.items()]

    def write_bench(self):
        """Its interrupt is high once every line is, and it asserts that each line is its unit's."""
        top = (self.out / "rtl/generated/fabricl_top.sv").read_text()
        ports = [
            port
            for port in re.search(r"fabricl_top \((.*?)\);", top, re.DOTALL)[1].split(",")
            if "irq" not in port
        ]
        overlay = (self.out / "overlay.dts").read_text()
        lines = re.findall(r"fabricl-(\w+)@[^}]*interrupts = <0 (\d+) 4>", overlay)
        checks = "".join(
            f"wire irq_{line};\nalways @(posedge ap_clk) assert (irq_{line} == top.unit_{unit}.interrupt);\n"
            for unit, line in lines
        )
        every = " && ".join(f"irq_{line}" for _, line in lines)
        self.write(
            "bench.sv",
            f"module bench ({','.join(ports)}, output wire interrupt);\n{checks}"
            f"assign interrupt = {every};\nfabricl_top top (.*);\nendmodule\n",
        )
        return top

    def verify(self, seeds, address_bits, narrow_ports=(), **steps):
        top = self.write_bench()
        self.assertIn(f"[{address_bits - 1}:0] m_axi_0_araddr", top)
        for port in re.findall(r"\] (m_axi_\d+)_araddr", top):
            bits = 32 if port in narrow_ports else address_bits
            self.tables.append(f'[[port]]\nname = "{port}"\naddress_bits = {bits}')
        if "ap_clk_2," in top:
            self.tables.append('[[clock]]\npin = "ap_clk_2"\nratio = 0.25')
        control = "".join(f"{key} = [{', '.join(items)}]\n" for key, items in steps.items())
        self.write(
            "kernel.toml",
            'format = 1\nkernel.name = "bench"\n'
            f'rtl = {{ sources = ["bench.sv"], file_lists = ["{self.out}/rtl.f"] }}\n'
            f'[control]\nprotocol = "custom"\ninterrupt = true\n{control}' + "\n".join(self.tables),
        )
        self.write("cases.toml", self.cases)
        output = self.fabricl("verify", "kernel.toml", "--seeds", str(seeds), "-j", "1")
        self.assertIn(f"{self.cases.count('[[case]]')} case", output)

    def run_rig(self, board, address_bits, seeds):
        # The first unit is the one to be reset, so no interrupt may be expected of it.
        self.package(RIG, board, "--poll", "dma_copy_1")
        self.read_layout()
        victim, copy, head, _, tail, lookup = range(6)
        for name, unit in (("victim", victim), ("copy", copy)):
            self.buffer(f"{name}_in", unit, "src", 0, "read")
            self.buffer(f"{name}_out", unit, "dst", 0, "read_write" if unit == victim else "write")
            self.value(unit, "bytes", BYTES)
        self.buffer("piped_in", head, "in", 0, "read")
        self.buffer("piped_out", tail, "out", 0, "write")
        for unit in (head, tail):
            xml = ElementTree.parse(self.out / "kernels" / self.layout["unit"][unit]["kernel"] / "kernel.xml")
            for argument in xml.findall(".//arg[@type='ulong']"):
                self.value(unit, argument.get("name"), BYTES)
        self.buffer("word", lookup, "out", 1, "write", "size = 4\nalign = 128")
        self.value(lookup, "index", 2, bits=32)
        self.tables.append('[[arg]]\nname = "cut"\ntype = "uint"')

        first, second, third = (random.Random(seed).randbytes(BYTES) for seed in range(3))
        given = {"victim_in": first, "copy_in": second, "piped_in": third}
        expected = {
            "victim_out": first,
            "copy_out": second,
            "piped_out": bytes(byte ^ 0x5A for byte in third),
        }
        expected["word"] = [35, 0, 0, 0]
        self.case("all_at_once", given | {"cut": 0}, expected)
        # The output starts as a copy of the input, so only a write of wrong data can change it.
        cut = {"victim_out": first, "cut": 1}
        self.case("one_is_reset_in_the_middle_of_its_bursts", given | cut, expected)

        waking = (copy, head, tail)
        line = 0x100 + 4 * self.layout["unit"][victim]["reset"]
        self.verify(
            seeds,
            address_bits,
            narrow_ports=["m_axi_1"],
            init=self.identity_steps()
            + [write(self.register(unit, at), 1) for unit in waking for at in (4, 8)],
            start=[write(self.register(unit, 0), 1) for unit in (lookup, *waking, victim)]
            + ["{ delay = 500 }", write(line, '"cut"'), poll(line, '"cut"')]
            # This access comes during the reset, and must wait. The unit is then idle, and not done.
            + [poll(self.register(victim, 0), '"cut ? 4 : 14"'), poll(line, 0)],
            done=[poll(self.register(unit, 0), 4, mask=4) for unit in (lookup, *waking)],
            finish=[write(self.register(unit, 0xC), 1) for unit in waking],
        )


def write(offset, value):
    return f"{{ write = {offset}, value = {value} }}"


def poll(offset, value, mask=0xFFFFFFFF):
    return f"{{ poll = {offset}, mask = {mask}, value = {value} }}"


class Rig(Bench):
    def test_six_units_share_a_memory_port_under_stalls_and_survive_the_reset_of_one(self):
        self.run_rig(self.own_board("kv260", ONE_PORT), 40, seeds=8)

        # The same model: windows 6 and 7 are empty, and must answer all the same.
        self.edit(self.root / "kernel.toml", "init = [", f"init = [{write(0x7_0000, 0)}, ")
        self.assertIn("DECERR", self.fabricl("verify", "kernel.toml", "--seeds", "1", status=1))

    def test_generated_modules_pass_lint(self):
        self.package(self.device((COPY, "count = 5"), (COPY, "parameters.DATA_WIDTH = 64")), "pynq-z2")
        self.call(
            "verilator", "--lint-only", "-Wall", "--top-module", "fabricl_top", "-f", "rtl.f", cwd=self.out
        )


class Sweep(Bench):
    def test_the_rig_passes_many_seeds_with_the_addresses_of_a_zynq_7000(self):
        self.run_rig(
            self.own_board("pynq-z2", (', "S_AXI_HP2", "S_AXI_HP1", "S_AXI_HP3"', "")), 32, seeds=300
        )

    def test_copy_units_of_three_widths_on_four_ports_and_both_interrupt_pins(self):
        widths = [256] + [128] * 6 + [32] * 2
        units = [(COPY, f"parameters.DATA_WIDTH = {bits}") for bits in widths]
        self.package(self.device(*units), "kv260")
        self.read_layout()
        top = (self.out / "rtl/generated/fabricl_top.sv").read_text()
        given, expected = {}, {}
        for unit in range(len(widths)):
            port = re.search(rf"u_m_axi_(\d) \([^;]*\bu{unit}_m_axi_gmem_awvalid", top)[1]
            self.buffer(f"in{unit}", unit, "src", port, "read")
            self.buffer(f"out{unit}", unit, "dst", port, "write")
            self.value(unit, "bytes", BYTES)
            given[f"in{unit}"] = expected[f"out{unit}"] = random.Random(unit).randbytes(BYTES)
        self.case("all_at_once", given, expected)
        # The two narrow units keep their port busy: a word each way in every clock, after the set-up.
        self.cases += f"max_cycles = {2 * BYTES // 4 + 600}\n"
        every = range(len(widths))
        self.verify(
            30,
            40,
            init=self.identity_steps()
            + [write(self.register(unit, at), 1) for unit in every for at in (4, 8)],
            start=[write(self.register(unit, 0), 1) for unit in every],
            done=[poll(self.register(unit, 0), 4, mask=4) for unit in every],
            finish=[write(self.register(unit, 0xC), 1) for unit in every],
        )

    def test_the_whole_library_passes_lint(self):
        self.package(LIBRARY / "device.toml", "kv260")
        self.call(
            "verilator", "--lint-only", "-Wall", "--top-module", "fabricl_top", "-f", "rtl.f", cwd=self.out
        )

    def test_a_design_synthesizes_with_no_latch_and_no_undriven_wire(self):
        need("yosys")
        self.package(self.device((COPY, "count = 2")), self.own_board("kv260", ONE_PORT))
        lines = (self.out / "rtl.f").read_text().splitlines()[1:]
        script = f"read_verilog -sv -defer {' '.join(lines)}; synth_xilinx -noiopad -top fabricl_top"
        self.call("yosys", "-q", "-p", script + "; check -assert; select -assert-none t:LD*", cwd=self.out)
