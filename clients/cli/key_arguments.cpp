#include "clients/cli/key_arguments.h"

#include "clients/cli/command_line.h"
#include "clients/cli/key_passphrase.h"
#include "clients/cli/key_sign_command.h"
#include "clients/cli/process.h"
#include "clients/cli/typed_file.h"

namespace shoal::cli {
namespace {

constexpr std::string_view kVariablePrefix = "env:";
constexpr const char* kKeyHelp = "The private key: a PEM file or env:VARIABLE; with --sign-command, its .pub";

std::string read_variable(const std::string& name) {
  std::string pem = environment_variable(name);
  if (pem.empty())
    fail(ErrorCode::usage, "the variable {} is empty or not set; put the key's PEM text in it", name);
  // Some CI systems hold a secret as one line.
  for (size_t at = 0; (at = pem.find("\\n", at)) != std::string::npos;) pem.erase(at, 1)[at] = '\n';
  return pem;
}

PrivateKey open_pem(const std::string& pem, const std::string& name, const KeyArguments& arguments) {
  if (pem.find("PRIVATE KEY-----") == std::string::npos) {
    if (!arguments.sign_command.empty())
      return key_behind_command(PublicKey::from_pem(pem), arguments.sign_command);
    if (pem.find("PUBLIC KEY-----") != std::string::npos)
      fail(ErrorCode::usage,
           "this is a public key; give the private key, not the .pub, or add --sign-command");
  }
  return PrivateKey::needs_passphrase(pem) ? unlock_key(pem, name, arguments) : PrivateKey::from_pem(pem);
}

}  // namespace

void declare_key_access(Command& command, KeyArguments& to) {
  command
      .repeated("--passphrase-file", to.passphrase_files,
                "Opens an encrypted key (default: $SHOAL_KEY_PASSPHRASE, or ask); may be repeated")
      .text("--sign-command", to.sign_command,
            "Prints the signature of the file $SHOAL_MESSAGE, or of its hash in $SHOAL_DIGEST: for a KMS or "
            "HSM");
}

void declare_key_options(Command& command, KeyArguments& to) {
  declare_key_access(command.required("--key", to.key, kKeyHelp), to);
}

void declare_optional_key_options(Command& command, KeyArguments& to) {
  declare_key_access(command.text("--key", to.key, kKeyHelp), to);
}

PrivateKey read_private_key(const std::string& name, const KeyArguments& arguments) {
  // Any other message would repeat it into a log.
  if (name.find("KEY-----") != std::string::npos) {
    fail(ErrorCode::usage,
         "a key's text was given as an argument, where other users can read it; name its file, or "
         "env:VARIABLE");
  }
  const std::string pem = name.starts_with(kVariablePrefix)
                              ? read_variable(name.substr(kVariablePrefix.size()))
                              : read_typed_text(name);
  try {
    return open_pem(pem, name, arguments);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
}

PrivateKey read_signing_key(const KeyArguments& arguments) {
  return read_private_key(arguments.key, arguments);
}

}  // namespace shoal::cli
