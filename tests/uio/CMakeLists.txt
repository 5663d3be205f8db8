# These need no privilege and no kernel driver. qemu/ has the test under a real kernel.
fabricl_test(uio_test
  SOURCES cache_test.cpp commands_test.cpp mock_board.cpp open_test.cpp unit_test.cpp
  USES fabricl_backend_uio fabricl_common fabricl_hal_kit fabricl_test_support
  DEPENDS fabricl fabricl_icd fabricl_sim_device)
target_include_directories(uio_test PRIVATE ../unit)
target_compile_definitions(uio_test PRIVATE "FABRICL_COMMAND=\"$<TARGET_FILE:fabricl>\"")

# For scripts/qemu-test.
add_executable(qemu_probe qemu/probe.cpp)
target_link_libraries(qemu_probe PRIVATE fabricl_hal_kit)
add_executable(qemu_fabric qemu/fabric.cpp)
target_link_libraries(qemu_fabric PRIVATE fabricl_backend_uio fabricl_harness)
set_target_properties(qemu_probe qemu_fabric PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
