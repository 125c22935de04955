#include "clients/cli/commands.h"
#include "clients/cli/json.h"
#include "engine/publish/keygen.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

Outcome run_keygen(Context& context, const Arguments& arguments) {
  const std::string& key = arguments.signing.key;
  const std::string public_file = key + ".pub";
  write_new_key(context.fs, to_path(key), to_path(public_file));
  if (arguments.json) return {json_line({{"key", key}, {"public_key", public_file}})};
  return {fmt::format("Wrote {} and {}. Keep the first secret and backed up; give the second to players.\n",
                      printable(key), printable(public_file))};
}

}  // namespace

void declare_key_commands(CommandLine& line, Arguments& to) {
  line.add("keygen", "Make a signing key, KEY, and its public half, KEY.pub", "studio.key", run_keygen)
      .required("KEY", to.signing.key, "The file to write; never overwritten");
}

}  // namespace shoal::cli
