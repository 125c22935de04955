// The dashboard's files, which assets.cmake compiles in.
#pragma once

#include "protocol/bytes.h"

namespace shoal::admin {

// The bytes of web/NAME, which live as long as the program, or nothing.
ByteView web_file(std::string_view name);

}  // namespace shoal::admin
