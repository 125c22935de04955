#include "engine/publish/keygen.h"

#include "protocol/keys.h"
#include "store/files.h"

namespace shoal {

void write_new_key(FileSystem& fs, const Path& private_file, const Path& public_file,
                   std::string_view passphrase) {
  for (const Path& path : {private_file, public_file}) {
    if (fs.info(path).exists())
      fail(ErrorCode::usage, "{} exists, and a key is never overwritten; choose another name", to_utf8(path));
  }
  const PrivateKey key = PrivateKey::generate();
  std::vector<Path> made;
  const auto write = [&](const Path& path, const std::string& pem, Permissions permissions) {
    const auto file = fs.open(path, OpenMode::create_new, permissions);
    made.push_back(path);
    file->write(0, as_bytes(pem));
  };
  try {
    write(private_file, key.pem(passphrase), Permissions::secret);
    write(public_file, key.public_key().pem(), Permissions::plain);
    fs.sync(std::array{private_file, public_file, fs.resolve(private_file).parent_path()});
  } catch (const Error&) {
    for (const Path& path : made) fs.remove(path);
    throw;
  }
}

}  // namespace shoal
