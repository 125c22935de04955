#include "clients/cli/key_arguments.h"

#include "clients/cli/command_line.h"
#include "clients/cli/typed_file.h"
#include "protocol/keys.h"

namespace shoal::cli {

void declare_key_options(Command& command, KeyArguments& to) {
  command.required("--key", to.key, "The private key, as a PEM file");
}

PrivateKey read_signing_key(const KeyArguments& arguments) {
  return read_typed_file(arguments.key, [](std::string_view pem) { return PrivateKey::from_pem(pem); });
}

}  // namespace shoal::cli
