#include "engine/library/job.h"

namespace shoal::library {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::bug, "out of memory; free some, or lower the engine's cap, and try again"};
  } catch (const std::exception& error) {
    return {ErrorCode::bug, fmt::format("unexpected failure: {}; please report it", error.what())};
  } catch (...) {
    return {ErrorCode::bug, "a function of the host threw; it must return an error instead"};
  }
}

}  // namespace shoal::library
