shoal_layer(tracker KNOWS httpd protocol)
target_link_libraries(shoal_tracker PRIVATE Threads::Threads)
