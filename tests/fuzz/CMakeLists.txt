option(SHOAL_FUZZ "Build the fuzzers, which need Clang" OFF)
if(NOT SHOAL_FUZZ)
  return()
endif()

# The code under test is compiled again here, so that the sanitizers stay out of every other target.
function(shoal_fuzzer name)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(${name} ${name}.cpp ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(${name} PRIVATE -g ${sanitizers})
  target_link_options(${name} PRIVATE ${sanitizers})
  shoal_warnings(${name})
endfunction()

file(GLOB codec CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/protocol/patch/*.cpp)
set(support chunker.cpp compression.cpp hash.cpp)
list(TRANSFORM support PREPEND ${PROJECT_SOURCE_DIR}/protocol/)
shoal_fuzzer(patch_decoder_fuzzer ${codec} ${support})
target_link_libraries(patch_decoder_fuzzer PRIVATE fmt::fmt OpenSSL::Crypto PkgConfig::zstd)

set(serving
    httpd/message.cpp httpd/query.cpp httpd/wire.cpp protocol/hash.cpp protocol/text.cpp
    tracker/address_limits.cpp tracker/http_protocol.cpp tracker/keyed_hash.cpp tracker/neighbours.cpp
    tracker/registry.cpp tracker/udp_protocol.cpp)
list(TRANSFORM serving PREPEND ${PROJECT_SOURCE_DIR}/)
shoal_fuzzer(request_fuzzer ${serving})
target_link_libraries(request_fuzzer PRIVATE Boost::headers fmt::fmt OpenSSL::Crypto PkgConfig::utf8proc)

file(GLOB counting RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tracker/fleet/*.cpp)
list(FILTER counting EXCLUDE REGEX "fleet_site")
list(APPEND counting httpd/metrics.cpp protocol/health.cpp protocol/text.cpp tracker/address_limits.cpp)
list(TRANSFORM counting PREPEND ${PROJECT_SOURCE_DIR}/)
shoal_fuzzer(report_fuzzer ${counting})
target_link_libraries(report_fuzzer PRIVATE shoal_tracker nlohmann_json::nlohmann_json PkgConfig::utf8proc)

set(parsers codec deflate_codec format lz4_codec lzma_codec no_lzma unity_format zip_directory zip_format)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/protocol/container/\\0.cpp")
list(FILTER parsers EXCLUDE REGEX ${lzma_left_out})
foreach(fuzzer IN ITEMS unity_bundle_fuzzer zip_fuzzer)
  shoal_fuzzer(${fuzzer} ${parsers})
  target_link_libraries(${fuzzer} PRIVATE fmt::fmt)
  shoal_codecs(${fuzzer})
endforeach()
