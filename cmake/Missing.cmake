# While the tree is not whole: stands in for each dg_ symbol that nothing defines yet.
set(objects $<TARGET_OBJECTS:devgauge_core>)
add_custom_command(OUTPUT ${generated}/missing.c
  COMMAND sh ${PROJECT_SOURCE_DIR}/cmake/missing.sh ${generated}/missing.c ${objects}
  DEPENDS devgauge_core ${objects} ${command_sources} COMMAND_EXPAND_LISTS VERBATIM)
add_library(devgauge_missing OBJECT ${generated}/missing.c)
target_compile_options(devgauge_missing PRIVATE -w)
foreach(target devgauge_library devgauge_command unit_tests bench_rules fuzz_registry)
  if(TARGET ${target})
    target_link_libraries(${target} PRIVATE devgauge_missing)
  endif()
endforeach()
