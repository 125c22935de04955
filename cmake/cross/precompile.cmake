# Halves the time of a cross build. The native build has no precompiled headers, so it finds missing includes.

# The headers of glibc differ with -Os.
function(shoal_skip_small_files target)
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    get_source_file_property(options ${file} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(options MATCHES -Os AND NOT WIN32)
      set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

function(shoal_precompile)
  set(common algorithm array atomic chrono condition_variable filesystem functional map memory mutex optional set
             span string thread unordered_map vector fmt/format.h)
  list(TRANSFORM common REPLACE .+ "<\\0>")
  foreach(layer IN ITEMS protocol store engine tracker clients)
    if(TARGET shoal_${layer})
      target_precompile_headers(shoal_${layer} PRIVATE ${common})
      shoal_skip_small_files(shoal_${layer})
    endif()
  endforeach()
  file(GLOB lzma ${SHOAL_LZMA_SOURCE}/*.c)
  set_source_files_properties(${lzma} TARGET_DIRECTORY shoal_protocol PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  foreach(tests IN ITEMS shoal_tests shoal_c_tests)
    target_precompile_headers(${tests} PRIVATE ${common} <catch2/catch.hpp>)
    if(WIN32)
      # MinGW's own linker takes minutes for so many unoptimised functions.
      target_link_options(${tests} PRIVATE -specs=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lld.specs -fno-use-linker-plugin)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL shoal_precompile)
