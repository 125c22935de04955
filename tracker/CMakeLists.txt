shoal_layer(tracker KNOWS httpd protocol)
set_target_properties(shoal_tracker PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(shoal_tracker PUBLIC Threads::Threads PRIVATE Boost::headers OpenSSL::Crypto)
