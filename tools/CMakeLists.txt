# The fabricl command. A subcommand is one file here, and one row of the table in main.cpp.
add_subdirectory(common)
add_subdirectory(data)
add_subdirectory(cases)
add_subdirectory(client)
add_subdirectory(journal)
add_subdirectory(verification)
add_subdirectory(builder)
add_subdirectory(compiler)
add_subdirectory(importer)
add_subdirectory(packager)

add_executable(fabricl
  bench.cpp build.cpp exec.cpp import.cpp list.cpp main.cpp new.cpp package.cpp run.cpp verify.cpp)
target_sources(fabricl PRIVATE completion.cpp manual.cpp)
target_compile_definitions(fabricl PRIVATE FABRICL_VERSION="${PROJECT_VERSION}")
target_link_libraries(fabricl PRIVATE
  fabricl_builder fabricl_cases fabricl_client fabricl_common fabricl_importer fabricl_journal fabricl_packager fabricl_verification)
