#pragma once

namespace shoal::cli {

struct SealArguments {};

}  // namespace shoal::cli
