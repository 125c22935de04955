shoal_layer(protocol WITHOUT ${lzma_left_out})
shoal_protobuf(protocol)
target_link_libraries(shoal_protocol PUBLIC fmt::fmt PRIVATE OpenSSL::Crypto PkgConfig::zstd PkgConfig::utf8proc
                                                             tomlplusplus::tomlplusplus)
shoal_codecs(shoal_protocol)
if(WIN32)
  target_link_libraries(shoal_protocol PRIVATE shoal_windows)
endif()
