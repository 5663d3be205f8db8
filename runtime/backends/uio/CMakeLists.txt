fabricl_layer(backend_uio
  SOURCES fabric.cpp interrupt.cpp layout.cpp loader.cpp nodes.cpp pool.cpp system.cpp uio_device.cpp uio_unit.cpp
  USES fabricl_driver
  PRIVATE fabricl_backend_riscv)
# It runs once for each open, or waits for the kernel, and the library must stay small.
target_compile_options(fabricl_backend_uio PRIVATE $<$<CONFIG:Release>:-Os>)
