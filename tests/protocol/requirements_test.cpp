#include "protocol/requirements.h"

#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

std::string requirements(const std::string& typed) {
  return to_requirements(std::array{typed});
}

std::optional<Misfit> misfit(const std::string& required, const std::string& host) {
  return find_misfit(requirements(required), to_host_versions(std::array{host}));
}

TEST_CASE("versions stand in the order that people mean") {
  const std::vector<std::string> rising{
      "0.9",         "1.4-alpha",    "1.4b2",       "1.4-rc1",
      "1.4",         "1.4.1",        "1.10",        "2021.3.9f1",
      "2021.3.15a2", "2021.3.15b1",  "2021.3.15f1", "2021.3.15f2",
      "2021.3.15p1", "2021.3.100f1", "6000.0.1f1",  "99999999999999999999999"};
  for (size_t low = 0; low < rising.size(); ++low) {
    for (size_t high = low + 1; high < rising.size(); ++high) {
      CAPTURE(rising[low], rising[high]);
      CHECK(compare_versions(rising[low], rising[high]) < 0);
      CHECK(compare_versions(rising[high], rising[low]) > 0);
    }
  }
  for (const char* same : {"1.4.0", "v1.4", "01.04", "1.4+build7"}) CHECK(compare_versions(same, "1.4") == 0);
}

TEST_CASE("requirements read as people type them") {
  CHECK(requirements(" App >= 1.4 , <2, Unity==2021.3.15F1,") == "app>=1.4,app<2,unity=2021.3.15f1");
  const std::string bad =
      GENERATE("app", ">=1", "app=>1", "app>=", "app~1", "app=one", "app>=2,<1", "a=1,a=2");
  CAPTURE(bad);
  CHECK(error_of([&] { requirements(bad); }) == ErrorCode::usage);
}

TEST_CASE("a host fits only if every requirement holds") {
  CHECK(!misfit("app>=1.4,<2", "app=1.4.0"));
  CHECK(!misfit("unity=2021.3.*", "unity=2021.3.15f1,app=3"));
  CHECK(!misfit("", "app=1"));
  CHECK(misfit("app>=1.4,<2", "app=1.3.9").value().host_is_too_old);
  CHECK(misfit("app>1.4", "app=1.4").value().host_is_too_old);
  CHECK(!misfit("app>=1.4,<2", "app=2").value().host_is_too_old);
  CHECK(misfit("unity=2021.3.*", "unity=2021.30.1f1"));
  CHECK(misfit("unity=2021.3.15f1", "unity=2021.3.15f2"));
  CHECK(misfit("app!=1.5", "app=1.5"));
  CHECK_THAT(misfit("unity>=2021", "app=1").value().reason, Catch::Contains("--host unity="));
}

TEST_CASE("requirements imply others only if no host tells them apart") {
  std::vector<std::string> clauses{"app=2.*"};
  for (const char* relation : {"=", "!=", "<", "<=", ">", ">="}) {
    for (const char* version : {"1", "2", "3"}) clauses.push_back(fmt::format("app{}{}", relation, version));
  }
  for (const std::string& narrow : clauses) {
    CHECK(requirements_imply(narrow, narrow));
    CHECK(requirements_imply(narrow, ""));
    for (const std::string& wide : clauses) {
      if (!requirements_imply(narrow, wide)) continue;
      for (const char* version : {"0.5", "1", "1.5", "2", "2.5", "3", "4"}) {
        CAPTURE(narrow, wide, version);
        CHECK((find_misfit(narrow, {{"app", version}}) || !find_misfit(wide, {{"app", version}})));
      }
    }
  }
  CHECK(requirements_imply("app>=2", "app>=1"));
}

}  // namespace
}  // namespace shoal::testing
