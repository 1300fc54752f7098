# The two libraries that devgauge links, as the targets yaml::yaml and jansson::jansson.

function(require_library name packages)
  find_path(${name}_INCLUDE_DIR ${name}.h)
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "Building devgauge needs lib${name} and its header. Install ${packages}.")
  endif()
  add_library(${name}::${name} UNKNOWN IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES
                        IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

require_library(yaml "libyaml-dev (apt), libyaml-devel (dnf) or yaml (conda)")
require_library(jansson "libjansson-dev (apt), jansson-devel (dnf) or jansson (conda)")

# Installs a copy beside libdevgauge, under the name that the loader asks for, with its notice.
function(bundle_library name)
  install(FILES licenses/${name}.txt DESTINATION devgauge/share/licenses)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${name}_LIBRARY} OUTPUT_VARIABLE headers
                  COMMAND_ERROR_IS_FATAL ANY)
  if(headers MATCHES "SONAME +([^\n]+)") # a static library has none, and is linked in
    file(REAL_PATH ${${name}_LIBRARY} library)
    install(PROGRAMS ${library} DESTINATION devgauge/lib RENAME ${CMAKE_MATCH_1})
  endif()
endfunction()
