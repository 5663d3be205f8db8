fabricl_layer(doctor
  SOURCES host.cpp report.cpp uio.cpp
  USES fabricl_backends
  PRIVATE fabricl_backend_uio fabricl_binary fabricl_common)
