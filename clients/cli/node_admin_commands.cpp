#include "clients/cli/json.h"
#include "clients/cli/node_settings.h"
#include "clients/cli/typed_file.h"
#include "engine/node/admin/admin_client.h"
#include "engine/node/admin/admin_folder.h"
#include "engine/node/admin/token.h"
#include "protocol/limits.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

// The one that the systemd unit uses.
constexpr const char* kSystemConfig = "/etc/shoal/node.toml";
constexpr size_t kErrorsShown = 5;

admin::NodeAddress locate_node(Context& context, NodeArguments typed, bool needs_token) {
  if (typed.url.empty() && typed.config.empty() && typed.cache.empty()) {
    if (!context.fs.info(kSystemConfig).exists())
      fail(ErrorCode::usage, "name the node with --node URL or, on its machine, with --config or --cache");
    typed.config = kSystemConfig;
  }
  NodeFiles files = node_files(typed);
  const Path cache = to_path(files.cache);
  admin::NodeAddress node{.url = typed.url};
  if (node.url.empty()) {
    if (cache.empty()) fail(ErrorCode::usage, "{} names no cache; add --cache or --node", typed.config);
    const auto url = read_file(context.fs, admin::url_path(cache), limits::kUrlSize);
    if (!url) fail(ErrorCode::unavailable, "no node runs on the cache {}; start it first", files.cache);
    node.url = as_text(*url);
  }
  if (files.token_file.empty() && !cache.empty()) files.token_file = to_utf8(admin::token_path(cache));
  if (files.token_file.empty() && needs_token)
    fail(ErrorCode::usage, "a change needs the admin token; give a copy of its file with --token-file");
  const auto unreadable = catch_error(ErrorCode::usage, [&] {
    if (!files.token_file.empty()) node.token = read_typed_file(files.token_file, admin::parse_token);
  });
  // Anyone may look, so a token that nobody named can be done without.
  if (unreadable && (needs_token || !typed.token_file.empty())) throw Error(*unreadable);
  return node;
}

std::string text_at(const Json& object, const char* field) {
  return printable(object.at(field).get<std::string>());
}

std::string size_at(const Json& object, const char* field) {
  return format_size(object.at(field).get<uint64_t>());
}

std::string describe_title(const Json& title) {
  std::string text = fmt::format("\n{}{}: {} cached, {} served\n", text_at(title, "name"),
                                 title.at("pinned") == true ? " (pinned)" : "",
                                 size_at(title, "cached_bytes"), size_at(title.at("traffic"), "lan_bytes"));
  for (const Json& release : title.at("releases")) {
    text += fmt::format(
        "  {:<12} {:<12} {:<10} {} of {}{}{}\n", text_at(release, "channel"), text_at(release, "version"),
        text_at(release, "state"), size_at(release, "cached_bytes"), size_at(release, "total_bytes"),
        release.at("current") == true ? "" : ", older", release.at("pinned") == true ? ", pinned" : "");
  }
  for (const Json& channel : title.at("channels")) {
    if (channel.at("error").is_string())
      text += fmt::format("  {:<12} {}\n", text_at(channel, "name"), text_at(channel, "error"));
  }
  return text;
}

std::string describe_status(const Json& status) {
  const Json& traffic = status.at("traffic");
  const Json& disk = status.at("disk");
  std::string text = fmt::format(
      "to LAN   {}/s, {} in all\nuplink   {}/s, {} in all\nsaved    {}\nclients  {} now, {} in all\n"
      "disk     {} of {}, {} pinned\n",
      size_at(traffic, "lan_rate"), size_at(traffic, "lan_bytes"), size_at(traffic, "uplink_rate"),
      size_at(traffic, "uplink_bytes"), size_at(traffic, "saved_bytes"),
      status.at("clients").at("active").get<uint64_t>(), status.at("clients").at("seen").get<uint64_t>(),
      size_at(disk, "used"), size_at(disk, "budget"), size_at(disk, "pinned"));
  for (const Json& warning : status.at("warnings"))
    text += fmt::format("warning  {}\n", printable(warning.get<std::string>()));
  for (const Json& title : status.at("titles")) text += describe_title(title);
  if (status.at("titles").empty()) text += "\nIt has no title yet; `shoal node add` gives it one.\n";
  const Json& errors = status.at("errors");
  if (errors.is_null() && status.at("error_count") != 0)
    text += "\nIt has had errors; give --token-file to see them.\n";
  if (!errors.empty()) text += "\nThe latest errors:\n";
  for (size_t i = 0; i < std::min(errors.size(), kErrorsShown); ++i)
    text += fmt::format("  {}\n", text_at(errors.at(i), "message"));
  return text;
}

