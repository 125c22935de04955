#include "tracker/fleet/fleet_site.h"

#include "httpd/pages.h"
#include "httpd/query.h"
#include "tracker/fleet/fleet_json.h"
#include "tracker/fleet/fleet_metrics.h"

namespace shoal::tracker {

// httpd/web_files.cmake writes it.
ByteView web_file(std::string_view name);

namespace {

constexpr std::array<std::string_view, kSpans.size()> kSpanNames{"5m", "1h", "24h"};

bool is_private(const Address& address) {
  const ByteView bytes = address.packed();
  if (!address.is_v4())
    return (bytes[0] & 0xfe) == 0xfc || address == Address{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
  return bytes[0] == 127 || bytes[0] == 10 || (bytes[0] == 172 && (bytes[1] & 0xf0) == 16) ||
         (bytes[0] == 192 && bytes[1] == 168);
}

// A proxy that adds TLS is on a private network itself, whoever it speaks for.
bool is_forwarded(const httpd::Request& request) {
  constexpr std::array<std::string_view, 4> kHeaders{"forwarded", "via", "x-forwarded-for", "x-real-ip"};
  return std::ranges::any_of(kHeaders, [&](std::string_view name) { return !request.header(name).empty(); });
}

}  // namespace

std::optional<httpd::Response> FleetSite::respond(const httpd::Request& request) {
  if (request.path == kHealthPath) return receive(request);
  if (request.path == "/api/fleet") return httpd::guarded(show(request));
  if (auto file = httpd::page_file(request.path, web_file)) return httpd::guarded(std::move(*file));
  return std::nullopt;
}

void FleetSite::add_metrics(const httpd::Request& request, httpd::MetricsPage& page) const {
  const bool is_viewer = may_view(request);
  page.family("fleet_visible", "1 if this reader is shown the fleet's figures; see --viewer.")
      .sample(is_viewer ? 1 : 0);
  if (is_viewer) add_fleet_metrics(page, fleet_.figures(Span::five_minutes, Clock::now()));
}

bool FleetSite::may_view(const httpd::Request& request) const {
  return settings_.anyone_may_view || std::ranges::count(settings_.viewers, request.address) > 0 ||
         (is_private(request.address) && !is_forwarded(request));
}

httpd::Response FleetSite::receive(const httpd::Request& request) {
  if (request.method != "POST") {
    httpd::Response response = httpd::text_response(405, "Clients POST their health reports here.\n");
    response.headers.push_back({"Allow", "POST"});
    return response;
  }
  // Any web page could make its visitors' browsers post, from as many networks as it has visitors.
  if (!request.header("origin").empty()) return httpd::text_response(403, "Browsers may not report.\n");
  const auto refusal = fleet_.receive(as_bytes(request.body), request.address, Clock::now());
  if (!refusal) return httpd::text_response(200, "ok\n");
  if (refusal == ReportRefusal::too_fast)
    return httpd::text_response(429, "Too many reports from your address.\n");
  if (refusal == ReportRefusal::not_allowed)
    return httpd::text_response(403, "This tracker does not serve that title.\n");
  return httpd::text_response(400, "The report is malformed.\n");
}

httpd::Response FleetSite::show(const httpd::Request& request) const {
  if (!may_view(request)) {
    return httpd::text_response(
        403,
        fmt::format("Open this page from the tracker's own network, or start the tracker with --viewer {}\n",
                    request.client));
  }
  const auto* const span =
      std::ranges::find(kSpanNames, httpd::query_value(request.query, "span").value_or("1h"));
  if (span == kSpanNames.end()) return httpd::text_response(400, "The span is 5m, 1h or 24h.\n");
  return httpd::string_response(
      200, "application/json",
      format_fleet(fleet_.figures(static_cast<Span>(span - kSpanNames.begin()), Clock::now())));
}

}  // namespace shoal::tracker
