# CMake reads this before it chooses a generator. Prefer Ninja unless the user has chosen.
if(NOT CMAKE_GENERATOR AND NOT DEFINED ENV{CMAKE_GENERATOR})
  execute_process(COMMAND ninja --version RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(NOT failed)
    set(CMAKE_GENERATOR Ninja CACHE INTERNAL "")
  endif()
endif()
