// The parts of the S3 client that need no server. tests/e2e/test_buckets.py has the rest.
#include "engine/bucket/account.h"

#include "engine/bucket/place.h"
#include "engine/bucket/signature.h"
#include "tests/support/testing.h"

namespace shoal::bucket {
namespace {

using Texts = std::map<std::string, std::string>;

BucketOptions account_from(const AccountChoice& choice, Texts variables, Texts files) {
  variables["HOME"] = "/home";
  return find_account(choice, {[&](const std::string& name) { return variables[name]; },
                               [&](const std::string& path) { return files[path]; }});
}

TEST_CASE("bucket: a request is signed as in Amazon's worked example") {
  const BucketOptions account{.region = "us-east-1",
                              .access_key = "AKIAIOSFODNN7EXAMPLE",
                              .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
  const Url url{.scheme = "https", .host = "examplebucket.s3.amazonaws.com", .path = "/test.txt"};
  const auto headers = sign_request(account, "GET", url, {{"range", "bytes=0-9"}}, sha256({}), 1369353600);
  CHECK(headers.back().ends_with("=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
}

TEST_CASE("bucket: an address becomes URLs") {
  const auto url_of = [](const char* location, const char* endpoint) {
    return Place(location, {.endpoint = endpoint, .region = "eu-west-1"}).url_of("keys/1.bin").text();
  };
  CHECK(url_of("s3://games", "") == "https://games.s3.eu-west-1.amazonaws.com/keys/1.bin");
  CHECK(url_of("S3://a.b//x y/", "") == "https://s3.eu-west-1.amazonaws.com/a.b/x%20y/keys/1.bin");
  CHECK(url_of("s3://games/a", "http://store.test:9000/") == "http://store.test:9000/games/a/keys/1.bin");
  CHECK(url_of("s3://games/a", "https://{bucket}.store.test") == "https://games.store.test/a/keys/1.bin");
  for (const char* wrong : {"s3://", "s3:///a", "s3://games/../a", "s3://me:secret@games", "s3://games/a\nb"})
    CHECK(catch_error(ErrorCode::usage, [&] { url_of(wrong, ""); }));
  CHECK(catch_error(ErrorCode::usage, [&] { url_of("s3://games", "store.test"); }));
}

TEST_CASE("bucket: keys come whole from the environment or from one profile") {
  const Texts files{
      {"/home/.aws/config",
       "[default]\nregion = eu-west-1\n[profile ci]\nservices = own\n"
       "[services own]\nec2 =\n  endpoint_url = http://other.test\ns3 =\n  endpoint_url = "
       "http://store.test\n"},
      {"/home/.aws/credentials",
       "[default]\naws_access_key_id = D\naws_secret_access_key = d\naws_session_token = t\n"
       "[ci]\n# aws_access_key_id = old\naws_access_key_id='C' # new\naws_secret_access_key=c=\n"}};
  const Texts keys{{"AWS_ACCESS_KEY_ID", "E"}, {"AWS_SECRET_ACCESS_KEY", "e\r\n"}};

  CHECK(account_from({}, {}, files).session_token == "t");
  const BucketOptions of_environment = account_from({}, keys, files);
  CHECK(of_environment.secret_key == "e");
  CHECK(of_environment.session_token.empty());
  CHECK(of_environment.region == "eu-west-1");
  for (const BucketOptions& chosen :
       {account_from({.profile = "ci"}, keys, files), account_from({}, {{"AWS_PROFILE", "ci"}}, files)}) {
    CHECK(chosen.access_key + chosen.secret_key == "Cc=");
    CHECK(chosen.endpoint == "http://store.test");
  }
  CHECK(catch_error(ErrorCode::usage, [&] { account_from({.profile = "absent"}, keys, files); }));
  CHECK(catch_error(ErrorCode::usage, [&] { account_from({}, {}, {}); }));
}

}  // namespace
}  // namespace shoal::bucket
