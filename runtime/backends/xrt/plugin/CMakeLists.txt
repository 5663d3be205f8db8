# XRT looks for its driver in $XILINX_XRT/lib.
add_library(fabricl_xrt_plugin MODULE fabric.cpp memory.cpp plugin.cpp unit.cpp)
target_link_libraries(fabricl_xrt_plugin PRIVATE fabricl_backend_sim fabricl_driver fabricl_xrt_design fabricl_xrt)
target_link_options(fabricl_xrt_plugin PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(fabricl_xrt_plugin PROPERTIES
  OUTPUT_NAME xrt_core SUFFIX .so.2 LIBRARY_OUTPUT_DIRECTORY "${FABRICL_DEVICES_DIR}/xrt/lib")
