#include "core/error.hpp"
#include "core/known_loop.hpp"
#include "probe/doctor.hpp"
#include "probe/memory_sampling.hpp"
#include "probe/papi_trials.hpp"

namespace countwise {

Instruments host_instruments() {
  return {run_known_loop};
}

// Windows has no stock component to compare with.
std::vector<PapiTrial> run_papi_trials(const std::function<void(std::size_t, std::size_t)>& /*progress*/) {
  return {};
}

std::string run_papi_program(const std::string& /*name*/) {
  throw Error(Cause::unsupported, "The doctor's PAPI programs need Linux.");
}

std::vector<CheckResult> check_memory_sampling(const Machine& /*machine*/) {
  return {};
}

}  // namespace countwise
