# Read by ctest, with the variables that AddTests.cmake noted: adds a test for each device and
# each suite or level.

cmake_policy(VERSION 3.21...3.25)

set(command "${python}" -m devgauge)

# The command and the pytest plugin both read the layers from here.
set(layers ${arg_REGISTRY} $ENV{DEVGAUGE_REGISTRY})
list(JOIN layers ":" layers)

set(selection ${arg_DEVICES})
list(TRANSFORM selection PREPEND --device=)
list(TRANSFORM arg_SUITES PREPEND --suite=)
list(TRANSFORM arg_TABLES PREPEND --table=)
if(library)
  if(NOT EXISTS "${library}")
    message(FATAL_ERROR "${library} is not built yet")
  endif()
  set(library "--tests=${library}")
endif()
execute_process(
  COMMAND env "DEVGAUGE_REGISTRY=${layers}" ${command} _ctest ${selection} ${arg_SUITES} ${library}
  RESULT_VARIABLE failed OUTPUT_VARIABLE rows ERROR_VARIABLE complaint)
if(failed)
  message(FATAL_ERROR "devgauge_add_tests(${name}): ${complaint}")
endif()

# Profiles of one device type share its cards, so they share a lock.
function(add_device_test part label directory)
  set(test "${name}/${device}/${part}")
  set(gated -)
  if(has_gate AND NOT ARGN MATCHES ";--(devgauge-)?baseline[=;]") # or the run applies it itself
    set(gated "${folder}/${device}/${part}")
  endif()
  add_test("${test}" sh "${scripts}/run-test.sh" "${folder}/../.skipped" ${device} "${python}"
           "${gated}" ${ARGN})
  set_tests_properties("${test}" PROPERTIES
                       LABELS "device=${device};${label}"
                       RESOURCE_LOCK "devgauge-${device_type}"
                       ENVIRONMENT "DEVGAUGE_REGISTRY=${layers}"
                       WORKING_DIRECTORY "${directory}"
                       TIMEOUT ${arg_TIMEOUT}
                       SKIP_RETURN_CODE 77)
endfunction()

string(REGEX MATCHALL "[^\n]+" rows "${rows}")
foreach(row IN LISTS rows)
  string(REPLACE " " ";" suites "${row}")
  list(POP_FRONT suites device device_type has_gate)
  foreach(suite IN LISTS suites)
    add_device_test(${suite} suite=${suite} "${directory}" ${command} run --device=${device}
                    --suite=${suite} "--out=${folder}/${device}/${suite}" ${library} ${arg_ARGS})
  endforeach()
  if(arg_TABLES)
    add_device_test(tables suite=core "${directory}" ${command} run --device=${device}
                    ${arg_TABLES} "--out=${folder}/${device}/tables" ${arg_ARGS})
  endif()
  foreach(level IN LISTS arg_LEVELS)
    add_device_test(level/${level} level=${level} "${directory}" ${command} run --device=${device}
                    --level=${level} "--out=${folder}/${device}/level/${level}" ${arg_ARGS})
  endforeach()
  foreach(file IN LISTS arg_PYTEST)
    cmake_path(GET file STEM stem)
    cmake_path(GET file PARENT_PATH home)
    add_device_test("upstream/${stem}" suite=upstream "${home}" "${python}" -m pytest "${file}"
                    --devgauge-device=${device}
                    "--devgauge-out=${folder}/${device}/upstream/${stem}" ${arg_PYTEST_ARGS})
  endforeach()
endforeach()
