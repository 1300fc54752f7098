# How every C file is compiled.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra)
# None of these changes a value: the first keeps results the same on processors with fused
# multiply-add, and the others let loops with comparisons and square roots vectorise.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)

if(DEVGAUGE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
else()
  set_source_files_properties(base/array.c base/hash.c base/numbers.c
                              PROPERTIES COMPILE_OPTIONS -O3)
endif()

if(DEVGAUGE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_compile_definitions(__SANITIZE_ADDRESS__) # as gcc does; it puts guards in arenas
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_C_COMPILER_LAUNCHER)
  # With relative paths, checkouts share what they compile.
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                ${CCACHE})
endif()
