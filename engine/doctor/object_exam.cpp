#include "engine/doctor/object_exam.h"

#include <utility>

#include "engine/doctor/channel_exam.h"
#include "engine/doctor/headers.h"

namespace shoal::doctor {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kQuickBytes = 64 * kMiB;
constexpr auto kQuickHashing = 10s;
constexpr auto kQuickProbing = 15s;
constexpr auto kLongestProbing = 5min;
constexpr size_t kDownloadsAtOnce = 4;
constexpr size_t kProbesAtOnce = 16;
constexpr uint64_t kSampleSize = 4 * kKiB;
// CloudFront, for one, compresses nothing outside these sizes.
constexpr uint64_t kLargestCompressed = 1'000'000;
constexpr uint64_t kSmallestCompressed = 1'000;

class ObjectExam {
 public:
  ObjectExam(Context& context, Place& place, std::span<const ObjectRef> objects, Examination& exam)
      : context_(context), place_(place), objects_(objects), exam_(exam), is_checked_(objects.size()) {}

  void run(bool full) {
    exam_.objects = objects_.size();
    hash(full);
    if (!is_down_) probe();
    report_objects();
    if (is_down_ || !is_web_) return;
    if (sample_) judge_ranges(*sample_);
    judge_compression();
    const Reply absent = place_.fetch({object_path(sha256(as_bytes(random_hex(16)))), 1, {}, true});
    if (absent.is_missing()) judge_absence_caching(absent.head, "an object", exam_.findings);
  }

 private:
  // The middle of the largest object that was found whole.
  struct Sample {
    ObjectRef object;
    Extent extent;
    Bytes bytes;
  };

  void hash(bool full) {
    std::vector<Ask> asks;
    std::vector<size_t> chosen;
    uint64_t bytes = 0;
    for (size_t index = 0; index < objects_.size(); ++index) {
      if (!full && bytes + objects_[index].size > kQuickBytes) continue;
      bytes += objects_[index].size;
      asks.push_back({object_path(objects_[index].id), objects_[index].size});
      chosen.push_back(index);
    }
    context_.progress.total += bytes;
    Manner manner{.at_once = kDownloadsAtOnce};
    if (!full) manner.deadline = SteadyClock::now() + kQuickHashing;
    place_.fetch_all(asks, manner, [&](size_t position, Reply& reply) {
      const ObjectRef& object = objects_[chosen[position]];
      context_.progress.done += object.size;
      if (!reply.fault) reply.file_size = reply.body.size();
      if (!accept(chosen[position], reply)) return !is_down_;
      ++exam_.objects_hashed;
      if (sha256(reply.body) != object.id) {
        note(damaged_, object, "its bytes do not match its name");
      } else if (!sample_ || object.size > sample_->object.size) {
        const Extent middle{object.size / 2, std::min(kSampleSize, object.size - object.size / 2)};
        sample_ = {object, middle, to_bytes(ByteView(reply.body).subspan(middle.offset, middle.size))};
      }
      return true;
    });
  }

  // The last byte is the cheapest proof that an object is all there.
  void probe() {
    std::vector<Ask> asks;
    std::vector<size_t> chosen;
    for (size_t index = 0; index < objects_.size(); ++index) {
      if (is_checked_[index]) continue;
      const ObjectRef& object = objects_[index];
      asks.push_back({object_path(object.id), object.size, Extent{object.size - 1, 1}});
      chosen.push_back(index);
    }
    // Those under way are heard out, or a server that stalls would pass for one that is merely slow.
    const auto now = SteadyClock::now();
    place_.fetch_all(
        asks,
        {.at_once = kProbesAtOnce, .deadline = now + kLongestProbing, .last_start = now + kQuickProbing},
        [&](size_t position, Reply& reply) {
          accept(chosen[position], reply);
          return !is_down_;
        });
  }

  // Returns whether the object is there, with the right size.
  bool accept(size_t index, const Reply& reply) {
    const ObjectRef& object = objects_[index];
    if (reply.fault && reply.is_outage() && !reply.is_missing()) {
      exam_.findings.push_back(unreachable(object_path(object.id), *reply.fault));
      is_down_ = true;
      return false;
    }
    is_checked_[index] = true;
    ++exam_.objects_checked;
    if (!reply.is_missing()) note_headers(reply.head);
    if (reply.fault) {
      note(reply.is_missing() ? missing_ : damaged_, object, reply.fault->reason);
      return false;
    }
    const uint64_t size = reply.file_size.value_or(object.size);
    if (size != object.size)
      note(damaged_, object, fmt::format("it has {} bytes, not {}", size, object.size));
    return size == object.size;
  }

