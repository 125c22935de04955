// Keys, and the documents that they sign.
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "protocol/channel.h"
#include "protocol/limits.h"
#include "protocol/signed_document.h"
#include "protocol/text.h"
#include "protocol/title_file.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

// A key as other tools write it.
struct ForeignKey {
  template <typename... Parameters>
  explicit ForeignKey(const char* algorithm, Parameters... parameters)
      : key(EVP_PKEY_Q_keygen(nullptr, nullptr, algorithm, parameters...), EVP_PKEY_free) {}

  template <typename Writer>
  std::string text(Writer write) const {
    const std::unique_ptr<BIO, int (*)(BIO*)> buffer(BIO_new(BIO_s_mem()), BIO_free);
    REQUIRE(write(buffer.get(), key.get()) == 1);
    char* data = nullptr;
    const long size = BIO_get_mem_data(buffer.get(), &data);
    return {data, static_cast<size_t>(size)};
  }

  std::string private_pem(std::string passphrase = "") const {
    return text([&](BIO* to, EVP_PKEY* from) {
      return PEM_write_bio_PrivateKey(to, from, passphrase.empty() ? nullptr : EVP_aes_128_cbc(), nullptr, 0,
                                      nullptr, passphrase.data());
    });
  }

  std::shared_ptr<EVP_PKEY> key;
};

std::string as_notepad_saves(std::string_view text) {
  std::string saved = "\xef\xbb\xbf";
  for (const std::string_view line : split(text, '\n')) saved += std::string(line) + "\r\n";
  return saved;
}

std::vector<PublicKey> public_keys(const std::vector<PrivateKey>& keys) {
  std::vector<PublicKey> parts;
  parts.reserve(keys.size());
  for (const PrivateKey& key : keys) parts.push_back(key.public_key());
  return parts;
}

struct ThreeKeys {
  PrivateKey a = PrivateKey::generate();
  PrivateKey b = PrivateKey::generate();
  PrivateKey c = PrivateKey::generate();
  ByteView payload = as_bytes("payload");
  Subject subject{DocumentType::channel, "game", "stable"};
};

TEST_CASE("P-256, Ed25519 and RSA keys sign and verify, however an editor saved them") {
  for (const ForeignKey& made :
       {ForeignKey("EC", "P-256"), ForeignKey("ED25519"), ForeignKey("RSA", size_t{2048})}) {
    const PrivateKey key = PrivateKey::from_pem(as_notepad_saves(made.private_pem()));
    const PublicKey public_key = PublicKey::from_pem(as_notepad_saves(made.text(PEM_write_bio_PUBKEY)));
    CHECK(public_key == PrivateKey::from_pem(key.pem()).public_key());
    CHECK(public_key == PublicKey::from_pem(public_key.pem()));

    Bytes signature = key.sign(as_bytes("message"));
    CHECK(public_key.verifies(as_bytes("message"), signature));
    CHECK_FALSE(public_key.verifies(as_bytes("massage"), signature));
    CHECK_FALSE(public_key.verifies(as_bytes("message"), {}));
    signature.back() ^= 1;
    CHECK_FALSE(public_key.verifies(as_bytes("message"), signature));
  }
}

TEST_CASE("weak, unsupported, locked and swapped keys are refused") {
  for (const ForeignKey& made : {ForeignKey("RSA", size_t{1024}), ForeignKey("EC", "P-192")}) {
    CHECK_THAT(message_of([&] { PrivateKey::from_pem(made.private_pem()); }), Catch::Contains("2048 bits"));
    CHECK(error_of([&] { PublicKey::from_pem(made.text(PEM_write_bio_PUBKEY)); }) == ErrorCode::usage);
  }
  const ForeignKey good("ED25519");
  CHECK_THAT(message_of([&] { PrivateKey::from_pem(good.private_pem("secret")); }),
             Catch::Contains("passphrase"));
  CHECK(error_of([&] { PrivateKey::from_pem(good.text(PEM_write_bio_PUBKEY)); }) == ErrorCode::usage);
  CHECK(error_of([&] { PublicKey::from_pem(""); }) == ErrorCode::usage);
  CHECK_FALSE(PublicKey("not DER").verifies({}, {}));
}

