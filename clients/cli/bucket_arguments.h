// How a studio's command is told where its repository is.
#pragma once

#include <string>

namespace shoal {
struct RepositoryAddress;
}

namespace shoal::cli {

class Command;
struct Arguments;

struct BucketArguments {
  std::string endpoint;
  std::string region;
  std::string profile;
  std::string purge_command;
  bool single_publisher = false;
};

// Each `to` must outlive the parse. This declares REPO, and the options that reach a bucket.
Command& with_repository(Command& command, Arguments& to);
// The further options of a command that changes the repository.
void declare_edit_options(Command& command, BucketArguments& to);

// What REPO names. Throws `usage`.
RepositoryAddress repository_address(const Arguments& arguments);
RepositoryAddress repository_address(const std::string& location, const BucketArguments& arguments);

}  // namespace shoal::cli
