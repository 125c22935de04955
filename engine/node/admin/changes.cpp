#include "engine/node/admin/changes.h"

#include "engine/node/admin/fields.h"

namespace shoal::admin {
namespace {

// A node with one title needs no name, unless the action destroys something.
std::string choose_title(const NodeStatus& status, const std::string& typed, bool may_be_empty) {
  std::vector<std::string_view> names;
  for (const TitleStatus& title : status.titles) names.emplace_back(title.name);
  if (std::ranges::count(names, typed) > 0) return typed;
  if (typed.empty() && may_be_empty && names.size() == 1) return std::string(names.front());
  if (typed.empty()) fail(ErrorCode::usage, "name a title; `shoal node status` lists them");
  check_label(typed, "title");
  const std::string_view closest = closest_word(typed, names);
  fail(ErrorCode::usage, "the node has no title '{}'; {}", typed,
       closest.empty() ? "`shoal node status` lists them" : fmt::format("did you mean '{}'?", closest));
}

ReleaseChoice read_choice(const NodeStatus& status, std::string_view request, bool may_omit_title) {
  const Fields fields(request, {"title", "channel", "version"});
  ReleaseChoice choice{choose_title(status, fields.text("title"), may_omit_title), fields.text("channel"),
                       fields.text("version")};
  if (!choice.channel.empty()) choice.channel = to_channel_name(choice.channel);
  if (!choice.version.empty()) check_label(choice.version, "version");
  return choice;
}

std::string describe(const ReleaseChoice& choice) {
  return fmt::format("{}{}{}", choice.title, choice.version.empty() ? "" : " " + choice.version,
                     choice.channel.empty() ? "" : " on " + choice.channel);
}

Json done(const std::string& title, const std::string& message) {
  return {{"ok", true}, {"title", title}, {"message", message}};
}

Json carry_out(Node& node, const NodeStatus& status, AddedTitles& added, std::string_view action,
               std::string_view request) {
  // Each reply waits for a new status, so there is nothing to do here.
  if (action == "refresh") return done("", "The status is up to date.");
  if (action == "add") {
    const std::string title = added.add(request);
    return done(title, fmt::format("Added {}.", title));
  }
  if (action == "remove") {
    const std::string title = choose_title(status, Fields(request, {"title"}).text("title"), false);
    added.remove(title);
    return done(title, fmt::format("Removed {}.", title));
  }
  if (action == "check") {
    const std::string title = choose_title(status, Fields(request, {"title"}).text("title"), true);
    node.check_now(title);
    return done(title, fmt::format("Checking {} for updates.", title));
  }
  if (action == "purge") {
    const ReleaseChoice choice = read_choice(status, request, false);
    const uint64_t freed = node.purge(choice);
    Json reply =
        done(choice.title, fmt::format("Purged {}, which freed {}.", describe(choice), format_size(freed)));
    reply["bytes_freed"] = freed;
    return reply;
  }
  struct Simple {
    std::string_view action;
    void (Node::*call)(const ReleaseChoice&);
    std::string_view verb;
  };
  for (const Simple& simple :
       {Simple{"preload", &Node::preload, "Preloading"}, Simple{"pin", &Node::pin, "Pinned"},
        Simple{"unpin", &Node::unpin, "Unpinned"}}) {
    if (action != simple.action) continue;
    const ReleaseChoice choice = read_choice(status, request, true);
    (node.*simple.call)(choice);
    return done(choice.title, fmt::format("{} {}.", simple.verb, describe(choice)));
  }
  fail(ErrorCode::usage, "the actions are preload, pin, unpin, purge, check, add, remove and refresh");
}

}  // namespace

std::string apply_change(Context& context, Node& node, const NodeStatus& status, AddedTitles& added,
                         std::string_view action, std::string_view request) {
  const Json reply = carry_out(node, status, added, action, request);
  context.log(LogLevel::step, "admin change action={} title={}", action, reply.value("title", ""));
  return to_text(reply);
}

std::string format_failure(const Error& error) {
  return to_text({{"ok", false}, {"exit_code", static_cast<int>(error.code())}, {"error", error.what()}});
}

}  // namespace shoal::admin
