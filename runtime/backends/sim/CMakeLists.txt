add_subdirectory("${PROJECT_SOURCE_DIR}/hw/sim/harness" harness)

fabricl_layer(backend_sim
  SOURCES cached_buffer.cpp clock_group.cpp sim_device.cpp sim_unit.cpp wave_file.cpp
  USES fabricl_hal
  PRIVATE fabricl_backend_riscv fabricl_harness)
