#pragma once

namespace shoal::cli {

struct BucketArguments {};

}  // namespace shoal::cli
