#include "engine/bucket/signature.h"

#include <fmt/chrono.h>

#include "protocol/hmac.h"

namespace shoal::bucket {
namespace {

std::string escape(std::string_view text, std::string_view plain_marks) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                          (letter >= '0' && letter <= '9') || plain_marks.find(letter) != plain_marks.npos;
    escaped += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<uint8_t>(letter));
  }
  return escaped;
}

}  // namespace

std::string escape_path(std::string_view path) {
  return escape(path, "-._~/");
}

std::string to_query(const Fields& parameters) {
  std::string query;
  for (const auto& [name, value] : parameters)
    query += fmt::format("{}{}={}", query.empty() ? "" : "&", name, escape(value, "-._~"));
  return query;
}

std::vector<std::string> sign_request(const BucketOptions& account, std::string_view method, const Url& url,
                                      Fields headers, const Hash& payload, int64_t seconds_since_1970) {
  const std::string time =
      fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(static_cast<std::time_t>(seconds_since_1970)));
  headers["host"] = url.host;
  headers["x-amz-date"] = time;
  headers["x-amz-content-sha256"] = payload.hex();
  if (!account.session_token.empty()) headers["x-amz-security-token"] = account.session_token;

  std::vector<std::string> lines;
  std::string listed;
  std::string names;
  for (const auto& [name, value] : headers) {
    lines.push_back(fmt::format("{}: {}", name, value));
    listed += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }
  const std::string request = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", method, url.path.empty() ? "/" : url.path,
                                          url.query, listed, names, payload.hex());

  const std::string day = time.substr(0, time.find('T'));
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, account.region);
  Hash key = hmac_sha256(as_bytes("AWS4" + account.secret_key), as_bytes(day));
  for (const std::string_view step : std::array<std::string_view, 3>{account.region, "s3", "aws4_request"})
    key = hmac_sha256(key.bytes, as_bytes(step));
  const Hash signature = hmac_sha256(
      key.bytes,
      as_bytes(fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, sha256(as_bytes(request)).hex())));
  lines.push_back(
      fmt::format("authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  account.access_key, scope, names, signature.hex()));
  return lines;
}

}  // namespace shoal::bucket