TEST_CASE_METHOD(ThreeKeys, "a signature holds for one type, title and name") {
  const Bytes file = SignedDocument::sign(subject, payload, {&a, 1});
  const auto open = [&](ByteView bytes, const Subject& expected) {
    return error_of([&] { SignedDocument::parse(bytes).verified_payload(expected, public_keys({a})); });
  };
  CHECK(open(file, subject) == std::nullopt);
  for (const Subject& other :
       {Subject{DocumentType::key_set, "game", "stable"}, Subject{DocumentType::channel, "demo", "stable"},
        Subject{DocumentType::channel, "game", "canary"}}) {
    CHECK(open(file, other) == ErrorCode::untrusted);
    // The envelope comes before the signatures, and is as long for each subject.
    Bytes relabelled = file;
    const Bytes envelope = SignedDocument::sign(other, payload, {});
    std::ranges::copy(envelope, relabelled.begin());
    CHECK_THAT(
        message_of([&] { SignedDocument::parse(relabelled).verified_payload(other, public_keys({a})); }),
        Catch::Contains("0 of the 1"));
  }
  for (size_t at = 0; at < file.size(); ++at) {
    Bytes changed = file;
    changed[at] ^= 4;
    REQUIRE(open(changed, subject).has_value());
  }
}

TEST_CASE_METHOD(ThreeKeys, "a threshold counts different trusted keys") {
  const auto open = [&](const std::vector<PrivateKey>& signers, const std::vector<PrivateKey>& trusted,
                        size_t threshold) {
    const Bytes file = SignedDocument::sign(subject, payload, signers);
    return error_of(
        [&] { SignedDocument::parse(file).verified_payload(subject, public_keys(trusted), threshold); });
  };
  CHECK(open({a, c}, {a, b, c}, 2) == std::nullopt);
  CHECK(open({a, c}, {a, b}, 2) == ErrorCode::untrusted);
  CHECK(open({a, a}, {a, a}, 2) == ErrorCode::untrusted);
  CHECK(open({}, {a}, 0) == ErrorCode::untrusted);
  std::vector<PrivateKey> crowd{a};
  while (crowd.size() <= 2 * limits::kKeys) crowd.push_back(PrivateKey::generate());
  CHECK(open(crowd, {a}, 1) == ErrorCode::damaged);
}

TEST_CASE_METHOD(ThreeKeys, "the next key set needs the old root keys, its own, and the next number") {
  const KeySet first{"game", 1, public_keys({a}), 1, public_keys({a})};
  KeySet second{"game", 2, public_keys({b}), 1, public_keys({c})};
  const auto open = [&](const std::vector<PrivateKey>& signers) {
    return error_of([&] {
      const KeySet opened = open_next_key_set(first, sign_key_set(second, signers));
      CHECK(opened == second);
    });
  };
  CHECK(open_first_key_set(sign_key_set(first, {&a, 1})) == first);
  CHECK(open({a, b}) == std::nullopt);
  CHECK(open({a}) == ErrorCode::untrusted);
  CHECK(open({b}) == ErrorCode::untrusted);
  second.root_threshold = 2;
  CHECK(open({a, b}) == ErrorCode::damaged);
  second = {"game", 3, public_keys({a})};
  CHECK(open({a}) == ErrorCode::untrusted);
  second = {"demo", 2, public_keys({a})};
  CHECK(open({a}) == ErrorCode::untrusted);
}

