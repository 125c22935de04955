set(server_files "")
if(NOT SHOAL_CLI AND NOT SHOAL_TESTS)
  # The library needs only sockets and their addresses.
  set(server_files "/(arrival|connection|late_reply|loops|message|metrics|pages|query|server|site|wire)\\.cpp$")
endif()
shoal_layer(httpd KNOWS protocol WITHOUT ${server_files})
target_link_libraries(shoal_httpd PRIVATE Boost::headers Threads::Threads)
# As libtorrent does. The linker keeps one copy of Asio's inline allocator hooks, whose bodies depend on this.
target_compile_definitions(shoal_httpd PRIVATE BOOST_ASIO_NO_DEPRECATED)
