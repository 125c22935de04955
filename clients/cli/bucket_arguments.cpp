#include "clients/cli/command_line.h"
#include "engine/storage/address.h"

namespace shoal::cli {

Command& with_repository(Command& command, Arguments& to) {
  return command.required("REPO", to.repository, "The repository: a folder, or s3://bucket/prefix");
}

void declare_edit_options(Command& command, BucketArguments& to) {
  command.flag("--single-publisher", to.single_publisher,
               "Promise that nothing else changes the bucket, for a store with no conditional write");
}

RepositoryAddress repository_address(const Arguments& arguments) {
  return to_path(arguments.repository);
}

}  // namespace shoal::cli
