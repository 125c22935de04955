# The install rules: the C library with its CMake and pkg-config files, and the program with what goes with it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(templates ${CMAKE_CURRENT_LIST_DIR}/packaging)
set(made ${PROJECT_BINARY_DIR}/packaging)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Shoal)

# The pkg-config modules that a host of the static library must link. The shared one needs none.
set(static_modules libcrypto libzstd zlib liblz4 lmdb libutf8proc protobuf-lite fmt tomlplusplus)
if(SHOAL_CURL)
  list(APPEND static_modules libcurl)
endif()
if(SHOAL_PEERS)
  list(APPEND static_modules libtorrent-rasterbar)
endif()
list(JOIN static_modules " " static_modules)

# A host in C does not link the C++ runtime by itself.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+.*|m)$")
list(TRANSFORM cxx_runtime PREPEND -l)
list(JOIN cxx_runtime " " cxx_runtime)

foreach(kind IN ITEMS shared static)
  set_target_properties(shoal_${kind} PROPERTIES PUBLIC_HEADER ${PROJECT_SOURCE_DIR}/clients/c/shoal.h)
  install(TARGETS shoal_${kind} EXPORT shoal-${kind} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT shoal-${kind} NAMESPACE Shoal:: DESTINATION ${package_folder})
endforeach()

configure_file(${templates}/ShoalConfig.cmake.in ${made}/ShoalConfig.cmake @ONLY)
write_basic_package_version_file(${made}/ShoalConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${made}/ShoalConfig.cmake ${made}/ShoalConfigVersion.cmake DESTINATION ${package_folder})

# Paths start from the .pc file, so that `cmake --install --prefix` and a moved prefix both work.
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(module IN ITEMS shoal shoal-static)
  configure_file(${templates}/${module}.pc.in ${made}/${module}.pc.in @ONLY)
  file(GENERATE OUTPUT ${made}/$<CONFIG>/${module}.pc INPUT ${made}/${module}.pc.in)
  install(FILES ${made}/$<CONFIG>/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/shoal)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/shoal)

if(SHOAL_CLI)
  include(${templates}/program.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(${templates}/cpack.cmake)
endif()
