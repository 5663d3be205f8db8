cmake_minimum_required(VERSION 3.25)
project(FabriCL VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An OpenCL runtime for FPGA and DSP hardware")

option(FABRICL_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(FABRICL_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(FABRICL_INSTALL "Let `cmake --install` install FabriCL" ${PROJECT_IS_TOP_LEVEL})
option(FABRICL_WERROR "Treat compiler warnings as errors" OFF)
set(FABRICL_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/Project.cmake)
if(NOT FABRICL_INSTALL)
  # It comes before every other rule of this folder and those below it.
  install(CODE "return()" ALL_COMPONENTS)
endif()

add_subdirectory(runtime)
fabricl_model_device(fabricl_model_library builtin-kernels/device.toml "${FABRICL_DEVICES_DIR}/model")
add_subdirectory(tools)
if(FABRICL_EXAMPLES OR FABRICL_TESTS)
  add_subdirectory(examples)
endif()
include(cmake/FabriCLFunctions.cmake)
include(cmake/FabriCLInstall.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/FabriCLPackage.cmake)
endif()
fabricl_add_device(fabricl_sim_device MANIFESTS builtin-kernels/device.toml OUTPUT "${FABRICL_DEVICES_DIR}/sim")
fabricl_add_device(fabricl_riscv_device MANIFESTS runtime/backends/riscv/device.toml OUTPUT "${FABRICL_DEVICES_DIR}/riscv")

if(FABRICL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