// Without a `request`, it only looks.
Outcome call(Context& context, const Arguments& arguments, const NodeArguments& typed,
             const std::optional<Json>& request) {
  const admin::NodeAddress node = locate_node(context, typed, request.has_value());
  const std::string name = arguments.command.substr(arguments.command.find(' ') + 1);
  std::optional<std::string> body;
  try {
    if (request) body = request->dump();
  } catch (const Json::exception&) {
    fail(ErrorCode::usage, "an argument or the title file is not UTF-8; type or save it again");
  }
  try {
    Json reply = Json::parse(admin::call_node(context, node, name, body));
    reply.erase("history");
    if (arguments.json) return {json_line(reply)};
    return {request ? text_at(reply, "message") + "\n" : describe_status(reply)};
  } catch (const Json::exception&) {
    fail(ErrorCode::unavailable, "the node's reply has an unknown form; use the node's version of Shoal");
  }
}

Json add_request(Context& context, const TitleArguments& title) {
  std::vector<std::string> origins = title.origins;
  for (std::string& origin : origins) {
    // The node has a working folder of its own. Links are left as they are, since a disk may be away.
    if (!origin.empty() && !is_url(origin)) origin = to_utf8(context.fs.resolve(".") / to_path(origin));
  }
  // Checked here too, so that a private key given by mistake never travels.
  const std::string title_file = read_typed_file(title.file, [](const std::string& text) {
    parse_title_file(text);
    return text;
  });
  return {{"title_file", title_file},         {"origins", origins}, {"channels", title.channels},
          {"headers", title.network.headers}, {"pin", title.pin},   {"no_preload", title.no_preload}};
}

}  // namespace

void declare_node_admin_commands(CommandLine& line, const std::shared_ptr<NodeArguments>& typed) {
  using Request = std::function<std::optional<Json>(Context&)>;
  const auto add = [&](const char* name, const char* summary, std::string_view examples, Request request) {
    Command command = line.add(name, summary, examples,
                               [typed, request = std::move(request)](Context& context, const Arguments& all) {
                                 return call(context, all, *typed, request(context));
                               });
    return command.text("--node", typed->url, "The node's URL")
        .text("--token-file", typed->token_file, "Holds the admin token")
        .text("--cache", typed->cache, "On the node's machine: its cache folder, in place of those two")
        .text("--config", typed->config, "Or its settings (default: /etc/shoal/node.toml)");
  };
  const Request title = [typed](Context&) { return Json{{"title", typed->title_name}}; };
  const Request release = [typed](Context&) {
    // There it would be the option of `shoal node` itself, and a purge would ignore it.
    if (!typed->title.channels.empty()) fail(ErrorCode::usage, "put --channel after the action's name");
    return Json{{"title", typed->title_name}, {"channel", typed->channel}, {"version", typed->version}};
  };
  const auto add_for_fetching = [&](const char* name, const char* summary, std::string_view examples) {
    return add(name, summary, examples, release)
        .text("--channel", typed->channel, "Only this channel (default: the title's own)")
        .text("--version", typed->version, "Only this version (default: what is on offer, now and later)");
  };
  const auto add_for_dropping = [&](const char* name, const char* summary, std::string_view examples) {
    return add(name, summary, examples, release)
        .text("--channel", typed->channel, "Only this channel (default: all channels)")
        .text("--version", typed->version,
              "Only this version (default: all versions, pinned older ones too)");
  };
  constexpr const char* kTitle = "The title's name; may be left out if the node has only one";

  add("node status", "Tell what a node holds and serves",
      "--cache cache/\n--node http://10.0.0.2:7462 --json", [](Context&) { return std::nullopt; });
  add_for_fetching("node preload", "Fetch a title in the background",
                   "my-game --cache cache/\nmy-game --channel beta --node 10.0.0.2:7462 --token-file token")
      .text("TITLE", typed->title_name, kTitle);
  add_for_fetching("node pin", "Preload a title and never evict it", "my-game\nmy-game --version 1.0")
      .text("TITLE", typed->title_name, kTitle);
  add_for_dropping("node unpin", "Let a title be evicted again", "my-game\nmy-game --version 1.0")
      .text("TITLE", typed->title_name, kTitle);
  add_for_dropping("node purge", "Delete a title from the cache", "my-game\nmy-game --version 1.0")
      .required("TITLE", typed->title_name, "The title's name");
  add("node check", "Look for a new release now", "my-game", title).text("TITLE", typed->title_name, kTitle);

  Command adding = add("node add", "Add a title, which stays after a restart",
                       "game.title\ngame.title --origin /media/usb/game --channel win64 --pin",
                       [typed](Context& context) { return add_request(context, typed->title); });
  adding.required("FILE", typed->title.file, "The title file")
      .repeated("--header", typed->title.network.headers, "'Name: value' for the origin; may be repeated");
  declare_title_options(adding, typed->title);
  add("node remove", "Stop serving a title that was added", "my-game", title)
      .required("TITLE", typed->title_name, "The title's name");
}

}  // namespace shoal::cli
