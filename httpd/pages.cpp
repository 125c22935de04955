#include "httpd/pages.h"

namespace shoal::httpd {
namespace {

// A page runs only its own scripts, talks only to its server, and cannot be framed or given markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

}  // namespace

std::optional<Response> page_file(std::string_view path, WebFiles files) {
  constexpr std::string_view kFiles = "/admin/";
  if (path != "/" && !path.starts_with(kFiles)) return std::nullopt;
  const std::string_view name = path == "/" ? "index.html" : path.substr(kFiles.size());
  const ByteView file = files(name);
  if (file.empty()) return text_response(404, "The page has no such file.\n");
  const char* type = name.ends_with(".js")    ? "text/javascript; charset=utf-8"
                     : name.ends_with(".css") ? "text/css; charset=utf-8"
                     : name.ends_with(".svg") ? "image/svg+xml"
                                              : "text/html; charset=utf-8";
  return string_response(200, type, std::string(as_text(file)));
}

Response guarded(Response response) {
  response.headers.insert(response.headers.end(), {{"Content-Security-Policy", kContentPolicy},
                                                   {"X-Frame-Options", "DENY"},
                                                   {"X-Content-Type-Options", "nosniff"},
                                                   {"Cross-Origin-Resource-Policy", "same-origin"},
                                                   {"Referrer-Policy", "same-origin"}});
  return response;
}

}  // namespace shoal::httpd
