#include "engine/node/routes.h"

#include <utility>

#include "engine/node/object_reply.h"
#include "httpd/query.h"
#include "protocol/limits.h"

namespace shoal::caching {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kTitles = "/titles/";
constexpr size_t kMostParked = 10'000;
constexpr auto kWaitForNewerCopy = 2s;
constexpr auto kWaitForFirstCopy = 10s;
constexpr auto kWaitForCheck = 3s;
// A miss may mean a release that the node has not heard of.
constexpr auto kLookAfterMiss = 10s;

httpd::Response not_found() {
  return refusal_response(Refusal::Kind::missing);
}

std::string decode_name(std::string_view segment) {
  std::string escaped;
  for (const char letter : segment) escaped += letter == '+' ? "%2B" : std::string(1, letter);
  std::array<uint8_t, limits::kNameSize> name{};
  return std::string(as_text(name).substr(0, httpd::percent_decode(escaped, name).value_or(0)));
}

CountBytes note_request(Commons& node, const httpd::Request& request, const std::shared_ptr<Title>& title) {
  return [title,
          client = node.activity.note_request(request.client, title->surroundings.name())](uint64_t bytes) {
    title->surroundings.meter.add(&Traffic::lan_bytes, bytes);
    *client += bytes;
  };
}

}  // namespace

httpd::Response Routes::respond(const httpd::Request& request) {
  Call call{&request};
  Answer response = answer(call);
  return response ? std::move(*response) : call.answer_later().placeholder();
}

void Routes::resume() {
  std::list<Parked> waiting;
  std::unique_lock lock(mutex_);
  waiting.swap(parked_);
  lock.unlock();
  waiting.remove_if([&](Parked& parked) {
    if (!parked.call.answer_later().is_wanted()) return true;
    if (SteadyClock::now() < parked.deadline && !parked.is_ready()) return false;
    parked.call.request = &parked.request;
    if (Answer response = answer(parked.call)) parked.call.answer_later().send(std::move(*response));
    return true;
  });
  lock.lock();
  parked_.splice(parked_.begin(), waiting);
}

Routes::Answer Routes::park(Call& call, SteadyClock::duration longest, std::function<bool()> is_ready) {
  const std::lock_guard lock(mutex_);
  if (parked_.size() >= kMostParked) return refusal_response(Refusal::Kind::busy);
  call.answer_later();
  parked_.push_back({*call.request, call, std::move(is_ready), SteadyClock::now() + longest});
  return std::nullopt;
}

Routes::Answer Routes::answer(Call& call) {
  try {
    Answer response = route(call);
    return response ? Answer(from_node(std::move(*response))) : std::nullopt;
  } catch (const Error& error) {
    node_.activity.note_error("", error.what());
    return from_node(httpd::text_response(500, "The file cannot be read.\n"));
  }
}

Routes::Answer Routes::route(Call& call) {
  const httpd::Request& request = *call.request;
  std::string_view path = request.path;
  if (!path.starts_with('/') || (request.method != "GET" && request.method != "HEAD")) return not_found();
  if (path == kTitles) return list_titles();
  std::shared_ptr<Title> title;
  if (path.starts_with(kTitles)) {
    const size_t end = path.find('/', kTitles.size());
    if (end == std::string_view::npos) return not_found();
    title = titles_.find(decode_name(path.substr(kTitles.size(), end - kTitles.size())));
    if (!title) return serve_unknown_title(call);
    path.remove_prefix(end);
  } else {
    title = titles_.only_one();
    if (!title) return not_found();
  }
  path.remove_prefix(1);

  if (const std::optional<Hash> id = parse_object_path(path)) return serve_object(call, title, *id);
  if (path.starts_with("keys/") || parse_channel_path(path))
    return serve_signed_file(call, title, std::string(path));
  if (path != "filled") return not_found();
  return httpd::text_response(200, fmt::format("{}\n", title->surroundings.filled.load()));
}

Routes::Answer Routes::list_titles() const {
  std::string text;
  for (const auto& title : titles_.all()) text += to_path_segment(title->surroundings.name()) + "\n";
  return httpd::text_response(200, std::move(text));
}

