// Which of the two ways to the counters this machine needs.
#include "backend/host_backend.hpp"
#include "backend/wperf/program_backend.hpp"
#include "backend/wperf/wperf_backend.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

bool needs_wperf_program() {
  const std::string route = lower_case(text_setting("COUNTWISE_WPERF_ROUTE"));
  if (route == "driver" || route == "program") return route == "program";
  if (!route.empty()) {
    throw Error(Cause::bad_request, formatted("COUNTWISE_WPERF_ROUTE is \"{}\".", printable(route)),
                "Set it to driver or program, or leave it unset.");
  }
  wperf::System& system = wperf::windows_system();
  if (wperf::DriverOptions::from_environment().any_version) return false;
  const std::optional<std::string> version = system.driver_version();
  return version ? !wperf::is_known_release(*version) : !system.find_wperf().empty();
}

}  // namespace

// host_machine() has no MIDR where the cores differ.
Machine counted_machine() {
  Machine machine = host_machine();
  if (parse_unsigned(machine.cpu_id) != 0 || !needs_wperf_program()) return machine;
  wperf::System& system = wperf::windows_system();
  wperf::Program program(system, wperf::ProgramOptions::from_environment());
  return wperf::with_kinds_of_core(std::move(machine), system.cpus(), program.midrs());
}

Capabilities host_capabilities() {
  return needs_wperf_program() ? wperf::ProgramBackend::abilities : wperf::WperfBackend::abilities;
}

std::unique_ptr<Backend> host_backend(const Machine& machine) {
  wperf::System& system = wperf::windows_system();
  if (needs_wperf_program())
    return std::make_unique<wperf::ProgramBackend>(system, machine,
                                                   wperf::ProgramOptions::from_environment());
  return std::make_unique<wperf::WperfBackend>(system, wperf::DriverOptions::from_environment());
}

}  // namespace countwise
