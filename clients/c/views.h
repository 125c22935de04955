// The engine's results as C structs.
#pragma once

#include <list>

#include "clients/c/shoal.h"
#include "engine/library/job.h"

namespace shoal::c {

// Throws `usage` if the path is too long for it.
void write_file(const Resolved& resolved, shoal_file& to);

// Immutable. It points into the result, which must outlive it.
class View {
 public:
  explicit View(const library::Result& result);

  // Null unless the result is of that kind.
  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&view_);
  }

 private:
  void fill(std::monostate) {}
  void fill(const SyncReport& report);
  void fill(const Status& status);
  void fill(const VerifyReport& report);
  void fill(const std::shared_ptr<const library::Reloaded>& reloaded);
  void fill(const Resolved& resolved);

  const char* const* list_of(const std::vector<std::string>& texts);
  template <typename Pairs>
  const shoal_pair* pairs_of(const Pairs& pairs);

  std::variant<std::monostate, shoal_report, shoal_status, shoal_damage, shoal_reload, shoal_file> view_;
  std::list<std::vector<const char*>> lists_;
  std::list<std::vector<shoal_pair>> pairs_;
  std::list<std::string> tags_;
  std::vector<shoal_group> groups_;
};

}  // namespace shoal::c
