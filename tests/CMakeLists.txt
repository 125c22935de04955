find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.cpp *_test.cpp)
add_executable(shoal_tests ${sources})
target_link_libraries(shoal_tests PRIVATE shoal_engine shoal_tracker Catch2::Catch2)
shoal_warnings(shoal_tests)
if(NOT MSVC)
  # Catch2's macros take several times longer to optimise than the tests take to run.
  list(FILTER sources INCLUDE REGEX "_test\\.cpp$|catch_main")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
endif()
add_test(NAME unit COMMAND shoal_tests)

add_subdirectory(fuzz)
add_subdirectory(bench)
