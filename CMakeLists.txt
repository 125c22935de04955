cmake_minimum_required(VERSION 3.25)
project(Shoal VERSION 0.1.0 LANGUAGES CXX)

option(SHOAL_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHOAL_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(protocol)
add_subdirectory(store)
add_subdirectory(httpd)
add_subdirectory(engine)
add_subdirectory(tracker)
add_subdirectory(clients)

if(SHOAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
