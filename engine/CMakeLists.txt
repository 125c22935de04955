shoal_layer(engine KNOWS httpd store protocol)
target_link_libraries(shoal_engine PUBLIC Threads::Threads PRIVATE CURL::libcurl nlohmann_json::nlohmann_json)
include(node/admin/assets.cmake OPTIONAL)
