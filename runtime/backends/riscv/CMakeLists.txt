fabricl_layer(backend_riscv
  SOURCES address_map.cpp code.cpp processors.cpp run.cpp trap.cpp
  USES fabricl_binary fabricl_hal
  PRIVATE fabricl_xclbin)
