fabricl_layer(client
  SOURCES client.cpp
  USES fabricl_data
  PRIVATE fabricl_common fabricl_headers fabricl_wire OpenCL::OpenCL)
