shoal_layer(tracker KNOWS httpd protocol)
target_link_libraries(shoal_tracker PRIVATE Threads::Threads)
include(${PROJECT_SOURCE_DIR}/httpd/web_files.cmake)
shoal_web_files(shoal_tracker shoal::tracker ${CMAKE_CURRENT_SOURCE_DIR}/fleet/web)
