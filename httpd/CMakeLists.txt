shoal_layer(httpd KNOWS protocol)
target_link_libraries(shoal_httpd PRIVATE Boost::headers Threads::Threads)
# As libtorrent does. The linker keeps one copy of Asio's inline allocator hooks, whose bodies depend on this.
target_compile_definitions(shoal_httpd PRIVATE BOOST_ASIO_NO_DEPRECATED)
