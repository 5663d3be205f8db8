"""A project takes the last commit through FetchContent. It builds all of FabriCL, and so is slow."""

import os
import shutil

from installation import RECORDING, SOURCE, Installation

LISTS = """\
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(FabriCL GIT_REPOSITORY "{url}" GIT_TAG {commit})
FetchContent_MakeAvailable(FabriCL)
find_package(OpenCL REQUIRED)

set(examples "${{fabricl_SOURCE_DIR}}/examples")
add_executable(filter "${{examples}}/lowpass/lowpass.cpp" "${{examples}}/lowpass/wav.cpp")
target_compile_features(filter PRIVATE cxx_std_20)
target_include_directories(filter PRIVATE "${{examples}}")
target_link_libraries(filter PRIVATE OpenCL::OpenCL)
add_test(NAME demo
         COMMAND FabriCL::fabricl exec --devices sim,model -- $<TARGET_FILE:filter> {recording} out.wav)

if(EXISTS "${{PROJECT_SOURCE_DIR}}/scale")
  fabricl_add_kernel(scale MANIFEST scale/device.toml SEEDS 2)
endif()
"""


class FetchContent(Installation):
    def test_it_runs_the_demo_and_a_new_kernel_and_its_installation_outlives_every_source(self):
        origin = self.root / "origin"
        self.call("git", "clone", "--quiet", SOURCE, origin)
        commit = self.call("git", "-C", origin, "rev-parse", "HEAD").strip()
        project = self.root / "project"
        project.mkdir()
        lists = LISTS.format(url=origin.as_uri(), commit=commit, recording=RECORDING)
        (project / "CMakeLists.txt").write_text(lists)
        build = project / "build"

        def configure_and_build(*options):
            self.call("cmake", "-S", project, "-B", build, "-G", "Ninja", *options)
            self.call("cmake", "--build", build, "--parallel", str(os.cpu_count()))

        configure_and_build()
        self.call("cmake", "--install", build, "--prefix", "unasked")
        self.assertFalse((self.root / "unasked").exists())
        self.call(build / "_deps/fabricl-build/bin/fabricl", "new", project / "scale")
        configure_and_build("-DFABRICL_INSTALL=ON", "-DFABRICL_EXAMPLES=ON")
        self.assertIn("0 tests failed out of 2", self.call("ctest", "--test-dir", build))

        self.call("cmake", "--install", build, "--prefix", self.root / "first")
        shutil.rmtree(project)
        shutil.rmtree(origin)
        self.assert_works((self.root / "first").rename(self.root / "moved"))
