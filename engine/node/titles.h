#pragma once

#include <future>
#include <shared_mutex>

#include "engine/node/title.h"

namespace shoal::caching {

// A node's titles, which come and go while it runs. Thread-safe, but for the two calls of the node's own
// thread.
class Titles {
 public:
  // `node` must outlive it.
  explicit Titles(Commons& node) : node_(node) {}
  ~Titles() { stop(); }

  // They throw as Node's calls do.
  std::shared_ptr<Title> add(const TitleOptions& options);
  void remove(const std::string& name);
  std::shared_ptr<Title> require(const std::string& name) const;

  // Null if there is none.
  std::shared_ptr<Title> find(const std::string& name) const;
  std::shared_ptr<Title> only_one() const;
  std::vector<std::shared_ptr<Title>> all() const;

  // Starts the work of new titles, and collects that of the removed. Throws what ended a title's work early.
  void tend();
  // Stops all work, and waits for it.
  void stop();

 private:
  Commons& node_;
  std::mutex adding_;
  mutable std::shared_mutex mutex_;
  std::vector<std::shared_ptr<Title>> titles_;
  std::map<std::shared_ptr<Title>, std::future<void>> running_;
};

}  // namespace shoal::caching
