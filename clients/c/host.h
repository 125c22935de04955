// The engine's seams, made from a host's functions. Each throws `usage` if a function that it needs is null,
// and gives nothing for null.
#pragma once

#include "clients/c/shoal.h"
#include "engine/library/http_relay.h"
#include "engine/runtime/thread.h"
#include "engine/sources/open_source.h"

namespace shoal::c {

std::unique_ptr<FileSystem> host_files(const shoal_file_functions* functions);
std::unique_ptr<ThreadSource> host_threads(const shoal_thread_functions* functions);
std::unique_ptr<library::HttpRelay> host_http(const shoal_http_functions* functions, shoal_engine* engine);
decltype(NetworkOptions::sign) host_signer(shoal_sign_function sign, void* user);

}  // namespace shoal::c
