#include "protocol/requirements.h"

#include <algorithm>
#include <array>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/text.h"

namespace shoal {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= limits::kNameSize &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == text.npos;
}

bool is_version(std::string_view text) {
  return text.size() <= limits::kNameSize && text.find_first_of(kDigits) != text.npos &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.+") == text.npos;
}

// A run of digits or of letters. Kinds stand in the order that they compare in.
struct Token {
  enum Kind { early_word, word, number } kind = number;
  std::string_view text;  // a number's has no leading zeros

  int compare(const Token& other) const {
    // A version that ends goes on as zeros, and 15f1 follows 15.
    if (kind == word && other.kind == number && other.text.empty()) return 1;
    if (other.kind == word && kind == number && text.empty()) return -1;
    if (kind != other.kind) return kind < other.kind ? -1 : 1;
    if (kind == number && text.size() != other.text.size()) return text.size() < other.text.size() ? -1 : 1;
    return text.compare(other.text);
  }
};

std::vector<Token> tokens_of(std::string_view version) {
  constexpr std::array<std::string_view, 7> kEarlyWords{"a", "alpha", "b", "beta", "dev", "pre", "rc"};
  version = version.substr(0, version.find('+'));
  if (version.starts_with('v')) version.remove_prefix(1);
  std::vector<Token> tokens;
  for (size_t at = 0; at < version.size();) {
    const bool is_number = kDigits.find(version[at]) != kDigits.npos;
    std::string_view text =
        version.substr(at, version.find_first_not_of(is_number ? kDigits : kLetters, at) - at);
    const bool follows_dash = at > 0 && version[at - 1] == '-';
    at += std::max<size_t>(text.size(), 1);
    if (is_number) {
      text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
      tokens.push_back({Token::number, text});
    } else if (!text.empty()) {
      tokens.push_back(
          {follows_dash || std::ranges::count(kEarlyWords, text) > 0 ? Token::early_word : Token::word,
           text});
    }
  }
  return tokens;
}

// With `as_prefix`, what `first` has beyond the length of `second` does not count.
int compare_tokens(std::string_view first, std::string_view second, bool as_prefix) {
  std::vector<Token> left = tokens_of(first);
  std::vector<Token> right = tokens_of(second);
  right.resize(as_prefix ? right.size() : std::max(left.size(), right.size()));
  left.resize(right.size());
  for (size_t i = 0; i < left.size(); ++i) {
    if (const int order = left[i].compare(right[i])) return order;
  }
  return 0;
}

struct Clause {
  std::string_view name, relation, version;

  bool is_pattern() const { return version.ends_with(".*"); }
  bool is_valid() const {
    constexpr std::array<std::string_view, 6> kRelations{"=", "!=", "<", "<=", ">", ">="};
    return is_name(name) && std::ranges::count(kRelations, relation) > 0 &&
           is_version(version.substr(0, version.size() - (is_pattern() ? 2 : 0)));
  }
  int order_of(std::string_view host) const { return compare_tokens(host, version, is_pattern()); }
  bool admits(int order) const {
    if (relation == "!=") return order != 0;
    return relation.find(order < 0 ? '<' : order > 0 ? '>' : '=') != relation.npos;
  }
  std::string text() const { return fmt::format("{}{}{}", name, relation, version); }
};

Clause to_clause(std::string_view text) {
  constexpr std::string_view kSigns = "<>=!";
  const size_t relation = std::min(text.find_first_of(kSigns), text.size());
  const size_t version = std::min(text.find_first_not_of(kSigns, relation), text.size());
  Clause clause{trimmed(text.substr(0, relation)), text.substr(relation, version - relation),
                trimmed(text.substr(version))};
  if (clause.relation == "==") clause.relation = "=";
  return clause;
}

std::vector<Clause> clauses_of(std::string_view requirements) {
  std::vector<Clause> clauses;
  for (const std::string_view piece : split(requirements, ',')) {
    if (!trimmed(piece).empty()) clauses.push_back(to_clause(piece));
  }
  return clauses;
}

bool implies(const Clause& narrow, const Clause& wide) {
  if (narrow.name != wide.name) return false;
  if (narrow.relation == wide.relation && narrow.version == wide.version) return true;
  if (narrow.is_pattern() || wide.is_pattern() || narrow.relation == "!=") return false;
  const int order = wide.order_of(narrow.version);
  if (narrow.relation == "=") return wide.admits(order);
  return narrow.relation.front() == wide.relation.front() && wide.admits(order);
}

}  // namespace

HostVersions to_host_versions(std::span<const std::string> typed) {
  HostVersions host;
  for (const std::string& pairs : typed) {
    const std::string folded = fold_case(printable(pairs));
    for (const Clause& pair : clauses_of(folded)) {
      if (!pair.is_valid() || pair.relation != "=" || pair.is_pattern())
        fail(ErrorCode::usage, "'{}' does not state a host's version; write it like app=1.4.2",
             printable(pairs));
      host[std::string(pair.name)] = pair.version;
    }
  }
  return host;
}

std::string to_requirements(std::span<const std::string> typed) {
  std::string requirements;
  for (const std::string& list : typed) {
    const std::string folded = fold_case(printable(list));
    std::string_view name;
    for (Clause clause : clauses_of(folded)) {
      name = clause.name = clause.name.empty() ? name : clause.name;
      if (!clause.is_valid()) {
        fail(ErrorCode::usage, "'{}' is not a requirement; write it like 'app>=1.4,<2' or unity=2021.3.15f1",
             printable(list));
      }
      requirements += fmt::format("{}{}", requirements.empty() ? "" : ",", clause.text());
    }
  }
  if (requirements.size() > limits::kRequirementsSize)
    fail(ErrorCode::usage, "requirements are limited to {} bytes; state fewer", limits::kRequirementsSize);
  const std::vector<Clause> clauses = clauses_of(requirements);
  for (const Clause& low : clauses) {
    for (const Clause& high : clauses) {
      if (low.name == high.name && !low.is_pattern() && !high.is_pattern() && !low.admits(-1) &&
          !high.admits(1) &&
          (!high.admits(high.order_of(low.version)) || !low.admits(low.order_of(high.version))))
        fail(ErrorCode::usage, "no host has both {} and {}; all requirements must hold at once", low.text(),
             high.text());
    }
  }
  return requirements;
}

int compare_versions(std::string_view first, std::string_view second) {
  return compare_tokens(first, second, false);
}

std::optional<Misfit> find_misfit(std::string_view requirements, const HostVersions& host) {
  for (const Clause& clause : clauses_of(requirements)) {
    const auto stated = host.find(std::string(clause.name));
    if (stated == host.end()) {
      return Misfit{fmt::format("needs {}, and this host states no version of {} (--host {}=VERSION)",
                                printable(clause.text()), printable(clause.name), printable(clause.name))};
    }
    const int order = clause.order_of(stated->second);
    if (clause.is_valid() && clause.admits(order)) continue;
    return Misfit{fmt::format("needs {}, and this host has {} {}", printable(clause.text()), stated->first,
                              stated->second),
                  order < 0 || (order == 0 && clause.admits(1))};
  }
  return std::nullopt;
}

bool requirements_imply(std::string_view narrow, std::string_view wide) {
  const std::vector<Clause> given = clauses_of(narrow);
  return std::ranges::all_of(clauses_of(wide), [&](const Clause& wanted) {
    return std::ranges::any_of(given, [&](const Clause& clause) { return implies(clause, wanted); });
  });
}

}  // namespace shoal
