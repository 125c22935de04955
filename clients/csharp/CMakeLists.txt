set(SHOAL_UNITY_PACKAGE ${PROJECT_BINARY_DIR}/unity/com.shoal.client
    CACHE PATH "Where the Unity package goes; builds for several platforms may share it")

# iOS links a plug-in into the app.
set(library shoal_shared)
if(IOS)
  set(library shoal_static)
endif()
add_custom_target(
  shoal_unity_package
  COMMAND ${CMAKE_COMMAND} -DPACKAGE=${SHOAL_UNITY_PACKAGE} -DLIBRARY=$<TARGET_FILE:${library}>
          -DSYSTEM=${CMAKE_SYSTEM_NAME} -DPROCESSOR=${CMAKE_SYSTEM_PROCESSOR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/assemble.cmake
  COMMENT "Assembling ${SHOAL_UNITY_PACKAGE}"
  VERBATIM)
add_dependencies(shoal_unity_package ${library})
