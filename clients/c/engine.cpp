// The calls on an engine.
#include "clients/c/handles.h"
#include "clients/c/host.h"

using namespace shoal;
using namespace shoal::c;

namespace {

static_assert(static_cast<int>(library::EventType::dropped) == SHOAL_EVENT_DROPPED &&
              static_cast<int>(LogLevel::warning) == SHOAL_LOG_WARNING);

library::Limits to_limits(const shoal_limits* given) {
  const shoal_limits limits = read_sized(given, "limits");
  const auto cap = [](uint64_t value) { return value == SHOAL_UNLIMITED ? 0 : value; };
  return {limits.threads, cap(limits.memory), cap(limits.download_rate), cap(limits.upload_rate),
          limits.metered_size};
}

library::SharingOptions to_sharing(const shoal_peer_options& given) {
  if (given.reach != SHOAL_PEERS_LAN && given.reach != SHOAL_PEERS_INTERNET)
    fail(ErrorCode::usage, "`reach` is {}; give SHOAL_PEERS_LAN or SHOAL_PEERS_INTERNET", given.reach);
  PeerOptions peers{.reach = given.reach == SHOAL_PEERS_LAN ? Reach::lan : Reach::internet,
                    .listen = to_text(given.listen, "listen"),
                    .trackers = to_texts(given.trackers, "trackers"),
                    .lan_ranges = to_texts(given.lan_ranges, "lan_ranges"),
                    .map_ports = given.map_ports != 0};
  if (given.upload_per_month != 0 && given.upload_per_month != SHOAL_UNLIMITED) {
    peers.upload_per_month = given.upload_per_month;
    peers.upload_ledger = to_path(to_required_text(given.ledger_folder, "ledger_folder"));
  }
  return {std::move(peers), std::chrono::seconds(given.linger_seconds)};
}

library::LibraryOptions to_library_options(const shoal_engine_options& given, FileSystem* files,
                                           ThreadSource* threads, library::HttpRelay* http) {
  library::LibraryOptions options{.files = files,
                                  .threads = threads,
                                  .http = http,
                                  .limits = to_limits(given.limits),
                                  .node = to_text(given.node, "node"),
                                  .network = {.ca_file = to_text(given.ca_file, "ca_file")}};
  if (given.log != nullptr) {
    options.log = [log = given.log, user = given.user](LogLevel level, uint64_t game,
                                                       const std::string& line) {
      log(user, static_cast<int32_t>(level), game, line.c_str());
    };
  }
  if (given.wake != nullptr) options.wake = [wake = given.wake, user = given.user] { wake(user); };
  if (given.event_capacity != 0) options.event_capacity = given.event_capacity;
  if (given.peers != nullptr) options.sharing = to_sharing(read_sized(given.peers, "peers"));
  if (given.stall_timeout_ms != 0)
    options.network.stall_timeout = std::chrono::milliseconds(given.stall_timeout_ms);
  return options;
}

}  // namespace

shoal_engine::shoal_engine(const shoal_engine_options& options)
    : files(host_files(options.files)),
      threads(host_threads(options.threads)),
      http(host_http(options.http, this)),
      library(to_library_options(options, files.get(), threads.get(), http.get())) {}

shoal_code shoal_engine_create(const shoal_engine_options* options, shoal_engine** engine,
                               shoal_error* error) {
  return guarded(error, [&] {
    required(engine, "engine") = nullptr;
    *engine = new shoal_engine(read_sized(options, "options"));
  });
}

void shoal_engine_destroy(shoal_engine* engine) {
  // All jobs stop together, and none starts because another has ended.
  with(engine, [&] { engine->library.scheduler.suspend(); });
  delete engine;
}

int32_t shoal_poll_event(shoal_engine* engine, shoal_event* event) {
  bool has_one = false;
  if (event == nullptr) return 0;
  with(engine, [&] {
    const std::lock_guard lock(engine->event_mutex);
    std::optional<library::Event> next = engine->library.events.take();
    if (!next) return;
    engine->event_view.reset();
    library::Event& held = engine->event = std::move(*next);
    held.message = printable(held.message);
    write_sized(
        {.type = static_cast<int32_t>(held.type),
         .game_id = held.game,
         .job_id = held.job,
         .count = held.count,
         .message = held.message.c_str(),
         .reload = held.reloaded ? engine->event_view.emplace(held.reloaded).as<shoal_reload>() : nullptr,
         .code = held.failure ? static_cast<shoal_code>(*held.failure) : SHOAL_OK},
        event);
    has_one = true;
  });
  return has_one ? 1 : 0;
}

shoal_code shoal_set_limits(shoal_engine* engine, const shoal_limits* limits, shoal_error* error) {
  return guarded(error, [&] { required(engine, "engine").library.set_limits(to_limits(limits)); });
}

void shoal_set_metered(shoal_engine* engine, int32_t metered) {
  with(engine, [&] { engine->library.set_metered(metered != 0); });
}

shoal_code shoal_set_health_reports(shoal_engine* engine, const shoal_health_options* options,
                                    shoal_error* error) {
  return guarded(error, [&] {
    library::Reporting& reporting = required(engine, "engine").library.reporting;
    if (options == nullptr) return reporting.set({});
    const shoal_health_options given = read_sized(options, "options");
    reporting.set({to_required_text(given.tracker, "tracker"), to_text(given.platform, "platform"),
                   to_text(given.network, "network")});
  });
}

void shoal_suspend(shoal_engine* engine) {
  with(engine, [&] { engine->library.suspend(); });
}

void shoal_resume(shoal_engine* engine) {
  with(engine, [&] { engine->library.resume(); });
}

void shoal_read_peer_status(shoal_engine* engine, shoal_peer_status* status) {
  shoal_peer_status told{};
  with(engine, [&] {
    if (!engine->library.sharing) return;
    const library::SharingStatus now = engine->library.sharing->status();
    told.games_shared = static_cast<uint32_t>(now.games);
    told.bytes_uploaded = now.bytes_uploaded;
    write_text(now.address, told.address);
  });
  write_sized(told, status);
}
