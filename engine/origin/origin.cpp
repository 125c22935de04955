#include "engine/origin/origin.h"

#include "engine/origin/folder_seeder.h"
#include "engine/runtime/parallel.h"
#include "engine/storage/serving.h"
#include "httpd/server.h"
#include "protocol/hash.h"
#include "protocol/ledger.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "store/files.h"

namespace shoal {
namespace {

bool is_made_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.size() <= limits::kNameSize &&
         text.find_first_not_of(letters) == std::string_view::npos;
}

// No name that passes holds an escape, a backslash or a step upwards, so it is safe to open as it is.
bool is_repository_file(std::string_view path) {
  const auto strip = [&path](std::string_view prefix) {
    const bool found = path.starts_with(prefix);
    if (found) path.remove_prefix(prefix.size());
    return found;
  };
  if (path.starts_with('/') && path.substr(1) == kLedgerPath) return true;
  constexpr std::string_view kExtension = ".bin";
  if (!path.ends_with(kExtension)) return false;
  path.remove_suffix(kExtension.size());
  if (strip("/keys/")) return is_made_of(path, "0123456789");
  if (strip("/channels/")) return is_channel_name(path);
  if (!strip("/objects/") || path.size() != 3 + 2 * sizeof(Hash)) return false;
  const std::string_view id = path.substr(3);
  return is_made_of(id, "0123456789abcdef") && path.starts_with(id.substr(0, 2)) && path[2] == '/';
}

httpd::Response respond(FileSystem& fs, const Path& repository, const httpd::Request& request) {
  const auto not_found = [] { return httpd::text_response(404, "This repository has no such file.\n"); };
  if (!is_repository_file(request.path)) return not_found();
  const Path path = repository / request.path.substr(1);
  // A link could lead out of the repository.
  if (fs.info(path).type != FileType::file) return not_found();

  // The open file keeps its bytes even if a publish replaces it meanwhile.
  const std::shared_ptr<File> file = open_for_reading(fs, path);
  httpd::Response response = httpd::file_response(request, file->info().size, file);
  if (response.status < 400) {
    response.headers.push_back({"Content-Type", kRepositoryFileType});
    response.headers.push_back({"Cache-Control", cache_control_for(request.path.starts_with("/objects/"))});
  }
  return response;
}

}  // namespace

void serve_repository(Context& context, const Path& repository, const std::string& listen_address,
                      Swarm* swarm, const std::function<void(const std::string& url)>& on_ready) {
  const Path root = context.fs.resolve(repository);
  if (context.fs.info(root).type != FileType::directory) {
    fail(ErrorCode::usage, "there is no repository folder at {}; make one with `shoal publish`",
         to_utf8(repository));
  }
  httpd::Server server(listen_address, [&](const httpd::Request& request) {
    httpd::Response response;
    try {
      response = respond(context.fs, root, request);
    } catch (const Error& error) {
      context.log(LogLevel::warning, "{}", error.what());
      response = httpd::text_response(500, "The file cannot be read.\n");
    }
    context.log(LogLevel::step, "served client={} method={} path={:.200} status={} bytes={}", request.client,
                request.method, printable(request.path), response.status, response.body.size);
    return response;
  });
  std::optional<FolderSeeder> seeder;
  if (swarm != nullptr) seeder.emplace(context, *swarm, root);
  on_ready(server.url());
  std::vector<std::function<void()>> jobs(context.threads, [&] { server.run(context.cancel_requested); });
  if (seeder) jobs.emplace_back([&running = *seeder] { running.run(); });
  run_until_stopped(context.cancel_requested, jobs);
}

}  // namespace shoal
