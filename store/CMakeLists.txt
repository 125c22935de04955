shoal_layer(store KNOWS protocol)
shoal_protobuf(store)
target_link_libraries(shoal_store PRIVATE PkgConfig::lmdb)
