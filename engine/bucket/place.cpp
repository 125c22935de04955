#include "engine/bucket/place.h"

#include "engine/bucket/signature.h"
#include "protocol/text.h"

namespace shoal::bucket {
namespace {

constexpr std::string_view kScheme = "s3://";
constexpr std::string_view kBucketMark = "{bucket}";
// A key may have 1,024 bytes, and an object's path takes 79.
constexpr size_t kLongestLocation = 900;

bool is_host_name(std::string_view text) {
  return !text.empty() && text.front() != '.' &&
         ascii_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
}

std::string amazon_endpoint(const std::string& bucket, const std::string& region) {
  // A name with a dot would not match the certificate.
  return fmt::format("https://{}s3.{}.amazonaws.com{}", bucket.find('.') == bucket.npos ? "{bucket}." : "",
                     region, region.starts_with("cn-") ? ".cn" : "");
}

}  // namespace

Place::Place(std::string_view location, const BucketOptions& options) {
  const std::vector<std::string_view> steps = split(location.substr(kScheme.size()), '/');
  const std::string bucket(steps.front());
  bool is_valid =
      is_host_name(bucket) && location.size() <= kLongestLocation && printable(location) == location;
  for (const std::string_view step : std::span(steps).subspan(1)) {
    is_valid = is_valid && step != "." && step != "..";
    if (!step.empty()) prefix += fmt::format("{}/", step);
  }
  // It is not quoted, since people try to put their keys in it.
  if (!is_valid)
    fail(ErrorCode::usage, "that is no bucket's address; write s3://bucket/prefix, with no keys and no '..'");
  name = fmt::format("{}{}/{}", kScheme, bucket, prefix);
  name.pop_back();

  if (!is_host_name(options.region))
    fail(ErrorCode::usage, "'{:.40}' is not a region; write it like eu-west-1", printable(options.region));
  std::string endpoint =
      options.endpoint.empty() ? amazon_endpoint(bucket, options.region) : options.endpoint;
  const size_t mark = endpoint.find(kBucketMark);
  if (mark != endpoint.npos) endpoint.replace(mark, kBucketMark.size(), bucket);
  const std::optional<Url> url = Url::parse(endpoint);
  if (!url || !url->user_info.empty() || !url->query.empty())
    fail(ErrorCode::usage, "the endpoint is not a plain URL; write it like https://s3.example.com");
  bucket_url = *url;
  while (bucket_url.path.ends_with('/')) bucket_url.path.pop_back();
  if (mark == endpoint.npos) bucket_url.path += "/" + bucket;
}

Url Place::url_of(std::string_view path) const {
  Url url = bucket_url;
  url.path += escape_path(fmt::format("/{}{}", prefix, path));
  if (path.empty()) url.path.pop_back();
  return url;
}

}  // namespace shoal::bucket
