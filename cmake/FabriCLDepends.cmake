# Run by cpack: finds the libraries that the package needs. CPack's own search would also make every user
# install those of the optional parts, such as XRT.

set(build "${CPACK_FABRICL_BINARY_DIR}")
file(GLOB modules "${build}/lib/fabricl/backends/remote.so" "${build}/lib/fabricl/sim/modules/*/module.so")
file(WRITE "${build}/package/debian/control" "")
execute_process(
  COMMAND dpkg-shlibdeps -O "${build}/bin/fabricl" "${build}/lib/libfabricl.so" ${modules}
  WORKING_DIRECTORY "${build}/package"
  OUTPUT_VARIABLE found ERROR_VARIABLE complaint RESULT_VARIABLE status OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "dpkg-shlibdeps, of the package dpkg-dev, failed: ${status}\n${complaint}")
endif()
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
