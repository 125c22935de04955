#include "tests/support/studio.h"

#include "engine/publish/layout_writer.h"
#include "engine/publish/own_repository.h"
#include "engine/repository/objects.h"

namespace shoal::testing {
namespace {

const Offer& newest_offer(const OwnRepository& repository, const OfferRequest& request) {
  return repository.channels().at(request.channel).offers.front();
}

Layout newest_layout(OwnRepository& repository, const OfferRequest& request) {
  return decode_layout(fetch_object(repository.source(), newest_offer(repository, request).layout));
}

}  // namespace

const PrivateKey& studio_key() {
  static const PrivateKey key = PrivateKey::generate();
  return key;
}

Studio::Studio(FileSystem& fs)
    : context(fs),
      request{.repository = kRepository, .key = studio_key(), .effort = Effort::fast},
      build{.folder = kBuild, .config = {.title = kTitle, .user = Globs({"*.ini"})}} {
  context.threads = 1;
  context.log_sink = [this](LogLevel, const std::string& line) { log += line + "\n"; };
}

void Studio::write_build(const Tree& tree) {
  remove_tree(context.fs, build.folder);
  write_tree(context.fs, build.folder, tree);
}

PublishReport Studio::publish_build(const std::string& version) {
  request.version = version;
  return shoal::publish(context, request, build);
}

PublishReport Studio::publish(const std::string& version, const Tree& tree) {
  write_build(tree);
  PublishReport report = publish_build(version);
  remove_tree(context.fs, build.folder);
  return report;
}

void Studio::offer_unchecked(const std::string& version, const std::vector<Entry>& entries) {
  const Release release = sign_release({.entries = entries}, {version}, build.config.title, request.key);
  edit_repository(context, request.repository, [&](OwnRepository& repository) {
    const Layout layout = write_metadata(repository.writer(), release, {}, request.effort);
    repository.change(request.channel,
                      {Offer{version, release.id, repository.writer().add_object(encode_layout(layout))}},
                      request.key);
  });
}

PatchHeader Studio::newest_patch() {
  OwnRepository repository(context, request.repository);
  const PatchRef patch = newest_layout(repository, request).patches.at(0);
  const Bytes stored = fetch_object(repository.source(), patch.header);
  const Offer& offer = newest_offer(repository, request);
  size_t old_chunk_count = 0;
  walk_history(repository.source(), repository.channels().at(request.channel), [&](const Offer& old) {
    if (old.release == offer.release) return true;
    old_chunk_count = StoredRelease(context, repository.source(), old).release.manifest.chunks.size();
    return false;
  });
  return decode_patch_header(BlockDecoder().decode(stored, patch.header_plain_size), old_chunk_count);
}

void Studio::replace_newest_patch(const PatchHeader& header) {
  edit_repository(context, request.repository, [&](OwnRepository& repository) {
    Layout layout = newest_layout(repository, request);
    const Bytes plain = encode_patch_header(header);
    layout.patches.at(0).header = repository.writer().add_object(plain);
    layout.patches.at(0).header_plain_size = static_cast<uint32_t>(plain.size());
    Offer offer = newest_offer(repository, request);
    offer.layout = repository.writer().add_object(encode_layout(layout));
    repository.change(request.channel, {offer}, request.key);
  });
}

void Studio::add_key_set(const KeySet& keys, const std::vector<PrivateKey>& signers) {
  save_file(context.fs, to_path(request.repository.location) / key_set_path(keys.number),
            sign_key_set(keys, signers));
}

Path object_file(const ObjectRef& object) {
  return Path(kRepository) / object_path(object.id);
}

}  // namespace shoal::testing
