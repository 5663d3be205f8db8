"""The Debian package, its man page and its completion."""

import re

from installation import BUILD, SOURCE, Installation


class Package(Installation):
    def test_the_package_registers_the_icd_and_works_wherever_it_is_unpacked(self):
        self.call(
            "cpack", "--config", BUILD / "CPackConfig.cmake", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd"
        )
        (package,) = self.root.glob("fabricl_*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends")
        self.assertIn("ocl-icd-libopencl1", depends)
        self.assertNotIn("xrt", depends)

        tree = self.root / "unpacked here"
        self.call("dpkg-deb", "--extract", package, tree)
        self.assertEqual(sorted(path.name for path in tree.iterdir()), ["etc", "usr"])
        self.assertEqual((tree / "etc/OpenCL/vendors/fabricl.icd").read_text(), "/usr/lib/libfabricl.so\n")
        for name in (
            "include/CL/cl_ext_fabricl.h",
            "lib/cmake/FabriCL/FabriCLConfig.cmake",
            "share/bash-completion/completions/fabricl",
            "share/fabricl/rtl/shell/fcl_shell.sv",
            "share/man/man1/fabricl.1",
        ):
            self.assertGreater((tree / "usr" / name).stat().st_size, 100, name)
        links = [path.resolve() for path in tree.rglob("*") if path.is_symlink()]
        self.assertEqual(
            [link for link in links if not (link.is_relative_to("/usr") or tree in link.parents)], []
        )
        descriptions = [path for path in tree.rglob("*") if path.suffix in (".toml", ".cmake")]
        self.assertEqual([path for path in descriptions if f"{SOURCE}/" in path.read_text()], [])
        self.assert_works(tree / "usr")

    def test_the_man_page_has_every_command_and_option_and_roff_takes_it_silently(self):
        page = BUILD / "share/man/man1/fabricl.1"
        self.assertEqual(self.call("groff", "-man", "-ww", "-z", page), "")
        text = self.call("groff", "-man", "-Tascii", "-P-cbou", page)
        tool = BUILD / "bin/fabricl"
        commands = re.findall(r"^  (\w+)  ", self.call(tool, "--help").split("Subcommands:")[1], re.MULTILINE)
        self.assertIn("verify", commands)
        for command in commands:
            section = text.split(f"\n   fabricl {command}")[1].split("\n   fabricl ")[0]
            for option in re.findall(
                r"^  (?:-\w,)?(--[\w-]+)", self.call(tool, command, "--help"), re.MULTILINE
            ):
                self.assertIn(option, section + "--help", command)
        self.assertIn("FABRICL_TOKEN_FILE", text)

    def test_bash_completes_commands_and_their_options(self):
        script = BUILD / "share/bash-completion/completions/fabricl"

        def complete(*words):
            program = (
                'source "$0"; COMP_WORDS=(fabricl "$@"); COMP_CWORD=$#; _fabricl fabricl "${!#}"; '
                'echo "${COMPREPLY[@]}"'
            )
            return self.call("bash", "-uc", program, script, *words).split()

        self.assertEqual(complete("ve"), ["verify"])
        self.assertEqual(complete("verify", "--ju"), ["--junit"])
        self.assertEqual(complete("list", "--ju"), [])
        self.assertEqual(complete("exec", "--stall", "3", "--se"), ["--seed"])
        self.assertEqual(complete("exec", "--", "program", "--se"), [])
