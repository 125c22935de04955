#include "engine/node/admin/added_titles.h"

#include "engine/node/admin/fields.h"
#include "protocol/limits.h"
#include "store/files.h"

namespace shoal::admin {
namespace {

constexpr size_t kLongestList = 32;

// No command and no certificate file can be named here, so the token gives no hold on the machine.
Fields read_fields(std::string_view request) {
  return {request, {"title_file", "origins", "channels", "headers", "pin", "no_preload"}};
}

TitleOptions title_options(const Fields& fields) {
  TitleOptions title{.title_file = parse_title_file(fields.text("title_file")),
                     .upstreams = fields.list("origins"),
                     .preload = !fields.flag("no_preload"),
                     .network = {.headers = fields.list("headers")}};
  if (title.title_file.trust.title.empty()) {
    fail(ErrorCode::usage,
         "this is a bare key, which names no title; ask the studio for the file that `shoal title` prints");
  }
  const std::vector<std::string> channels = fields.list("channels");
  if (std::max({channels.size(), title.upstreams.size(), title.network.headers.size()}) > kLongestList)
    fail(ErrorCode::usage, "a title takes at most {} origins, channels and headers each", kLongestList);
  if (!channels.empty()) title.channels.clear();
  for (const std::string& channel : channels) title.channels.push_back(to_channel_name(channel));
  for (const std::string& origin : title.upstreams) {
    if (!is_url(origin) && !to_path(origin).is_absolute())
      fail(ErrorCode::usage, "an origin is a URL like https://cdn.example.com/game, or a folder's full path");
  }
  return title;
}

}  // namespace

AddedTitles::AddedTitles(Context& context, Node& node, Path folder)
    : context_(context), node_(node), folder_(std::move(folder)) {
  if (!context.fs.info(folder_).exists()) return;
  for (const std::string& file_name : context.fs.list(folder_)) {
    const Path path = folder_ / to_path(file_name);
    if (path.extension() != ".json") continue;
    try {
      const Bytes request = read_file(context.fs, path, limits::kTypedFileSize).value_or(Bytes());
      names_.insert(node.add_title(title_options(read_fields(as_text(request)))));
    } catch (const Error& error) {
      context.log(LogLevel::warning, "the title in {} is skipped: {}; delete that file to silence this",
                  to_utf8(path), error.what());
    }
  }
}

std::string AddedTitles::add(std::string_view request) {
  const Fields fields = read_fields(request);
  std::string name = node_.add_title(title_options(fields));
  try {
    // As a pin of the node's, and not as an option, so that unpinning lasts.
    if (fields.flag("pin")) node_.pin({.title = name});
    make_directories(context_.fs, folder_);
    // Its URLs and headers may hold credentials.
    save_file(context_.fs, path_of(name), as_bytes(request), Permissions::secret);
  } catch (const Error&) {
    node_.remove_title(name);
    throw;
  }
  const std::lock_guard lock(mutex_);
  names_.insert(name);
  return name;
}

void AddedTitles::remove(const std::string& name) {
  if (!names().contains(name)) {
    fail(ErrorCode::usage,
         "'{}' comes from the node's settings or command line; take it out there and restart the node", name);
  }
  context_.fs.remove(path_of(name));
  context_.fs.sync(std::array{folder_});
  node_.remove_title(name);
  const std::lock_guard lock(mutex_);
  names_.erase(name);
}

std::set<std::string> AddedTitles::names() const {
  const std::lock_guard lock(mutex_);
  return names_;
}

Path AddedTitles::path_of(const std::string& name) const {
  return folder_ / (sha256(as_bytes(name)).hex() + ".json");
}

}  // namespace shoal::admin
