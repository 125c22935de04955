#include "engine/node/titles.h"

namespace shoal::caching {
namespace {

constexpr size_t kMostTitles = 256;

}  // namespace

std::shared_ptr<Title> Titles::add(const TitleOptions& options) {
  const std::lock_guard adding(adding_);
  const std::vector<std::shared_ptr<Title>> others = all();
  if (others.size() >= kMostTitles)
    fail(ErrorCode::usage, "a node has at most {} titles; remove one", kMostTitles);
  for (const auto& other : others) {
    const std::string name = other->surroundings.name();
    if (other->identity != identity_of(options) && name != options.title_file.trust.title) continue;
    fail(ErrorCode::usage, "the node has the title '{}' already; {}", name,
         options.title_file.trust.title.empty() ? "titles that share a key need their title files"
                                                : "remove it first to change it");
  }
  auto title = std::make_shared<Title>(node_, options);
  const std::lock_guard lock(mutex_);
  titles_.push_back(title);
  return title;
}

void Titles::remove(const std::string& name) {
  const std::lock_guard adding(adding_);
  const std::shared_ptr<Title> title = require(name);
  title->stop();
  title->state().close();
  const std::lock_guard lock(mutex_);
  std::erase(titles_, title);
}

std::shared_ptr<Title> Titles::require(const std::string& name) const {
  if (std::shared_ptr<Title> title = find(name)) return title;
  // A bare key's first name goes on working.
  for (const auto& title : all()) {
    if (title->first_name == name) return title;
  }
  fail(ErrorCode::usage, "the node has no title '{}'; its status lists those that it has",
       printable(name.substr(0, 200)));
}

std::shared_ptr<Title> Titles::find(const std::string& name) const {
  const std::shared_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(titles_, [&](const auto& title) { return title->surroundings.name() == name; });
  return found == titles_.end() ? nullptr : *found;
}

std::shared_ptr<Title> Titles::only_one() const {
  const std::shared_lock lock(mutex_);
  return titles_.size() == 1 ? titles_.front() : nullptr;
}

std::vector<std::shared_ptr<Title>> Titles::all() const {
  const std::shared_lock lock(mutex_);
  return titles_;
}

void Titles::tend() {
  for (const auto& title : all()) {
    if (running_.contains(title) || title->surroundings.is_stopping()) continue;
    running_.emplace(title, std::async(std::launch::async, &Title::run, title.get()));
  }
  for (auto work = running_.begin(); work != running_.end();) {
    if (work->second.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
      ++work;
      continue;
    }
    running_.extract(work++).mapped().get();
  }
}

void Titles::stop() {
  for (const auto& title : all()) title->stop();
  running_.clear();
}

}  // namespace shoal::caching
