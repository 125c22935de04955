file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_library(shoal_shared SHARED ${sources})
add_library(shoal_static STATIC ${sources})
add_library(Shoal::shoal ALIAS shoal_shared)
add_library(Shoal::shoal_static ALIAS shoal_static)
set_target_properties(shoal_shared PROPERTIES EXPORT_NAME shoal VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_definitions(shoal_static PUBLIC SHOAL_STATIC)
foreach(library shoal_shared shoal_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME shoal PUBLIC_HEADER shoal.h)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                  $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:shoal_engine>)
endforeach()
