shoal_layer(httpd KNOWS protocol)
target_link_libraries(shoal_httpd PRIVATE Boost::headers Threads::Threads)
