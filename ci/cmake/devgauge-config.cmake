# find_package(devgauge) gives devgauge_add_tests(). pip puts this file in PREFIX/share/cmake/devgauge,
# so CMake finds it when PREFIX/bin is on PATH. DEVGAUGE_PYTHON is the Python that has devgauge.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(devgauge_FOUND FALSE)
  set(devgauge_NOT_FOUND_MESSAGE "devgauge needs CMake 3.21 or later")
  return()
endif()

find_program(DEVGAUGE_PYTHON NAMES python3 python NAMES_PER_DIR
             HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" DOC "The Python that has devgauge")
execute_process(
  COMMAND "${DEVGAUGE_PYTHON}" -c "from devgauge._library import data_folder; print(data_folder())"
  RESULT_VARIABLE _devgauge_failed OUTPUT_VARIABLE _devgauge_data ERROR_QUIET
  OUTPUT_STRIP_TRAILING_WHITESPACE)
if(_devgauge_failed)
  set(devgauge_FOUND FALSE)
  set(devgauge_NOT_FOUND_MESSAGE
      "${DEVGAUGE_PYTHON} cannot import devgauge: set DEVGAUGE_PYTHON to the Python that can")
  return()
endif()

include("${_devgauge_data}/cmake/AddTests.cmake")
