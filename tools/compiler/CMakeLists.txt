# fabricl-cc and its files, in lib/fabricl/compiler. The target fabricl_compiler builds them all, and exists only
# if the toolchain is found. Objects hold bitcode, so the version of LLVM is part of the binary's format.
set(FABRICL_LLVM_ROOT /usr/lib/llvm-14 CACHE PATH "The installation of Clang, LLD and LLVM 14")
set(FABRICL_LLVM_BIN "${FABRICL_LLVM_ROOT}/bin")
set(FABRICL_COMPILER_DIR "${FABRICL_DEVICES_DIR}/compiler")
if(CMAKE_CROSSCOMPILING)
  message(STATUS "A cross build has no OpenCL C compiler, and loads binaries")
  return()
endif()

file(GLOB clang_includes "${FABRICL_LLVM_ROOT}/lib/clang/*/include")
file(GLOB libgcc_folders /usr/lib/gcc/riscv64-unknown-elf/*/rv32im/ilp32)
find_program(FABRICL_CLANG clang PATHS "${FABRICL_LLVM_BIN}" NO_DEFAULT_PATH)
find_program(FABRICL_LLD ld.lld PATHS "${FABRICL_LLVM_BIN}" NO_DEFAULT_PATH)
find_program(FABRICL_LLVM_AR llvm-ar PATHS "${FABRICL_LLVM_BIN}" NO_DEFAULT_PATH)
find_library(FABRICL_LLVM_LIBRARY LLVM-14 PATHS "${FABRICL_LLVM_ROOT}/lib" NO_DEFAULT_PATH)
find_path(FABRICL_LLVM_INCLUDE llvm-c/Core.h PATHS "${FABRICL_LLVM_ROOT}/include" NO_DEFAULT_PATH)
find_path(FABRICL_CLANG_INCLUDE opencl-c-base.h PATHS ${clang_includes} NO_DEFAULT_PATH)
find_file(FABRICL_LIBCLC nvptx--.bc PATHS /usr/lib/clc NO_DEFAULT_PATH)
find_file(FABRICL_LIBGCC libgcc.a PATHS ${libgcc_folders} NO_DEFAULT_PATH)
foreach(part CLANG LLD LLVM_AR LLVM_LIBRARY LLVM_INCLUDE CLANG_INCLUDE LIBCLC LIBGCC)
  if(NOT FABRICL_${part})
    fabricl_leave_out("FABRICL_${part} is not found, so there is no OpenCL C compiler. It needs clang-14, lld-14, \
llvm-14-dev, libclc-14 and gcc-riscv64-unknown-elf.")
    return()
  endif()
endforeach()

add_library(fabricl_elf STATIC elf.cpp)
set_target_properties(fabricl_elf PROPERTIES CXX_STANDARD 17)
target_include_directories(fabricl_elf SYSTEM PRIVATE "${FABRICL_LLVM_INCLUDE}")
target_compile_options(fabricl_elf PRIVATE $<$<CONFIG:Release>:-Og>)
target_link_libraries(fabricl_elf PRIVATE "${FABRICL_LLVM_LIBRARY}")

fabricl_layer(cc
  SOURCES back_end.cpp executable.cpp front_end.cpp ir.cpp kernels.cpp lowering.cpp options.cpp stacks.cpp
          steps.cpp supervisor.cpp
  USES fabricl_binary fabricl_builder fabricl_elf "${FABRICL_LLVM_LIBRARY}")
target_include_directories(fabricl_cc SYSTEM PUBLIC "${FABRICL_LLVM_INCLUDE}")
target_compile_definitions(fabricl_cc PRIVATE FABRICL_SANITIZED=$<BOOL:$<1:${FABRICL_SANITIZE}>>)
# Its time goes into LLVM, and LLVM's C++ headers are slow to optimise.
target_compile_options(fabricl_cc PUBLIC $<$<CONFIG:Release>:-Og>)
# Under a sanitizer those headers would guard memory that the library itself does not.
set_source_files_properties(executable.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_executable(fabricl_prepare_builtins prepare_builtins.cpp)
add_executable(fabricl_compiler main.cpp)
target_link_libraries(fabricl_prepare_builtins PRIVATE fabricl_cc)
target_link_libraries(fabricl_compiler PRIVATE fabricl_cc)
set_target_properties(fabricl_prepare_builtins PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(fabricl_compiler PROPERTIES
  OUTPUT_NAME fabricl-cc RUNTIME_OUTPUT_DIRECTORY "${FABRICL_COMPILER_DIR}")

# The runtime reports a compiler only where these links lead somewhere.
file(MAKE_DIRECTORY "${FABRICL_COMPILER_DIR}")
file(CREATE_LINK "${FABRICL_CLANG}" "${FABRICL_COMPILER_DIR}/clang" SYMBOLIC)
file(CREATE_LINK "${FABRICL_LLD}" "${FABRICL_COMPILER_DIR}/ld.lld" SYMBOLIC)
configure_file("${FABRICL_CLANG_INCLUDE}/opencl-c-base.h" "${FABRICL_COMPILER_DIR}/opencl-c-base.h" COPYONLY)

configure_file(NOTICE "${FABRICL_COMPILER_DIR}/NOTICE" COPYONLY)

add_subdirectory("${PROJECT_SOURCE_DIR}/firmware" "${PROJECT_BINARY_DIR}/firmware")
add_dependencies(fabricl_compiler fabricl_firmware)
