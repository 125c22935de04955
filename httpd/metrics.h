// Figures in Prometheus's text format.
#pragma once

#include <initializer_list>

#include "httpd/message.h"

namespace shoal::httpd {

// Builds one page, on one thread. Names are the program's own; a label's value may be any text.
class MetricsPage {
 public:
  struct Label {
    std::string_view name;
    std::string_view value;
  };

  // `prefix` goes before every family's name.
  explicit MetricsPage(std::string prefix) : prefix_(std::move(prefix)) {}

  // Begins a family: a counter if its name ends in _total, and otherwise a gauge.
  MetricsPage& family(std::string_view name, std::string_view help);
  // Adds a value to the last family.
  MetricsPage& sample(uint64_t value, std::initializer_list<Label> labels = {});

  Response response() const;

 private:
  std::string prefix_;
  std::string family_;
  std::string text_;
};

}  // namespace shoal::httpd