// A bare key may be about to meet this title.
Routes::Answer Routes::serve_unknown_title(Call& call) {
  std::vector<std::shared_ptr<Title>> unnamed = titles_.all();
  std::erase_if(unnamed, [](const auto& title) { return title->state().has_keys(); });
  if (unnamed.empty() || std::exchange(call.waited_for_title, true)) return not_found();
  const auto now = SteadyClock::now();
  for (const auto& title : unnamed) title->hurry(now);
  return park(call, kWaitForNewerCopy, [unnamed, now] {
    return std::ranges::all_of(unnamed, [&](const auto& title) {
      return title->state().has_keys() || title->has_looked(now, true);
    });
  });
}

Routes::Answer Routes::serve_signed_file(Call& call, const std::shared_ptr<Title>& title,
                                         const std::string& path) {
  const std::optional<std::string> channel = parse_channel_path(path);
  std::optional<Bytes> file = title->state().signed_file(path);
  title->end_searches();
  // Key sets are looked for with each channel, which a client asks for first.
  const bool may_be_news = channel || !title->state().has_keys();
  if (may_be_news && !std::exchange(call.waited_for_file, true)) {
    if (channel && !file && !title->state().look_for(*channel)) return refusal_response(Refusal::Kind::busy);
    const auto now = call.asked_at = SteadyClock::now();
    call.filled = title->surroundings.filled;
    title->hurry(now);
    if (file) return park(call, kWaitForNewerCopy, [title, now] { return title->has_looked(now, true); });
    return park(call, kWaitForFirstCopy,
                [title, now, path] { return title->has_looked(now) || title->state().signed_file(path); });
  }
  if (!file)
    return may_be_news && title->is_cut_off() ? refusal_response(Refusal::Kind::unavailable) : not_found();
  // With the upstreams gone, a release that is here whole is better than a newer one that is not. A client
  // that has seen the newer one refuses that and asks again, with this header.
  if (channel && call.request->header("pragma").empty() && !title->can_supply(*channel, call.asked_at) &&
      (title->has_looked(call.asked_at, true) || title->surroundings.filled == call.filled)) {
    file = title->state().installable_channel(*channel).value_or(*file);
  }
  const size_t size = file->size();
  const auto read = [bytes = std::move(*file)](uint64_t offset, MutableBytes to) {
    std::ranges::copy(ByteView(bytes).subspan(offset, to.size()), to.begin());
  };
  return as_repository_file(httpd::content_response(*call.request, size, read), false,
                            note_request(node_, *call.request, title));
}

Routes::Answer Routes::serve_object(Call& call, const std::shared_ptr<Title>& title, const Hash& id) {
  const httpd::Request& request = *call.request;
  Surroundings& owner = title->surroundings;
  // A client that has refused bytes asks again in this way.
  const bool complains = request.header("cache-control").find("no-cache") != std::string_view::npos;
  if (complains && !std::exchange(call.waited_for_file, true) && node_.cache.touch(id, owner.owner)) {
    scrubber_.complain(id, owner.owner);
    if (scrubber_.is_checking(id))
      return park(call, kWaitForCheck, [this, id] { return !scrubber_.is_checking(id); });
  }

  const CountBytes count = note_request(node_, request, title);
  Claim::Trust trust = complains ? Claim::Trust::all_checked : Claim::Trust::any;
  // Whoever asks for no range may not be a client that checks what it gets.
  if (!complains && request.header("range").empty() && request.method == "GET")
    trust = Claim::Trust::last_checked;
  do {
    if (const ObjectCache::Opened cached = node_.cache.open(id, owner.owner); cached.file) {
      owner.meter.add(&Traffic::hits, 1);
      return as_repository_file(httpd::file_response(request, cached.size, cached.file), true, count);
    }
  } while (!title->fills().join(id, std::nullopt, reply_claim(request, call.answer_later(), trust, count)));
  owner.meter.add(&Traffic::misses, 1);
  title->hurry(SteadyClock::now() - kLookAfterMiss);
  return std::nullopt;
}

}  // namespace shoal::caching
