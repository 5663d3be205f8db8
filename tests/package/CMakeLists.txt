# `fabricl package`, with mocks in place of the vendor's tools.

find_program(FABRICL_PYTHON python3 REQUIRED)

foreach(suite IN ITEMS refusals folder system vendor_tools round_trip.Small round_trip.Library top_level.Rig
                       top_level.Sweep)
  add_test(NAME package.${suite} COMMAND "${FABRICL_PYTHON}" -B -m unittest test_${suite}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(package.${suite} PROPERTIES ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
set_tests_properties(package.round_trip.Library package.top_level.Sweep PROPERTIES LABELS slow)
