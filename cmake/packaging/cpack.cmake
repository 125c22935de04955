# `cpack` puts all that is installed into a .deb, or elsewhere than on Linux into a .zip.
set(CPACK_PACKAGE_CONTACT "Shoal maintainers" CACHE STRING "Whom the package names as its maintainer")
set(CPACK_PACKAGE_NAME shoal)
set(CPACK_PACKAGE_VENDOR Shoal)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "publishes, installs and updates games")
set(CPACK_PACKAGE_DESCRIPTION
    "Shoal makes a folder equal to a signed release of a game, for the fewest bytes.
This package holds the shoal program, with its LAN cache node and tracker, and
the C library that launchers and games embed.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION net)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
else()
  set(CPACK_GENERATOR ZIP)
endif()
include(CPack)
