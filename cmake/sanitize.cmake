set(SHOAL_SANITIZE "" CACHE STRING "Instrument everything: address (which includes undefined) or thread")
if(NOT SHOAL_SANITIZE)
  return()
endif()

string(REPLACE address address,undefined sanitizers ${SHOAL_SANITIZE})
add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -g1 -Wno-sign-conversion)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${sanitizers})

# Parsing these is most of an unoptimised build.
function(shoal_precompile_headers)
  set(common <algorithm> <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <mutex>
             <optional> <random> <set> <span> <thread> <unordered_map> <variant> <fmt/format.h>)
  foreach(target shoal_protocol shoal_store shoal_engine shoal_tracker shoal_api shoal_test_support)
    target_precompile_headers(${target} PRIVATE ${common})
  endforeach()
  # The LZMA SDK is always optimised.
  get_target_property(sdk shoal_protocol SOURCES)
  list(FILTER sdk INCLUDE REGEX "\\.c$")
  set_source_files_properties(${sdk} TARGET_DIRECTORY shoal_protocol PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  foreach(target shoal_tests shoal_c_tests)
    target_precompile_headers(${target} PRIVATE ${common} <catch2/catch.hpp>)
  endforeach()
endfunction()
if(SHOAL_TESTS)
  cmake_language(DEFER CALL shoal_precompile_headers)
endif()
