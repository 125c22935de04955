# The tests of shoal.h. They reach the engine directly only to publish.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_library(shoal_test_host OBJECT host_functions.cpp)
target_link_libraries(shoal_test_host PUBLIC shoal_test_support)
add_executable(shoal_c_tests ${sources} embedding.cpp)
target_link_libraries(shoal_c_tests PRIVATE shoal_shared shoal_test_host shoal_test_main)
shoal_warnings(shoal_test_host)
shoal_warnings(shoal_c_tests)
target_compile_options(shoal_c_tests PRIVATE ${unoptimised})
add_test(NAME c_api COMMAND shoal_c_tests)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(shoal_sharer sharer.cpp)
  target_link_libraries(shoal_sharer PRIVATE shoal_shared)
  target_include_directories(shoal_sharer PRIVATE ${PROJECT_SOURCE_DIR})
  shoal_warnings(shoal_sharer)

  # With these stand-ins first, it links what a build without peers and libcurl holds.
  set(engine ${PROJECT_SOURCE_DIR}/engine)
  add_executable(shoal_console console.cpp ${engine}/swarm/no_peers.cpp ${engine}/sources/http/no_curl.cpp)
  target_link_libraries(shoal_console PRIVATE shoal_static shoal_test_host OpenSSL::Crypto)
  shoal_warnings(shoal_console)
endif()
