find_package(Catch2 REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "(_test|/catch_main)\\.cpp$")
add_library(shoal_test_support STATIC ${support})
target_link_libraries(shoal_test_support PUBLIC shoal_engine shoal_tracker Catch2::Catch2)
shoal_warnings(shoal_test_support)

# Catch2's macros take several times longer to optimise than the tests take to run.
set(unoptimised $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
add_library(shoal_test_main OBJECT support/catch_main.cpp)
target_link_libraries(shoal_test_main PUBLIC shoal_test_support)
shoal_warnings(shoal_test_main)
if(MINGW)
  target_link_options(shoal_test_main INTERFACE -municode) # Catch2 starts at wmain
endif()
target_compile_options(shoal_test_main PRIVATE ${unoptimised})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER sources EXCLUDE REGEX "^c/")
shoal_for_this_system(sources)
add_executable(shoal_tests ${sources})
target_link_libraries(shoal_tests PRIVATE shoal_test_main)
shoal_warnings(shoal_tests)
target_compile_options(shoal_tests PRIVATE ${unoptimised})
if(SHOAL_SANITIZE STREQUAL thread)
  set(one_thread ~[crash] "~any history*") # they are slow there, and have no threads to race
endif()
add_test(NAME unit COMMAND shoal_tests ${one_thread})

add_subdirectory(c)
add_subdirectory(fuzz)
if(NOT WIN32 AND SHOAL_CLI)
  add_subdirectory(bench)
endif()
