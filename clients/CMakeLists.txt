add_subdirectory(c)
if(NOT SHOAL_CLI)
  return()
endif()

shoal_layer(clients KNOWS engine tracker httpd store protocol WITHOUT "/clients/(c|csharp|launcher)/")
target_link_libraries(shoal_clients PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(shoal_clients PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")

add_executable(shoal cli/main.cpp)
target_link_libraries(shoal PRIVATE shoal_clients)
shoal_warnings(shoal)
