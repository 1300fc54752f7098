cmake_minimum_required(VERSION 3.21...3.31)

file(STRINGS VERSION version LIMIT_COUNT 1)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
project(devgauge VERSION ${version} LANGUAGES C)

option(DEVGAUGE_TESTS "Build devgauge's own tests, which need Check" ON)
option(DEVGAUGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DEVGAUGE_FUZZ "Instrument for libFuzzer; use with clang and DEVGAUGE_SANITIZE" OFF)

include(cmake/Compiler.cmake)
include(cmake/Assets.cmake)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
include(cmake/Libraries.cmake)

# The build tree holds the Python package as it is installed, with the binaries inside it.
set(package ${PROJECT_BINARY_DIR}/python/devgauge)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${package}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${package}/lib)

set(generated ${PROJECT_BINARY_DIR}/generated)
add_compile_definitions(DG_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
     base/*.c model/*.c registry/*.c decorators/*.c opinfo/*.c reports/*.c harness/*.c tools/*.c
     suites/core/*.c)
add_library(devgauge_core OBJECT ${core_sources})
target_include_directories(devgauge_core PUBLIC . include ${generated})
target_link_libraries(devgauge_core PUBLIC yaml::yaml jansson::jansson Threads::Threads m
                                           ${CMAKE_DL_LIBS})

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     reports/*.html reports/*.css reports/*.js reports/*.svg tools/*.py.in opinfo/*.tsv opinfo/levels/*.txt)
embed_assets(devgauge_core ${generated} ${assets})

add_library(devgauge_library SHARED)
set_target_properties(devgauge_library PROPERTIES OUTPUT_NAME devgauge)
target_link_libraries(devgauge_library PRIVATE devgauge_core)
if(NOT DEVGAUGE_SANITIZE) # clang leaves its sanitizers' symbols to the program
  target_link_options(devgauge_library PRIVATE LINKER:--no-undefined)
endif()

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(devgauge_command ${command_sources})
# Users' libraries of tests, which the command loads, call the public API in it.
set_target_properties(devgauge_command PROPERTIES OUTPUT_NAME devgauge ENABLE_EXPORTS ON)
target_link_libraries(devgauge_command PRIVATE devgauge_core)

include(cmake/Package.cmake)

if(DEVGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
