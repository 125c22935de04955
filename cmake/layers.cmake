# Turns on the project's warnings for a target.
function(shoal_warnings target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wno-missing-field-initializers
                                             $<$<BOOL:${SHOAL_WERROR}>:-Werror>)
  endif()
endfunction()

# For files that only steer the work, where inlining makes the library larger and nothing faster.
function(shoal_optimise_for_size)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  if(NOT MSVC)
    set_property(SOURCE ${files} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
  endif()
endfunction()

# Drops from a list the files of other systems: those named posix_* on Windows, and windows_* elsewhere.
function(shoal_for_this_system files)
  if(WIN32)
    list(FILTER ${files} EXCLUDE REGEX "/posix_[^/]*$")
  else()
    list(FILTER ${files} EXCLUDE REGEX "/windows_[^/]*$")
  endif()
  set(${files} ${${files}} PARENT_SCOPE)
endfunction()

# shoal_layer(NAME [KNOWS layer...] [WITHOUT regex]) makes the library shoal_NAME from the current folder.
# Its build fails if a file includes a header of a layer that KNOWS does not list.
function(shoal_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" WITHOUT KNOWS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  shoal_for_this_system(sources)
  if(layer_WITHOUT)
    list(FILTER sources EXCLUDE REGEX ${layer_WITHOUT})
  endif()

  set(checked ${CMAKE_CURRENT_BINARY_DIR}/includes.checked)
  string(JOIN "|" allowed ${name} ${layer_KNOWS})
  add_custom_command(
    OUTPUT ${checked}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} "-DALLOWED=(${allowed})"
            -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${checked}
    DEPENDS ${sources}
    COMMENT "Checking the includes of ${name}"
    VERBATIM)

  add_library(shoal_${name} STATIC ${sources} ${checked})
  target_include_directories(shoal_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  list(TRANSFORM layer_KNOWS PREPEND shoal_)
  target_link_libraries(shoal_${name} PUBLIC ${layer_KNOWS})
  shoal_warnings(shoal_${name})
endfunction()

# Compiles the current folder's .proto files into a layer. They are included as "LAYER/NAME.pb.h".
function(shoal_protobuf name)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)
  foreach(schema IN LISTS schemas)
    string(REGEX REPLACE "proto$" "pb" stem ${generated}/${schema})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc --cpp_out=${generated} -I ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/${schema}
      DEPENDS ${PROJECT_SOURCE_DIR}/${schema}
      VERBATIM)
    target_sources(shoal_${name} PRIVATE ${stem}.cc ${stem}.h)
    set_source_files_properties(${stem}.cc PROPERTIES COMPILE_OPTIONS -w)
  endforeach()
  target_include_directories(shoal_${name} SYSTEM PUBLIC ${generated})
  target_link_libraries(shoal_${name} PUBLIC protobuf::libprotobuf-lite)
endfunction()
