set(peers_left_out "/swarm/libtorrent/")
if(SHOAL_PEERS)
  set(peers_left_out "/swarm/no_peers\\.cpp$")
endif()
set(http_left_out "/curl_transport\\.cpp$")
if(SHOAL_CURL)
  set(http_left_out "/no_curl\\.cpp$")
endif()

set(left_out "${peers_left_out}|${http_left_out}")
if(NOT SHOAL_CLI AND NOT SHOAL_TESTS)
  # The library neither publishes nor serves.
  string(APPEND left_out "|/engine/(bucket|doctor|export|keys|node|origin|publish|storage|upkeep)/"
                         "|/health/recent_versions")
endif()

shoal_layer(engine KNOWS httpd store protocol WITHOUT "${left_out}")
shoal_optimise_for_size(discovery/*.cpp health/*.cpp library/*.cpp play/play.cpp play/fetch_early.cpp
                        sync/channel_check.cpp sync/client.cpp sync/preloading.cpp sync/seeding.cpp sync/session.cpp
                        sync/status.cpp)
target_link_libraries(shoal_engine PUBLIC Threads::Threads)
if(SHOAL_PEERS)
  file(GLOB libtorrent_users CONFIGURE_DEPENDS swarm/libtorrent/*.cpp)
  set_source_files_properties(${libtorrent_users} PROPERTIES COMPILE_OPTIONS "${libtorrent_CFLAGS}")
  target_link_libraries(shoal_engine PRIVATE ${libtorrent_LINK_LIBRARIES})
endif()
if(SHOAL_CURL)
  target_link_libraries(shoal_engine PRIVATE CURL::libcurl)
endif()
if(SHOAL_CLI OR SHOAL_TESTS)
  target_link_libraries(shoal_engine PRIVATE nlohmann_json::nlohmann_json)
  include(node/admin/assets.cmake)
endif()
if(WIN32)
  target_link_libraries(shoal_engine PRIVATE shoal_windows) # again, since it must follow the libraries above
endif()
