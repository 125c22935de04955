#include "engine/node/admin/access.h"

#include "engine/node/admin/token.h"
#include "engine/sources/url.h"

namespace shoal::admin {
namespace {

bool is_from_other_site(const httpd::Request& request) {
  const std::string_view site = request.header("sec-fetch-site");
  if (site == "cross-site" || site == "same-site") return true;
  const std::string origin = ascii_lower(request.header("origin"));
  const std::string host = ascii_lower(request.header("host"));
  return !origin.empty() && origin != "http://" + host && origin != "https://" + host;
}

// An address, or a name that public DNS never answers, so that it cannot be rebound to the node.
bool is_local_name(std::string_view host_and_port) {
  constexpr std::array<std::string_view, 4> kDomains{".internal", ".local", ".lan", ".home.arpa"};
  if (host_and_port.starts_with('[')) return true;
  const std::string host = ascii_lower(host_and_port.substr(0, host_and_port.find(':')));
  return host.find('.') == host.npos || host.find_first_not_of("0123456789.") == host.npos ||
         std::ranges::any_of(kDomains, [&](std::string_view domain) { return host.ends_with(domain); });
}

}  // namespace

Access judge_access(const httpd::Request& request, std::string_view token) {
  if (is_from_other_site(request)) return Access::other_site;
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view given = request.header("authorization");
  if (ascii_lower(given.substr(0, kScheme.size())) == kScheme)
    return is_same_token(given.substr(kScheme.size()), token) ? Access::admin : Access::wrong_token;
  return is_local_name(request.header("host")) ? Access::visitor : Access::unknown_name;
}

}  // namespace shoal::admin
