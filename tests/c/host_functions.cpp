#include "tests/c/host_functions.h"

#include <algorithm>

#include "tests/support/studio.h"

namespace shoal::testing {
namespace {

FileSystem& disk_of(void* user) {
  return *static_cast<FileSystem*>(user);
}

File& file_of(void* file) {
  return *static_cast<File*>(file);
}

template <typename Action>
int32_t io(const Action& action) {
  try {
    if constexpr (std::is_void_v<decltype(action())>) {
      action();
      return SHOAL_IO_OK;
    } else {
      return action();
    }
  } catch (const DiskFull&) {
    return SHOAL_IO_FULL;
  } catch (const Error&) {
    return SHOAL_IO_FAILED;
  }
}

int32_t tell(const FileInfo& info, shoal_file_info* to) {
  *to = {info.size, info.modified_ns, info.type == FileType::file ? SHOAL_TYPE_FILE : SHOAL_TYPE_FOLDER};
  return info.exists() ? SHOAL_IO_OK : SHOAL_IO_MISSING;
}

}  // namespace

shoal_file_functions file_functions(FileSystem& disk) {
  shoal_file_functions files{.size = sizeof files, .user = &disk};
  files.info = [](void* user, const char* path, shoal_file_info* info) {
    return io([&] { return tell(disk_of(user).info(path), info); });
  };
  files.open = [](void* user, const char* path, int32_t mode, int32_t /*use*/, void** file) {
    return io([&] { *file = disk_of(user).open(path, static_cast<OpenMode>(mode), {}).release(); });
  };
  files.close = [](void*, void* file) { delete &file_of(file); };
  files.read = [](void*, void* file, uint64_t offset, uint8_t* to, uint64_t count, uint64_t* got) {
    return io([&] { *got = file_of(file).read(offset, {to, count}); });
  };
  files.write = [](void*, void* file, uint64_t offset, const uint8_t* from, uint64_t count) {
    return io([&] { file_of(file).write(offset, {from, count}); });
  };
  files.resize = [](void*, void* file, uint64_t length) { return io([&] { file_of(file).resize(length); }); };
  files.file_info = [](void*, void* file, shoal_file_info* info) {
    return io([&] { return tell(file_of(file).info(), info); });
  };
  files.list = [](void* user, const char* folder, shoal_name_function add, void* list) {
    return io([&] {
      for (const std::string& name : disk_of(user).list(folder)) add(list, name.c_str());
    });
  };
  files.make_folder = [](void* user, const char* path) {
    return io([&] { return disk_of(user).make_directory(path) ? SHOAL_IO_OK : SHOAL_IO_TAKEN; });
  };
  files.rename = [](void* user, const char* from, const char* to) {
    return io([&] { disk_of(user).rename(from, to); });
  };
  files.remove = [](void* user, const char* path) {
    return io([&] {
      if (disk_of(user).remove(path)) return SHOAL_IO_OK;
      return disk_of(user).info(path).exists() ? SHOAL_IO_TAKEN : SHOAL_IO_MISSING;
    });
  };
  files.sync = [](void* user, const char* const* paths, uint32_t count) {
    return io([&] { disk_of(user).sync(std::vector<Path>(paths, paths + count)); });
  };
  files.free_space = [](void* user, const char* folder, uint64_t* bytes) {
    return io([&] { *bytes = disk_of(user).free_space(folder); });
  };
  return files;
}

std::optional<std::string> repository_file(FileSystem& disk, std::string_view url) {
  const size_t start = url.find(std::string(kRepository) + "/");
  if (start == std::string_view::npos) return std::nullopt;
  const auto bytes = read_file(disk, to_path(url.substr(start, url.find('?') - start)), kGiB);
  return bytes ? std::optional(std::string(as_text(*bytes))) : std::nullopt;
}

void FrameHttp::start(void* user, shoal_engine* engine, const shoal_request* request) {
  constexpr std::string_view kRange = "Range: bytes=";
  Request noted{engine, request->id, request->url};
  for (const std::string header : std::span(request->headers, request->header_count)) {
    if (!header.starts_with(kRange)) continue;
    const uint64_t first = std::stoull(header.substr(kRange.size()));
    noted.range = {first, std::stoull(header.substr(header.find('-') + 1)) + 1 - first};
  }
  FrameHttp& self = *static_cast<FrameHttp*>(user);
  const std::lock_guard lock(self.mutex_);
  self.requests_.push_back(std::move(noted));
}

bool FrameHttp::has_requests() {
  const std::lock_guard lock(mutex_);
  return !requests_.empty();
}

void FrameHttp::answer_all() {
  std::deque<Request> due;
  {
    const std::lock_guard lock(mutex_);
    due.swap(requests_);
  }
  for (const Request& request : due) answer(request);
}

void FrameHttp::answer(const Request& request) {
  if (!is_online) return shoal_http_end(request.engine, request.id, SHOAL_HTTP_UNREACHABLE, "flight mode");
  const std::optional<std::string> file = repository_file(disk_, request.url);
  std::string body = file.value_or("");
  std::string headers;
  if (file && request.range) {
    body = body.substr(request.range->offset, request.range->size);
    headers = fmt::format("Content-Range: bytes {}-{}/{}\r\n", request.range->offset,
                          request.range->offset + body.size() - 1, file->size());
  }
  shoal_http_head(request.engine, request.id, !file ? 404 : request.range ? 206 : 200, headers.c_str());
  shoal_http_body(request.engine, request.id, as_bytes(body).data(), static_cast<uint32_t>(body.size()));
  shoal_http_end(request.engine, request.id, SHOAL_HTTP_COMPLETE, nullptr);
}

ThreadPool::ThreadPool(size_t count) : slots_(count) {
  for (Slot& slot : slots_) threads_.emplace_back([this, &slot] { serve(slot); });
}

ThreadPool::~ThreadPool() {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
}

size_t ThreadPool::refusals() {
  const std::lock_guard lock(mutex_);
  return refusals_;
}

size_t ThreadPool::lent() {
  const std::lock_guard lock(mutex_);
  return static_cast<size_t>(std::ranges::count(slots_, true, &Slot::is_lent));
}

int32_t ThreadPool::start(void* user, shoal_thread_entry entry, void* argument, void** thread) {
  ThreadPool& self = *static_cast<ThreadPool*>(user);
  const std::lock_guard lock(self.mutex_);
  const auto slot = std::ranges::find(self.slots_, false, &Slot::is_lent);
  if (slot == self.slots_.end()) {
    ++self.refusals_;
    return 1;
  }
  *slot = {entry, argument, true};
  *thread = &*slot;
  self.changed_.notify_all();
  return 0;
}

void ThreadPool::join(void* user, void* thread) {
  ThreadPool& self = *static_cast<ThreadPool*>(user);
  Slot& slot = *static_cast<Slot*>(thread);
  std::unique_lock lock(self.mutex_);
  self.changed_.wait(lock, [&] { return slot.entry == nullptr; });
  slot.is_lent = false;
}

void ThreadPool::serve(Slot& slot) {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return slot.entry != nullptr || is_closing_; });
    if (slot.entry == nullptr) return;
    const Slot work = slot;
    lock.unlock();
    work.entry(work.argument);
    lock.lock();
    slot.entry = nullptr;
    changed_.notify_all();
  }
}

}  // namespace shoal::testing
