#include "engine/node/admin/node_server.h"

#include "engine/discovery/responder.h"
#include "engine/node/admin/admin_folder.h"
#include "engine/node/admin/admin_site.h"
#include "engine/node/admin/token.h"
#include "engine/runtime/parallel.h"
#include "store/files.h"

namespace shoal {
namespace {

// Tells commands on this machine where the node is, for as long as it lives. A full disk must not keep a
// node from serving, so a failure is only logged.
class UrlFile {
 public:
  UrlFile(Context& context, Path path, httpd::Endpoint endpoint) : fs_(context.fs), path_(std::move(path)) {
    const auto is_zero = [](uint8_t byte) { return byte == 0; };
    if (std::ranges::all_of(endpoint.address.packed(), is_zero))
      endpoint.address = httpd::Address::from_bytes(std::array<uint8_t, 4>{127, 0, 0, 1});
    const std::string url = "http://" + endpoint.text();
    if (const auto error = catch_error(ErrorCode::disk, [&] { write_file(fs_, path_, as_bytes(url)); }))
      context.log(LogLevel::warning, "commands need --node {} to find this node: {}", url, error->what());
  }

  UrlFile(const UrlFile&) = delete;
  UrlFile& operator=(const UrlFile&) = delete;

  ~UrlFile() {
    try {
      fs_.remove(path_);
    } catch (const std::exception&) {
      // The next start replaces it.
    }
  }

 private:
  FileSystem& fs_;
  const Path path_;
};

}  // namespace

void serve_node(Context& context, const NodeServerOptions& options,
                const std::function<void(const std::string& url)>& on_ready) {
  httpd::parse_listen_address(options.node.listen);  // so that a mistake in it leaves no cache folder behind
  Node node(context, options.node);
  const Path cache = context.fs.resolve(options.node.cache);
  make_directories(context.fs, admin::admin_folder(cache));
  admin::AdminSite site(context, node, cache,
                        options.token.empty()
                            ? admin::load_or_make_token(context.fs, admin::token_path(cache))
                            : options.token);
  httpd::Server server(options.node.listen,
                       [&](const httpd::Request& request) { return site.respond(request, server); },
                       {.body_size = admin::AdminSite::kRequestSize, .serves_lan = true});
  const httpd::Endpoint endpoint = server.endpoint();
  const UrlFile url_file(context, admin::url_path(cache), endpoint);

  std::vector<std::function<void()>> jobs(context.threads, [&] { server.run(context.cancel_requested); });
  jobs.emplace_back([&] { node.run(); });
  jobs.emplace_back([&] { site.apply_changes(); });
  jobs.emplace_back([&] { site.sample_status(); });
  std::optional<discovery::Responder> responder;
  if (options.discovery) {
    const std::string& address = options.discovery_address;
    responder.emplace(context, address.empty() ? endpoint.text() : address, endpoint.port);
    jobs.emplace_back([&] { responder->run(); });
  }
  on_ready(server.url());
  run_until_stopped(context.cancel_requested, jobs);
}

}  // namespace shoal
