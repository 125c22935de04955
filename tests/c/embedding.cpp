#include "tests/c/embedding.h"

namespace shoal::testing {
namespace {

constexpr uint32_t kPatienceMs = 120'000;

}  // namespace

Embedding::Embedding() : server(no_files, [this](const Call& call) { answer(call); }) {
  studio.publish("1", build);
  start_engine();
}

Embedding::~Embedding() {
  shoal_engine_destroy(engine);
  std::error_code ignored;
  std::filesystem::remove_all(root, ignored);
}

void Embedding::answer(Call call) {
  if (!is_online) return call.socket.shut_down();
  if (!call.mentions(required_text.load())) return call.reply(401);
  const std::optional<std::string> file = repository_file(disk, call.target());
  call.file = file ? &*file : nullptr;
  call.serve();
}

void Embedding::start_engine(shoal_engine_options options) {
  shoal_engine_destroy(engine);
  events_.clear();
  options.size = sizeof options;
  REQUIRE(shoal_engine_create(&options, &engine, &error) == SHOAL_OK);
  game = open("game");
}

shoal_game* Embedding::open(const std::string& name, shoal_game_options options) {
  const std::string folder = to_utf8(root / name);
  options.size = sizeof options;
  options.folder = folder.c_str();
  if (options.source == nullptr) options.source = url.c_str();
  if (options.trust == nullptr) options.trust = trust.c_str();
  shoal_game* opened = nullptr;
  shoal_game_open(engine, &options, &opened, &error);
  REQUIRE(text(error.message).empty());
  return opened;
}

void Embedding::set_limits(shoal_limits limits) {
  limits.size = sizeof limits;
  REQUIRE(shoal_set_limits(engine, &limits, &error) == SHOAL_OK);
}

void Embedding::publish_large(const std::string& version, const std::string& path) {
  build[path] = file(noise(12 * kMiB, 99));
  studio.request.make_patch = false;
  studio.publish(version, build);
}

shoal_job* Embedding::started(shoal_code code, shoal_job** job) {
  INFO(error.message);
  REQUIRE((code == SHOAL_OK || code == SHOAL_PENDING));
  REQUIRE(*job != nullptr);
  return *job;
}

shoal_code Embedding::finish(shoal_job* job) {
  return shoal_job_wait(job, kPatienceMs, &error);
}

shoal_job* Embedding::succeeded(shoal_job* job) {
  const shoal_code code = finish(job);
  INFO(error.message);
  REQUIRE(code == SHOAL_OK);
  return job;
}

shoal_progress Embedding::progress(shoal_job* job) {
  shoal_progress now{sizeof now};
  shoal_job_progress(job, &now);
  return now;
}

void Embedding::await_state(shoal_job* job, int32_t state) {
  eventually([&] { return progress(job).state == state || progress(job).state == SHOAL_JOB_DONE; });
  REQUIRE(progress(job).state == state);
}

void Embedding::await_download(shoal_job* job) {
  REQUIRE(eventually([&] {
    const shoal_progress now = progress(job);
    return now.state == SHOAL_JOB_DONE ||
           (now.state == SHOAL_JOB_RUNNING && now.phase == SHOAL_PHASE_DOWNLOADING);
  }));
  REQUIRE(progress(job).code == SHOAL_PENDING);
}

std::vector<Event> Embedding::events(int32_t type) {
  for (shoal_event next{sizeof next}; shoal_poll_event(engine, &next) != 0;) {
    Event event{next.type, next.game_id, next.job_id, next.count, next.code, next.message};
    if (const shoal_reload* reload = next.reload) {
      event.from_version = reload->from_version;
      event.changed_paths = {reload->changed_paths, reload->changed_paths + reload->changed_count};
    }
    events_.push_back(std::move(event));
  }
  std::vector<Event> found = events_;
  std::erase_if(found, [&](const Event& event) { return event.type != type; });
  return found;
}

std::string Embedding::content(const shoal_file& place) {
  Bytes bytes(place.length);
  open_for_reading(native_file_system(), to_path(place.path))->read(place.offset, bytes);
  return std::string(as_text(bytes));
}

std::string Embedding::resolved(const char* path) {
  shoal_file place;
  const shoal_code code = shoal_resolve(game, path, &place, nullptr, &error);
  INFO(error.message);
  REQUIRE(code == SHOAL_OK);
  return content(place);
}

}  // namespace shoal::testing
