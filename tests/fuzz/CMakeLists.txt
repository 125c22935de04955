option(SHOAL_FUZZ "Build the fuzzers, which need Clang" OFF)
if(NOT SHOAL_FUZZ)
  return()
endif()

# The code under test is compiled again here, so that the sanitizers stay out of every other target.
file(GLOB codec CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/protocol/patch/*.cpp)
set(support chunker.cpp compression.cpp hash.cpp)
list(TRANSFORM support PREPEND ${PROJECT_SOURCE_DIR}/protocol/)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

add_executable(patch_decoder_fuzzer patch_decoder_fuzzer.cpp ${codec} ${support})
target_include_directories(patch_decoder_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(patch_decoder_fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(patch_decoder_fuzzer PRIVATE -g ${sanitizers})
target_link_options(patch_decoder_fuzzer PRIVATE ${sanitizers})
target_link_libraries(patch_decoder_fuzzer PRIVATE fmt::fmt OpenSSL::Crypto PkgConfig::zstd)
shoal_warnings(patch_decoder_fuzzer)

set(serving
    httpd/message.cpp httpd/query.cpp httpd/wire.cpp protocol/hash.cpp protocol/text.cpp
    tracker/address_limits.cpp tracker/http_protocol.cpp tracker/keyed_hash.cpp tracker/neighbours.cpp
    tracker/registry.cpp tracker/udp_protocol.cpp)
list(TRANSFORM serving PREPEND ${PROJECT_SOURCE_DIR}/)
add_executable(request_fuzzer request_fuzzer.cpp ${serving})
target_include_directories(request_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(request_fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(request_fuzzer PRIVATE -g ${sanitizers})
target_link_options(request_fuzzer PRIVATE ${sanitizers})
target_link_libraries(request_fuzzer PRIVATE Boost::headers fmt::fmt OpenSSL::Crypto PkgConfig::utf8proc)
shoal_warnings(request_fuzzer)

file(GLOB counting RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tracker/fleet/*.cpp)
list(FILTER counting EXCLUDE REGEX "fleet_site")
list(APPEND counting httpd/metrics.cpp protocol/health.cpp protocol/text.cpp tracker/address_limits.cpp)
list(TRANSFORM counting PREPEND ${PROJECT_SOURCE_DIR}/)
add_executable(report_fuzzer report_fuzzer.cpp ${counting})
target_compile_definitions(report_fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(report_fuzzer PRIVATE -g ${sanitizers})
target_link_options(report_fuzzer PRIVATE ${sanitizers})
target_link_libraries(report_fuzzer PRIVATE shoal_tracker nlohmann_json::nlohmann_json PkgConfig::utf8proc)
shoal_warnings(report_fuzzer)