TEST_CASE_METHOD(ThreeKeys, "stored key sets count only if the host's roots lead to them") {
  const KeySet first{"game", 1, public_keys({a}), 1, public_keys({a})};
  const KeySet second{"game", 2, public_keys({b}), 1, public_keys({b}), public_keys({a})};
  const KeySet third{"game", 3, public_keys({b}), 1, public_keys({c}), public_keys({a, b})};
  std::vector<Bytes> files{sign_key_set(first, {&a, 1}), sign_key_set(second, std::vector{a, b}),
                           sign_key_set(third, {&b, 1})};
  const auto refusal = [&](const KeySet& trust) { return error_of([&] { verified_keys(trust, files); }); };
  CHECK(verified_keys({.root_keys = public_keys({a})}, files) == third);
  CHECK(verified_keys({"game", 7, public_keys({b})}, files) == third);
  CHECK(refusal({.root_keys = public_keys({c})}) == ErrorCode::untrusted);
  CHECK(refusal({"demo", 0, public_keys({a})}) == ErrorCode::untrusted);
  CHECK(refusal({"game", 0, public_keys({a, c}), 2}) == ErrorCode::untrusted);

  const Bytes channel = SignedDocument::sign(subject, encode_key_set(third), {&a, 1});
  for (const Bytes& forged : {sign_key_set(third, {&c, 1}), channel, Bytes{1, 2, 3}}) {
    files.back() = forged;
    CHECK(refusal({.root_keys = public_keys({a})}) == ErrorCode::untrusted);
  }
  files.clear();
  CHECK(refusal(first) == ErrorCode::untrusted);
}

TEST_CASE_METHOD(ThreeKeys, "an installed release may be signed by a present or a former signing key") {
  const KeySet keys{"game", 2, public_keys({a}), 1, public_keys({b}), public_keys({c})};
  const auto refusal = [&](const PrivateKey& signer, const std::string& title) {
    const Bytes file = SignedDocument::sign({DocumentType::release, title, ""}, payload, {&signer, 1});
    return error_of([&] { check_release_signer(keys, file); });
  };
  CHECK(refusal(b, "game") == std::nullopt);
  CHECK(refusal(c, "game") == std::nullopt);
  CHECK(refusal(a, "game") == ErrorCode::untrusted);
  CHECK(refusal(b, "demo") == ErrorCode::untrusted);
}

TEST_CASE_METHOD(ThreeKeys, "a channel is signed by a signing key, and claims no future key set") {
  const KeySet keys{"game", 1, public_keys({a}), 1, public_keys({b})};
  const ObjectRef object{sha256(payload), 7};
  Channel channel{{1, 5}, {{"1.0", object.id, object}}, {"https://cdn.example.com"}, object};
  const auto open = [&](const PrivateKey& signer) {
    return error_of([&] {
      const Channel opened = open_channel(sign_channel(channel, "stable", "game", signer), "stable", keys);
      CHECK(opened == channel);
    });
  };
  CHECK(open(b) == std::nullopt);
  CHECK(open(a) == ErrorCode::untrusted);
  channel.position.key_set = 2;
  CHECK(open(b) == ErrorCode::untrusted);
  channel.offers.clear();
  CHECK(open(b) == ErrorCode::damaged);
}

TEST_CASE_METHOD(ThreeKeys, "a title file trusts the key set that it was made from") {
  const KeySet keys{"太空 \"game\" \\ 2", 3, public_keys({a, b, c}), 2, public_keys({c})};
  const std::vector<std::string> urls{"https://cdn.example.com/a b", "http://mirror.example.com"};
  const TitleFile title = parse_title_file(as_notepad_saves(format_title_file(keys, urls)));
  CHECK(title.urls == urls);
  CHECK(open_next_key_set(title.trust, sign_key_set(keys, std::vector{a, c})) == keys);
  CHECK(error_of([&] {
          open_next_key_set(title.trust, sign_key_set(keys, {&a, 1}));
        }) == ErrorCode::untrusted);

  CHECK(parse_title_file(a.public_key().pem()).trust == KeySet{.root_keys = public_keys({a})});
  CHECK_THAT(message_of([&] { parse_title_file(a.pem()); }), Catch::Contains("private key"));
  CHECK(error_of([&] { parse_title_file("title = 'game'\nroot_keys = []"); }) == ErrorCode::usage);
  CHECK(error_of([&] { format_title_file(keys, std::array{urls[0] + "?token=1"}); }) == ErrorCode::usage);
}

}  // namespace
}  // namespace shoal::testing
