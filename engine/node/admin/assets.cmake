include(${PROJECT_SOURCE_DIR}/httpd/web_files.cmake)
shoal_web_files(shoal_engine shoal::admin ${CMAKE_CURRENT_LIST_DIR}/web)
