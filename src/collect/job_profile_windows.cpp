#include "collect/job_profile.hpp"
#include "core/error.hpp"

namespace countwise {
namespace {

Error profile_needs_linux() {
  return {Cause::unsupported,
          "profile is for Linux: it loads a library into the program to follow MPI and OpenMP.",
          "On Windows, use \"countwise stat\" and \"countwise record\"."};
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): on Linux the request is kept
StatJob prepare_profile(const Session& /*session*/, const RunOptions& /*options*/,
                        std::optional<Request> /*request*/, Dataset& /*dataset*/) {
  throw profile_needs_linux();
}
// NOLINTEND(performance-unnecessary-value-param)

Outcome run_profile(const StatJob& /*job*/, const ProfileOptions& /*options*/, Dataset& /*dataset*/) {
  throw profile_needs_linux();
}

}  // namespace countwise
