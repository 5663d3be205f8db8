fabricl_layer(hal
  SOURCES blocking.cpp device.cpp dispatcher.cpp merge.cpp transfer.cpp
  USES fabricl_manifest)
