shoal_layer(protocol)
shoal_protobuf(protocol)
target_link_libraries(shoal_protocol PUBLIC fmt::fmt PRIVATE OpenSSL::Crypto PkgConfig::zstd PkgConfig::utf8proc
                                                             tomlplusplus::tomlplusplus)
