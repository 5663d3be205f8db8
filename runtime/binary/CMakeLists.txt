fabricl_layer(binary
  SOURCES compiler.cpp launch.cpp print.cpp program.cpp
  USES fabricl_hal)
