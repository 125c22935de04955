// The two calls of a Source, over HTTP. They behave as source.h describes.
#pragma once

#include "engine/sources/http/web_client.h"

namespace shoal {

bool download_file(WebClient& client, const std::string& path, size_t max_size, Presence presence,
                   const Source::AcceptFile& accept);

// The calling thread downloads, and each worker has a thread of its own.
void download_parts(WebClient& client, std::span<const Part> parts, const Source::AcceptPart& accept,
                    const PartOptions& options);

}  // namespace shoal
