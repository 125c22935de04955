#include "clients/cli/bucket_arguments.h"

#include <filesystem>

#include "clients/cli/command_line.h"
#include "clients/cli/process.h"
#include "clients/cli/typed_file.h"
#include "engine/bucket/account.h"

namespace shoal::cli {
namespace {

// Some CDNs' tools wait until the purge has spread.
constexpr std::chrono::minutes kPurgePatience{20};

std::string read_if_present(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(to_path(path), ignored) ? read_typed_text(path) : "";
}

// The paths go in a variable, so no shell ever reads them as a command.
void run_purge(const std::string& command, const std::vector<std::string>& paths) {
  std::string joined;
  for (const std::string& path : paths) joined += (joined.empty() ? "" : " ") + path;
  try {
    read_command_output({"--purge-command", command, {{"SHOAL_PATHS", joined}}, kPurgePatience});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) throw;
    fail(ErrorCode::unavailable, "the repository is changed, but caches may still hold the old {}: {}",
         joined, error.what());
  }
}

}  // namespace

void declare_bucket_options(Command& command, BucketArguments& to) {
  command.text("--endpoint", to.endpoint, "The URL of a bucket's store, if it is not Amazon's")
      .text("--region", to.region, "The bucket's region")
      .text("--profile", to.profile, "The profile in ~/.aws that holds the bucket's keys");
}

Command& with_repository(Command& command, Arguments& to) {
  declare_bucket_options(command, to.bucket);
  return command.required("REPO", to.repository, "The repository: a folder, or s3://bucket/prefix");
}

void declare_edit_options(Command& command, BucketArguments& to) {
  command
      .flag("--single-publisher", to.single_publisher,
            "Promise that nothing else changes the bucket, for a store with no conditional write")
      .text("--purge-command", to.purge_command,
            "Clears the files in $SHOAL_PATHS from the CDN, once they have changed");
}

RepositoryAddress repository_address(const std::string& location, const BucketArguments& arguments) {
  RepositoryAddress address;
  address.location = location;
  if (!arguments.purge_command.empty())
    address.purge = [command = arguments.purge_command](const auto& paths) { run_purge(command, paths); };
  if (!is_bucket(location)) return address;
  address.bucket = bucket::find_account({arguments.endpoint, arguments.region, arguments.profile},
                                        {environment_variable, read_if_present});
  address.bucket.single_publisher = arguments.single_publisher;
  std::error_code error;
  address.bucket.scratch = std::filesystem::temp_directory_path(error);
  if (error) fail(ErrorCode::disk, "there is no folder for temporary files; set TMPDIR to one");
  return address;
}

RepositoryAddress repository_address(const Arguments& arguments) {
  return repository_address(arguments.repository, arguments.bucket);
}

}  // namespace shoal::cli
