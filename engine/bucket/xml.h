// As much XML as S3's listings and errors need: elements with no attributes, that do not nest in their like.
// Pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shoal::bucket {

// What lies within each element of that name.
std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view name);

// The first one's text, or nothing.
std::string xml_text(std::string_view xml, std::string_view name);

}  // namespace shoal::bucket
