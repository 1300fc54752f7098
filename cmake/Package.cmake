# The Python package, which holds everything that is installed:
#
#   devgauge/         python/devgauge, with each suites/NAME as devgauge.suites.NAME
#   devgauge/bin      the C command
#   devgauge/lib      the library
#   devgauge/share    dg_data_folder(): YAML, headers, and the sources that are built against torch
#
# The build tree gets the same files as links, so an edit to one needs no build.

function(package_file source path)
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${source} ${package}/${path} SYMBOLIC)
  install(FILES ${source} DESTINATION devgauge/${folder})
endfunction()

# Packages the files under the folder `from` that match the patterns, keeping their paths below it.
function(package_files from to)
  cmake_path(ABSOLUTE_PATH from)
  list(TRANSFORM ARGN PREPEND ${from}/)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${from} ${ARGN})
  foreach(path IN LISTS paths)
    package_file(${from}/${path} ${to}/${path})
  endforeach()
endfunction()

# The links of the last configuration, some of whose files may be gone.
file(GLOB_RECURSE old_files ${package}/*)
foreach(path IN LISTS old_files)
  if(IS_SYMLINK ${path})
    file(REMOVE ${path})
  endif()
endforeach()

package_files(python/devgauge . *.py py.typed)
package_files(suites suites *.py *.yaml)
package_files(suites/models share/models *.trace)
package_files(registry share/registry *.yaml *.json)
package_files(opinfo share/opinfo *.yaml *.json *.py)
package_files(reports share/reports *.json)
package_files(include share/include *.h)
package_files(ci/cmake share/cmake AddTests.cmake Discover.cmake *.sh *.c)
package_files(base share/base *.h)
package_files(model share/model call.h)
package_files(bridge share/bridge *.h *.hpp *.c *.cpp)
package_files(sim share/sim *.h *.hpp *.c *.cpp *.cc *.yaml)
package_file(${PROJECT_SOURCE_DIR}/VERSION share/VERSION)

# For the build tree, these stand for the Python, the console script and the pytest entry point of
# an installation.
configure_file(cmake/python.in ${PROJECT_BINARY_DIR}/bin/devgauge-python @ONLY)
configure_file(cmake/launcher.in ${PROJECT_BINARY_DIR}/bin/devgauge @ONLY)
file(WRITE ${PROJECT_BINARY_DIR}/python/devgauge.egg-info/PKG-INFO
     "Metadata-Version: 2.1\nName: devgauge\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${PROJECT_BINARY_DIR}/python/devgauge.egg-info/entry_points.txt
     "[pytest11]\ndevgauge = devgauge._pytest_plugin\n")

# A wheel's data folder becomes the environment's prefix, which find_package() searches.
cmake_path(APPEND SKBUILD_DATA_DIR share/cmake/devgauge OUTPUT_VARIABLE config_folder)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${generated}/devgauge-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ci/cmake/devgauge-config.cmake ${generated}/devgauge-config-version.cmake
        DESTINATION ${config_folder})

set_target_properties(devgauge_command devgauge_library PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS devgauge_command devgauge_library
        RUNTIME DESTINATION devgauge/bin LIBRARY DESTINATION devgauge/lib)
bundle_library(yaml)
bundle_library(jansson)
