find_package(PkgConfig REQUIRED)
pkg_check_modules(check REQUIRED IMPORTED_TARGET check)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.c)
add_executable(unit_tests support/main.c ${unit_sources})
set_target_properties(unit_tests PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(unit_tests PRIVATE devgauge_core PkgConfig::check)
target_compile_definitions(unit_tests PRIVATE DG_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
file(CREATE_LINK ${package}/bin/unit_tests ${PROJECT_BINARY_DIR}/bin/unit_tests SYMBOLIC)

add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES LABELS unit)

set(DEVGAUGE_PYTHON ${PROJECT_BINARY_DIR}/bin/devgauge-python)
set(DEVGAUGE_CTEST_ARGS "" CACHE STRING "Options for each `devgauge run` under ctest")
separate_arguments(options UNIX_COMMAND "${DEVGAUGE_CTEST_ARGS}")
include(${package}/share/cmake/AddTests.cmake)
devgauge_add_tests(devgauge SUITES core modules dynamo distributed ARGS ${options})

# Built on request: bench/NAME.c is the target bench_NAME, ci/NAME.c is ci_NAME, and tests/fuzz/NAME.c
# is fuzz_NAME, which needs clang and DEVGAUGE_FUZZ.
file(GLOB programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/*.c ${PROJECT_SOURCE_DIR}/ci/*.c fuzz/*.c)
foreach(source IN LISTS programs)
  string(REGEX REPLACE ".*/([^/]+)/([^/]+)\\.c$" "\\1_\\2" name ${source})
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE devgauge_core)
  if(name MATCHES "^fuzz_")
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
