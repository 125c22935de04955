#include "clients/cli/key_passphrase.h"

#include "clients/cli/process.h"
#include "clients/cli/typed_file.h"
#include "protocol/text.h"

namespace shoal::cli {
namespace {

constexpr const char* kVariable = "SHOAL_KEY_PASSPHRASE";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string first_line(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!line.empty()) return std::string(line);
  }
  return {};
}

std::vector<std::string> given_passphrases(const KeyArguments& arguments) {
  std::vector<std::string> given;
  for (const std::string& file : arguments.passphrase_files) {
    given.push_back(first_line(read_typed_text(file)));
    if (given.back().empty())
      fail(ErrorCode::usage, "{} is empty; put the passphrase on its first line", file);
  }
  if (std::string set = first_line(environment_variable(kVariable)); !set.empty())
    given.push_back(std::move(set));
  return given;
}

[[noreturn]] void fail_without_passphrase() {
  fail(ErrorCode::usage, "a passphrase is needed; give it with --passphrase-file, in {}, or on a terminal",
       kVariable);
}

}  // namespace

PrivateKey unlock_key(std::string_view pem, const std::string& name, const KeyArguments& arguments) {
  std::optional<PrivateKey> key;
  std::optional<Error> refusal;
  std::vector<std::string> passphrases = given_passphrases(arguments);
  // Windows' `echo secret > file` leaves a space behind it.
  for (const std::string& given : std::vector(passphrases)) {
    if (trimmed(given) != given) passphrases.emplace_back(trimmed(given));
  }
  for (const std::string& passphrase : passphrases) {
    refusal = catch_error(ErrorCode::usage, [&] { key = PrivateKey::from_pem(pem, passphrase); });
    if (key) return *key;
  }
  if (const auto typed = ask_secret(fmt::format("Passphrase of {}: ", printable(name))))
    return PrivateKey::from_pem(pem, *typed);
  if (refusal) throw Error(*refusal);
  fail_without_passphrase();
}

std::string choose_passphrase(const KeyArguments& arguments) {
  if (const auto given = given_passphrases(arguments); !given.empty()) return given.front();
  std::string typed = ask_secret("New passphrase: ").value_or("");
  if (typed.empty()) fail_without_passphrase();
  if (ask_secret("The same again: ") != typed) fail(ErrorCode::usage, "the passphrases differ; try again");
  return typed;
}

}  // namespace shoal::cli
