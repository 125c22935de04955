#include "httpd/metrics.h"

#include "protocol/text.h"

namespace shoal::httpd {
namespace {

std::string quote(std::string_view value) {
  std::string quoted = "\"";
  for (const char letter : printable(value)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace

MetricsPage& MetricsPage::family(std::string_view name, std::string_view help) {
  family_ = prefix_ + std::string(name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help,
                       name.ends_with("_total") ? "counter" : "gauge");
  return *this;
}

MetricsPage& MetricsPage::sample(uint64_t value, std::initializer_list<Label> labels) {
  std::string list;
  for (const Label& label : labels) {
    list += fmt::format("{}{}={}", list.empty() ? '{' : ',', label.name, quote(label.value));
  }
  text_ += fmt::format("{}{}{} {}\n", family_, list, list.empty() ? "" : "}", value);
  return *this;
}

Response MetricsPage::response() const {
  return string_response(200, "text/plain; version=0.0.4; charset=utf-8", text_);
}

}  // namespace shoal::httpd
