#include "engine/doctor/needed_objects.h"

#include <algorithm>
#include <random>
#include <unordered_set>

#include "engine/repository/dropped.h"
#include "engine/repository/objects.h"
#include "engine/repository/release_objects.h"

namespace shoal::doctor {
namespace {

// Reads objects whole, so that it works where ranges do not, and remembers the ones that no place had.
class PlacesSource final : public Source {
 public:
  explicit PlacesSource(std::span<Place* const> places) : places_(places) {}

  bool read_file(const std::string& path, size_t max_size, Presence, const AcceptFile& accept) override {
    return std::ranges::any_of(places_, [&](Place* place) {
      const Reply reply = place->fetch({.path = path, .max_size = max_size, .is_likely_absent = true});
      return !reply.fault && !refusal_from([&] { accept(reply.body); });
    });
  }

  void read_parts(std::span<const Part> parts, const AcceptPart& accept, const PartOptions&) override {
    for (size_t index = 0; index < parts.size(); ++index) {
      const auto& [object, extent] = parts[index];
      if (extent.end() > object.size) fail(ErrorCode::damaged, "a layout points outside an object");
      if (object != last_) last_bytes_ = fetch(object);
      last_ = object;
      accept(index, ByteView(last_bytes_).subspan(extent.offset, extent.size), 0);
    }
  }

  void add_mirrors(std::span<const std::string>) override {}
  uint64_t bytes_received() const override { return 0; }
  uint64_t requests_made() const override { return 0; }

  const std::vector<ObjectRef>& failed() const { return failed_; }

 private:
  Bytes fetch(const ObjectRef& object) {
    for (Place* const place : places_) {
      Reply reply = place->fetch({object_path(object.id), object.size});
      if (reply.body.size() == object.size && sha256(reply.body) == object.id) return std::move(reply.body);
    }
    failed_.push_back(object);
    fail(ErrorCode::unavailable, "no place has a good copy of {}", object_path(object.id));
  }

  std::span<Place* const> places_;
  ObjectRef last_;
  Bytes last_bytes_;
  std::vector<ObjectRef> failed_;
};

}  // namespace

NeededObjects list_needed_objects(Context& context, std::span<Place* const> places, const Channel& channel,
                                  const std::string& version) {
  PlacesSource source(places);
  NeededObjects needed;
  const auto attempt = [&](const auto& read) {
    const auto guarded = [&] {
      if (const auto refusal = refusal_from(read)) needed.failure = refusal->what();
    };
    if (const auto error = catch_error(ErrorCode::unavailable, guarded)) needed.failure = error->what();
  };

  std::vector<Offer> offers = channel.offers;
  if (!version.empty()) {
    attempt([&] {
      const std::optional<Offer> offer = find_version(source, channel, version);
      needed.lacks_version = !offer;
      if (!offer) return;
      needed.has_dropped_version = catch_error(ErrorCode::no_release, [&] {
                                     explain_if_dropped(source, channel, *offer);
                                   }).has_value();
      if (!needed.has_dropped_version) offers.insert(offers.begin(), *offer);
    });
  }
  std::vector<ObjectRef> metadata{channel.history};
  std::vector<ObjectRef> content;
  for (const Offer& offer : offers) {
    attempt([&] {
      const ReleaseObjects release = list_release_objects(context, source, offer);
      metadata.insert(metadata.end(), release.metadata.begin(), release.metadata.end());
      std::ranges::copy(release.all(), std::back_inserter(content));
    });
  }
  std::ranges::shuffle(content, std::minstd_rand(std::random_device{}()));

  std::unordered_set<Hash> seen;
  for (const std::vector<ObjectRef>& list : {source.failed(), metadata, content}) {
    for (const ObjectRef& object : list) {
      if (seen.insert(object.id).second) needed.objects.push_back(object);
    }
  }
  return needed;
}

}  // namespace shoal::doctor
