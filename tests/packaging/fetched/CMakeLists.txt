# A project that builds Shoal from the git URL in REPOSITORY, and must not notice it otherwise.
cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C CXX)
enable_testing()

set(watched CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_CXX_VISIBILITY_PRESET
            CMAKE_POSITION_INDEPENDENT_CODE CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_EXPORT_COMPILE_COMMANDS
            CMAKE_MODULE_PATH CMAKE_INSTALL_LIBDIR BUILD_SHARED_LIBS BUILD_TESTING)
foreach(variable IN LISTS watched)
  set(before_${variable} "${${variable}}")
endforeach()

include(FetchContent)
# The folders lie as in Shoal's own build, so that ccache has every object already.
FetchContent_Declare(Shoal GIT_REPOSITORY ${REPOSITORY} GIT_TAG main SOURCE_DIR ${CHECKOUT} BINARY_DIR ${OBJECTS}
                     PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory ${OBJECTS})
FetchContent_MakeAvailable(Shoal)

foreach(variable IN LISTS watched)
  if(NOT "${before_${variable}}" STREQUAL "${${variable}}")
    message(FATAL_ERROR "Shoal changed ${variable}")
  endif()
endforeach()
foreach(target IN ITEMS shoal shoal_tests shoal_launcher)
  if(TARGET ${target})
    message(FATAL_ERROR "Shoal added ${target} unasked")
  endif()
endforeach()

add_executable(host_shared ../host.c)
target_link_libraries(host_shared PRIVATE Shoal::shoal)
add_executable(host_static ../host.c)
target_link_libraries(host_static PRIVATE Shoal::shoal_static)
