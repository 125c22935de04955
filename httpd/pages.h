// What the node's and the tracker's pages share. Both functions are pure.
#pragma once

#include "httpd/message.h"

namespace shoal::httpd {

// The bytes of a file that web_files.cmake compiled in, or nothing.
using WebFiles = ByteView (*)(std::string_view name);

// Answers for the page at / and its files under /admin/, and gives nothing for any other path.
std::optional<Response> page_file(std::string_view path, WebFiles files);

// With headers that keep a browser from running, framing or embedding anything foreign.
Response guarded(Response response);

}  // namespace shoal::httpd
