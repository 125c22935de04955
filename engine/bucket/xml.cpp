#include "engine/bucket/xml.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace shoal::bucket {

std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view name) {
  const std::string open = fmt::format("<{}>", name);
  const std::string close = fmt::format("</{}>", name);
  std::vector<std::string_view> elements;
  for (size_t start = xml.find(open); start != xml.npos; start = xml.find(open)) {
    xml.remove_prefix(start + open.size());
    const size_t end = xml.find(close);
    if (end == xml.npos) break;
    elements.push_back(xml.substr(0, end));
    xml.remove_prefix(end);
  }
  return elements;
}

std::string xml_text(std::string_view xml, std::string_view name) {
  using Entity = std::pair<std::string_view, char>;
  static constexpr std::array<Entity, 7> kEntities{{{"&amp;", '&'},
                                                    {"&lt;", '<'},
                                                    {"&gt;", '>'},
                                                    {"&quot;", '"'},
                                                    {"&#34;", '"'},
                                                    {"&apos;", '\''},
                                                    {"&#39;", '\''}}};
  const std::vector<std::string_view> elements = xml_elements(xml, name);
  std::string text;
  for (std::string_view rest = elements.empty() ? "" : elements.front(); !rest.empty();) {
    const auto entity =
        rest.front() != '&' ? kEntities.end() : std::ranges::find_if(kEntities, [&](const Entity& known) {
          return rest.starts_with(known.first);
        });
    text += entity == kEntities.end() ? rest.front() : entity->second;
    rest.remove_prefix(entity == kEntities.end() ? 1 : entity->first.size());
  }
  return text;
}

}  // namespace shoal::bucket
