#include "engine/bucket/account.h"

#include <map>

#include "engine/sources/url.h"
#include "protocol/text.h"

namespace shoal::bucket {
namespace {

// A nested setting's name is like "s3.endpoint_url".
using Settings = std::map<std::string, std::string>;

std::string_view stripped(std::string_view text) {
  return trimmed(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
}

// Without a comment after it, or quotes around it.
std::string_view bare_value(std::string_view text) {
  for (const char* comment : {" #", "\t#", " ;", "\t;"}) text = text.substr(0, text.find(comment));
  text = trimmed(text);
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// Adds one section of an INI file. `kind` is the word before its name, which may be left out.
void add_section(std::string_view text, std::string_view kind, std::string_view name, Settings& settings) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  bool is_inside = false;
  std::string parent;
  size_t parent_indent = 0;
  for (const std::string_view whole : split(text, '\n')) {
    const std::string_view line = stripped(whole);
    if (line.starts_with('[')) {
      std::string_view section = trimmed(line.substr(1, line.find(']') - 1));
      if (ascii_lower(section).starts_with(fmt::format("{} ", kind)))
        section = trimmed(section.substr(kind.size()));
      is_inside = section == name;
      parent.clear();
    }
    const size_t equals = line.find('=');
    if (!is_inside || equals == line.npos || line.starts_with('#') || line.starts_with(';')) continue;
    const std::string key = ascii_lower(trimmed(line.substr(0, equals)));
    const std::string_view value = bare_value(line.substr(equals + 1));
    const size_t indent = whole.find_first_not_of(" \t");
    if (indent <= parent_indent) parent.clear();
    if (value.empty() && parent.empty()) {
      parent = key + ".";
      parent_indent = indent;
    } else {
      settings[parent + key] = value;
    }
  }
}

Settings read_profile(const std::string& name, const Surroundings& around) {
  const auto read = [&](const char* variable, const char* file_name) {
    if (const std::string path = around.variable(variable); !path.empty()) return around.file(path);
    for (const char* home : {"HOME", "USERPROFILE"}) {
      if (const std::string folder = around.variable(home); !folder.empty())
        return around.file(fmt::format("{}/.aws/{}", folder, file_name));
    }
    return std::string();
  };
  Settings settings;
  const std::string config = read("AWS_CONFIG_FILE", "config");
  add_section(config, "profile", name, settings);
  if (const auto services = settings.find("services"); services != settings.end())
    add_section(config, "services", std::string(services->second), settings);
  add_section(read("AWS_SHARED_CREDENTIALS_FILE", "credentials"), "profile", name, settings);
  return settings;
}

std::string first_of(std::initializer_list<std::string> candidates) {
  for (const std::string& candidate : candidates) {
    if (!candidate.empty()) return candidate;
  }
  return {};
}

}  // namespace

BucketOptions find_account(const AccountChoice& choice, const Surroundings& around) {
  const auto variable = [&](const char* name) { return std::string(stripped(around.variable(name))); };
  const std::string name = first_of({choice.profile, variable("AWS_PROFILE"), "default"});
  Settings profile = read_profile(name, around);
  const auto pick = [&](const std::string& of_environment, const std::string& of_profile) {
    return choice.profile.empty() ? first_of({of_environment, of_profile})
                                  : first_of({of_profile, of_environment});
  };

  BucketOptions options;
  options.endpoint = first_of(
      {choice.endpoint, pick(first_of({variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL")}),
                             first_of({profile["s3.endpoint_url"], profile["endpoint_url"]}))});
  options.region = ascii_lower(
      first_of({choice.region,
                pick(first_of({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")}), profile["region"]),
                "us-east-1"}));
  options.ca_file = pick(variable("AWS_CA_BUNDLE"), profile["ca_bundle"]);

  // The keys come from one place, or a token would be sent with keys that it does not belong to.
  const bool from_environment = choice.profile.empty() && !variable("AWS_ACCESS_KEY_ID").empty();
  const auto key = [&](const char* setting) {
    return from_environment ? variable(setting) : profile[ascii_lower(setting)];
  };
  options.access_key = key("AWS_ACCESS_KEY_ID");
  options.secret_key = key("AWS_SECRET_ACCESS_KEY");
  options.session_token = key("AWS_SESSION_TOKEN");
  if (options.access_key.empty() || options.secret_key.empty()) {
    fail(ErrorCode::usage,
         "there are no keys for the bucket; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in "
         "the "
         "profile '{}' (for a role or single sign-on, `aws configure export-credentials --format env` prints "
         "them)",
         printable(name));
  }
  return options;
}

}  // namespace shoal::bucket
