# shoal_web_files(TARGET NAMESPACE FOLDER) compiles a page's files into a target, with those of web/ that all
# pages share, as NAMESPACE::web_file(). The build runs this same file as a script to write their source.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(shoal_web_files target namespace folder)
    file(GLOB files CONFIGURE_DEPENDS ${folder}/* ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/web/*)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp)
    add_custom_command(
      OUTPUT ${source}
      COMMAND ${CMAKE_COMMAND} -DOUTPUT=${source} -DNAMESPACE=${namespace} "-DFILES=${files}"
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      COMMENT "Embedding the page of ${namespace}"
      VERBATIM)
    target_sources(${target} PRIVATE ${source})
  endfunction()
  return()
endif()

foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} variable)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND body "  static const uint8_t ${variable}[] = {${bytes}};\n"
                     "  if (name == \"${name}\") return ${variable};\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"protocol/bytes.h\"\n\nnamespace ${NAMESPACE} {\n"
                     "ByteView web_file(std::string_view name) {\n${body}  return {};\n}\n}\n")
