#include "clients/cli/key_sign_command.h"

#include <filesystem>

#include "clients/cli/process.h"
#include "protocol/key_change.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

// Long enough for a person to type a PIN or approve a request.
constexpr std::chrono::minutes kPatience{5};

// The command gets files, so that its standard input stays free for a PIN.
class TemporaryFile {
 public:
  explicit TemporaryFile(ByteView bytes) {
    std::error_code missing;
    path_ = std::filesystem::temp_directory_path(missing) / ("shoal-sign-" + random_hex(16));
    if (missing) fail(ErrorCode::disk, "there is no folder for temporary files; set TMPDIR");
    native_file_system().open(path_, OpenMode::create_new, Permissions::secret)->write(0, bytes);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  std::string name() const { return to_utf8(path_); }

 private:
  Path path_;
};

}  // namespace

PrivateKey key_behind_command(const PublicKey& key, const std::string& command) {
  return PrivateKey::elsewhere(key, [key, command](ByteView message) {
    const TemporaryFile whole(message);
    const TemporaryFile digest(sha256(message).bytes);
    const ShellCommand signer{"--sign-command",
                              command,
                              {{"SHOAL_MESSAGE", whole.name()},
                               {"SHOAL_DIGEST", key.signs_digest() ? digest.name() : ""},
                               {"SHOAL_KEY_ID", short_id(key.id())}},
                              kPatience};
    return to_bytes(as_bytes(read_command_output(signer)));
  });
}

}  // namespace shoal::cli
