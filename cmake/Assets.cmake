# Text files as C strings. reports/html/page.css gives the header "reports/html/page.css.h", which
# defines `static const char dg_asset_page_css[]`.

if(CMAKE_SCRIPT_MODE_FILE)
  get_filename_component(name ${INPUT} NAME)
  string(MAKE_C_IDENTIFIER dg_asset_${name} name)
  file(READ ${INPUT} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  file(WRITE ${OUTPUT} "static const char ${name}[] = \"${bytes}\";\n")
  return()
endif()

# Each asset is a path from the project's root. The headers are written under `folder`.
function(embed_assets target folder)
  set(headers)
  foreach(asset IN LISTS ARGN)
    add_custom_command(
      OUTPUT ${folder}/${asset}.h
      COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_SOURCE_DIR}/${asset} -DOUTPUT=${folder}/${asset}.h
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${PROJECT_SOURCE_DIR}/${asset} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    list(APPEND headers ${folder}/${asset}.h)
  endforeach()
  add_custom_target(assets DEPENDS ${headers})
  add_dependencies(${target} assets)
endfunction()
