# The headers that users include.
add_library(fabricl_headers INTERFACE)
target_include_directories(fabricl_headers INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")

add_subdirectory(support)
add_subdirectory(manifest)
add_subdirectory(hal)
add_subdirectory(wire)
add_subdirectory(binary)
add_subdirectory(xclbin)
add_subdirectory(driver)
add_subdirectory(backends)

# The runtime implements OpenCL, so it takes Khronos's headers without the loader.
add_library(fabricl_opencl_headers INTERFACE)
target_include_directories(fabricl_opencl_headers SYSTEM INTERFACE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(fabricl_opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=300)
foreach(version 1_0 1_1 1_2 2_0 2_2)
  target_compile_definitions(fabricl_opencl_headers INTERFACE CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()

add_subdirectory(core)
add_subdirectory(api)
