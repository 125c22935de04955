file(GLOB sources CONFIGURE_DEPENDS *.cpp)
shoal_optimise_for_size(*.cpp)
set_source_files_properties(about.cpp PROPERTIES COMPILE_DEFINITIONS
                            "SHOAL_CURL=$<BOOL:${SHOAL_CURL}>;SHOAL_PEERS=$<BOOL:${SHOAL_PEERS}>")

function(shoal_compile_api name)
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PRIVATE shoal_engine)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  shoal_warnings(${name})
endfunction()

# Only Windows compiles an exported function differently.
shoal_compile_api(shoal_api SHOAL_STATIC)
set(exporting shoal_api)
if(WIN32)
  shoal_compile_api(shoal_api_exported SHOAL_BUILDING)
  set(exporting shoal_api_exported)
endif()

add_library(shoal_shared SHARED $<TARGET_OBJECTS:${exporting}>)
# It holds the layers too, so that it can be installed alone.
add_library(shoal_static STATIC $<TARGET_OBJECTS:shoal_api> $<TARGET_OBJECTS:shoal_engine>
                                $<TARGET_OBJECTS:shoal_httpd> $<TARGET_OBJECTS:shoal_store>
                                $<TARGET_OBJECTS:shoal_protocol>)
add_library(Shoal::shoal ALIAS shoal_shared)
add_library(Shoal::shoal_static ALIAS shoal_static)
set_target_properties(shoal_shared PROPERTIES EXPORT_NAME shoal VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_definitions(shoal_static INTERFACE SHOAL_STATIC)
foreach(library shoal_shared shoal_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME shoal PUBLIC_HEADER shoal.h LINKER_LANGUAGE CXX)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                  $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:shoal_engine>)
endforeach()

if(MSVC)
  # The DLL's import library is shoal.lib.
  set_target_properties(shoal_static PROPERTIES OUTPUT_NAME shoal_static)
elseif(WIN32)
  # The list of exports makes an import library for other linkers.
  set_target_properties(shoal_shared PROPERTIES PREFIX "")
  target_link_options(shoal_shared PRIVATE LINKER:--output-def,${CMAKE_CURRENT_BINARY_DIR}/shoal.def)
elseif(APPLE)
  target_link_options(shoal_shared PRIVATE "LINKER:-exported_symbol,_shoal_*" LINKER:-dead_strip)
else()
  # Hidden visibility alone would leave the standard library's templates exported.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(shoal_shared PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:--as-needed)
  if(NOT SHOAL_SANITIZE) # whose runtime comes with the program
    target_link_options(shoal_shared PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(shoal_shared PROPERTIES LINK_DEPENDS ${exports})
endif()
