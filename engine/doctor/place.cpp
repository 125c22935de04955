#include "engine/doctor/place.h"

#include <list>

#include "engine/sources/http/exchange.h"
#include "store/files.h"

namespace shoal::doctor {
namespace {

constexpr std::chrono::minutes kLongestFetch{5};
// One more than a single lost packet or expired token needs.
constexpr unsigned kTries = 2;

Fault too_large(const Ask& ask) {
  return {Fault::Kind::wrong, fmt::format("it is larger than {} bytes", ask.max_size)};
}

class FolderPlace final : public Place {
 public:
  FolderPlace(Context& context, Path folder) : context_(context), folder_(std::move(folder)) {}

  void fetch_all(std::span<const Ask> asks, const Manner& manner, const Use& use) override {
    const auto end = std::min(manner.deadline, manner.last_start);
    for (size_t index = 0; index < asks.size() && SteadyClock::now() < end; ++index) {
      context_.check_cancelled();
      Reply reply;
      if (const auto error = catch_error(ErrorCode::disk, [&] { reply = read(asks[index]); }))
        reply.fault = {Fault::Kind::wrong, error->what()};
      if (!use(index, reply)) return;
    }
  }

 private:
  Reply read(const Ask& ask) const {
    const Path path = context_.fs.resolve(folder_ / to_path(ask.path));
    const FileInfo info = context_.fs.info(path);
    if (info.type != FileType::file) return {Fault{Fault::Kind::missing, "no such file"}};
    if (info.size > ask.max_size) return {too_large(ask)};
    const Extent extent = ask.range.value_or(Extent{0, info.size});
    Reply reply{.body = Bytes(extent.size), .file_size = info.size};
    reply.body.resize(open_for_reading(context_.fs, path)->read(extent.offset, reply.body));
    return reply;
  }

  Context& context_;
  const Path folder_;
};

class WebPlace final : public Place {
 public:
  WebPlace(Context& context, const Url& url, NetworkOptions network, bool is_own)
      : client_(context, std::move(network)) {
    client_.mirrors.add(url, is_own);
    plain_query_ = mirror().base.query;
    plain_headers_ = mirror().headers;
  }

  void fetch_all(std::span<const Ask> asks, const Manner& manner, const Use& use) override {
    adopt(manner);
    client_.begin_call();
    std::list<Flight> flights;
    for (size_t next = 0; (next < asks.size() || !flights.empty()) && SteadyClock::now() < manner.deadline;) {
      if (SteadyClock::now() >= manner.last_start) next = asks.size();
      for (; next < asks.size() && flights.size() < manner.at_once; ++next)
        start(flights.emplace_back(asks[next], next));
      client_.poll();
      for (auto flight = flights.begin(); flight != flights.end();) {
        if (!flight->exchange->advance() || !land(*flight)) {
          ++flight;
          continue;
        }
        if (!use(flight->index, flight->reply)) return;
        flight = flights.erase(flight);
      }
    }
  }

 private:
  struct Flight {
    Flight(const Ask& asked, size_t position) : ask(asked), index(position) {}

    const Ask& ask;
    const size_t index;
    unsigned tries = 0;
    Reply reply;
    std::unique_ptr<Exchange> exchange;
  };

  Mirror& mirror() { return client_.mirrors[0]; }

  void adopt(const Manner& manner) {
    mirror().base.query = plain_query_;
    mirror().headers = plain_headers_;
    mirror().garbles_ranges = false;
    if (manner.evades_caches) mirror().base.add_query("shoal-doctor=" + random_hex(8));
    if (manner.offers_gzip) mirror().headers.emplace_back("Accept-Encoding: gzip, deflate, br, zstd");
  }

  void start(Flight& flight) {
    flight.reply = {};
    flight.exchange = std::make_unique<Exchange>(
        client_, 0, Wish{.path = flight.ask.path, .range = flight.ask.range},
        [&flight](uint64_t offset, ByteView bytes) { return take(flight, offset, bytes); });
  }

  static bool take(Flight& flight, uint64_t offset, ByteView bytes) {
    const Extent wanted = flight.ask.range.value_or(Extent{0, flight.ask.max_size});
    const uint64_t end = offset + bytes.size();
    if (flight.ask.range && flight.exchange->is_whole_file()) return false;
    if (!flight.ask.range && end > wanted.end()) flight.reply.fault = too_large(flight.ask);
    // A CDN may widen a range.
    const uint64_t from = std::clamp(wanted.offset, offset, end);
    append(flight.reply.body, bytes.subspan(from - offset, std::clamp(wanted.end(), from, end) - from));
    return end <= wanted.end();
  }

  // Returns false if it was started again.
  bool land(Flight& flight) {
    const Exchange& exchange = *flight.exchange;
    Reply& reply = flight.reply;
    if (!reply.fault) reply.fault = exchange.fault();
    reply.head = exchange.head();
    reply.ignored_range = flight.ask.range && exchange.is_whole_file();
    reply.file_size = exchange.file_size();
    if (!reply.fault) return true;
    reply.body.clear();
    if (flight.ask.is_likely_absent) return true;
    // This renews credentials that were refused. Requests that still had the old ones get a free try.
    const bool is_fresh = client_.mirrors.report(exchange.visit(), flight.ask.path, *reply.fault);
    if (is_fresh || reply.fault->is_about_mirror()) ++flight.tries;
    if (!reply.is_outage() || flight.tries == kTries) return true;
    start(flight);
    return false;
  }

  WebClient client_;
  std::string plain_query_;
  std::vector<std::string> plain_headers_;
};

}  // namespace

Reply Place::fetch(const Ask& ask, Manner manner) {
  manner.deadline = std::min(manner.deadline, SteadyClock::now() + kLongestFetch);
  Reply result{Fault{Fault::Kind::failing, "the reply comes too slowly"}};
  fetch_all({&ask, 1}, manner, [&](size_t, Reply& reply) {
    result = std::move(reply);
    return true;
  });
  return result;
}

std::unique_ptr<Place> open_place(Context& context, const std::string& location, NetworkOptions network,
                                  bool is_own) {
  open_source(context, {&location, 1}, network);  // for its verdict on the location and the headers
  if (const auto url = Url::parse(location))
    return std::make_unique<WebPlace>(context, *url, std::move(network), is_own);
  return std::make_unique<FolderPlace>(context, to_path(location));
}

}  // namespace shoal::doctor
