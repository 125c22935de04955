#include "protocol/title_file.h"

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/settings_file.h"
#include "protocol/text.h"

namespace shoal {
namespace {

constexpr std::array<std::string_view, 7> kKeys{"format",         "title",     "urls",   "key_set",
                                                "root_threshold", "root_keys", "signers"};

uint32_t number_up_to(const SettingsFile& file, const std::string& key, size_t most) {
  const int64_t value = file.number(key).value_or(1);
  if (value < 1 || static_cast<size_t>(value) > most) {
    fail(ErrorCode::usage, "'{}' must be from 1 to {}; get a new title file, or a newer Shoal", key, most);
  }
  return static_cast<uint32_t>(value);
}

std::string toml_keys(std::span<const PublicKey> keys) {
  std::string text;
  for (const PublicKey& key : keys) text += fmt::format("'''\n{}''',\n", key.pem());
  return text;
}

}  // namespace

std::string format_title_file(const KeySet& keys, std::span<const std::string> urls) {
  std::string text = fmt::format(
      "# A Shoal title file. It is public: ship it with the launcher.\nformat = {}\ntitle = {}\nurls = [",
      limits::kFormatVersion, toml_string(keys.title));
  for (const std::string& url : urls) {
    check_public_url(url);
    text += (&url == urls.data() ? "" : ", ") + toml_string(url);
  }
  return text + fmt::format("]\nkey_set = {}\nroot_threshold = {}\nroot_keys = [\n{}]\nsigners = [\n{}{}]\n",
                            keys.number, keys.root_threshold, toml_keys(keys.root_keys),
                            toml_keys(keys.signing_keys), toml_keys(keys.former_signing_keys));
}

TitleFile parse_title_file(std::string_view text) {
  if (text.find("PRIVATE KEY-----") != std::string_view::npos) {
    fail(ErrorCode::usage, "this is a private key, which players must never get; give the .pub file");
  }
  if (fold_case(printable(text)).find("root_keys") == std::string::npos) {
    return {.trust = {.root_keys = {PublicKey::from_pem(text)}}};
  }
  const SettingsFile file(text, kKeys);
  number_up_to(file, "format", limits::kFormatVersion);
  TitleFile title{.trust = {.title = file.text("title").value_or("")}, .urls = file.list("urls")};
  check_label(title.trust.title, "title");
  for (const std::string& url : title.urls) check_public_url(url);
  const std::vector<std::string> roots = file.list("root_keys");
  const std::vector<std::string> signers = file.list("signers");
  constexpr size_t kMostSigners = limits::kKeys + limits::kKeySets;
  if (roots.empty() || roots.size() > limits::kKeys || title.urls.size() > limits::kMirrors ||
      signers.size() > kMostSigners) {
    fail(ErrorCode::usage,
         "a title file holds 1 to {} root keys, and at most {} signers and {} URLs; write it with `shoal "
         "title`",
         limits::kKeys, kMostSigners, limits::kMirrors);
  }
  for (const std::string& pem : roots) title.trust.root_keys.push_back(PublicKey::from_pem(pem));
  // They let an installed release start, and never vouch for a channel.
  for (const std::string& pem : signers) title.trust.former_signing_keys.push_back(PublicKey::from_pem(pem));
  title.trust.root_threshold = number_up_to(file, "root_threshold", roots.size());
  title.trust.number = number_up_to(file, "key_set", limits::kKeySets) - 1;
  return title;
}

}  // namespace shoal
