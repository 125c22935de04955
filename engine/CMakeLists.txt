shoal_layer(engine KNOWS store protocol)
target_link_libraries(shoal_engine PUBLIC Threads::Threads PRIVATE CURL::libcurl)
