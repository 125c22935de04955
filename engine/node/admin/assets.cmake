# Compiles the files of web/ into the engine. The build runs this same file as a script to write their source.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB web_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/web/*)
  set(web_source ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp)
  add_custom_command(
    OUTPUT ${web_source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${web_source} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${web_files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the node's dashboard"
    VERBATIM)
  target_sources(shoal_engine PRIVATE ${web_source})
  return()
endif()

file(GLOB web_files ${CMAKE_CURRENT_LIST_DIR}/web/*)
foreach(path IN LISTS web_files)
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} variable)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND body "  static const uint8_t ${variable}[] = {${bytes}};\n"
                     "  if (name == \"${name}\") return ${variable};\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"engine/node/admin/web_files.h\"\n\n"
                     "shoal::ByteView shoal::admin::web_file(std::string_view name) {\n${body}  return {};\n}\n")