  void note_headers(const HttpHead& head) {
    if (head.status / 100 != 2) return;
    if (!std::exchange(is_web_, true)) judge_object_caching(head, exam_.findings);
    if (head.encoded) encoding_ = head.header("content-encoding");
  }

  struct Casualties {
    std::vector<std::string> paths;
    std::string first_reason;
  };

  static void note(Casualties& casualties, const ObjectRef& object, const std::string& reason) {
    if (casualties.paths.empty()) casualties.first_reason = reason;
    casualties.paths.push_back(object_path(object.id));
  }

  void report_objects() {
    const auto report = [&](const Kind& kind, Casualties& casualties, std::string_view state,
                            const char* fix) {
      const size_t count = casualties.paths.size();
      if (count == 0) return;
      exam_.findings.push_back(
          {kind,
           fmt::format("{} of {} objects {} {} ({}{}).", count, objects_.size(), count == 1 ? "is" : "are",
                       state, count == 1 ? "" : "the first: ", casualties.first_reason),
           fix, std::move(casualties.paths)});
    };
    report(kMissingObjects, missing_, "missing",
           "Upload objects/ again, always before the channel, and purge these paths from the CDN. `shoal "
           "check` tells whether the studio's repository has them.");
    report(kDamagedObjects, damaged_, "damaged",
           "Upload these again, unchanged, and purge them from the CDN. `shoal check` tells whether the "
           "studio's copies are whole.");
  }

  void judge_ranges(const Sample& sample) {
    const std::string path = object_path(sample.object.id);
    const Reply reply = place_.fetch({path, sample.object.size, sample.extent});
    if (reply.fault && reply.is_outage()) {
      exam_.findings.push_back(unreachable(path, *reply.fault));
    } else if (reply.ignored_range) {
      exam_.findings.push_back(
          {kRangesIgnored,
           "A request for a range gets the whole object, so updates download far more than they need.",
           "Let the server and the CDN answer `Range` with 206. In nginx, remove `max_ranges 0`, compression "
           "and filters; a caching proxy needs `slice`."});
    } else if (reply.body != sample.bytes) {
      exam_.findings.push_back({kWrongRanges,
                                fmt::format("An object is right as a whole, but a range of it is not ({}).",
                                            reply.fault ? reply.fault->reason : "it has other bytes"),
                                "Turn compression off, and check that each cache keys on the range, or keeps "
                                "whole objects. Then purge objects/.",
                                {path}});
    }
  }

  // Shoal asks for plain bytes, but a proxy or a host's own HTTP client may not.
  void judge_compression() {
    const bool is_forced = !encoding_.empty();
    const auto fits = [](const ObjectRef& object) {
      return object.size >= kSmallestCompressed && object.size <= kLargestCompressed;
    };
    if (!is_forced) {
      const auto found = std::ranges::find_if(objects_, fits);
      const ObjectRef& object = found != objects_.end() ? *found
                                : sample_               ? sample_->object
                                                        : objects_.front();
      // The headers tell, so the body is cut short.
      note_headers(place_.fetch({object_path(object.id), 1, {}, true}, {.offers_gzip = true}).head);
    }
    if (encoding_.empty()) return;
    exam_.findings.push_back({kRecompression,
                              fmt::format("Objects come with `Content-Encoding: {}` {}. They are compressed "
                                          "already, and this breaks ranges.",
                                          printable(encoding_.substr(0, 40)),
                                          is_forced ? "even when plain bytes are asked for"
                                                    : "to any client or proxy that accepts it"),
                              "Serve them as application/octet-stream, with compression off and no "
                              "Content-Encoding in their metadata."});
  }

  Context& context_;
  Place& place_;
  std::span<const ObjectRef> objects_;
  Examination& exam_;
  std::vector<bool> is_checked_;
  Casualties missing_;
  Casualties damaged_;
  std::optional<Sample> sample_;
  std::string encoding_;
  bool is_web_ = false;
  bool is_down_ = false;
};

}  // namespace

void examine_objects(Context& context, Place& place, std::span<const ObjectRef> objects, bool full,
                     Examination& exam) {
  ObjectExam(context, place, objects, exam).run(full);
}

}  // namespace shoal::doctor
