#include "metric/literals.hpp"

#include <algorithm>

#include "core/files.hpp"
#include "core/text.hpp"
#include "metric/expression.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace countwise {
namespace {

std::optional<double> positive_number(std::string_view text, double scale) {
  const std::uint64_t number = parse_unsigned(text).value_or(0);
  if (number == 0) return std::nullopt;
  return static_cast<double>(number) * scale;
}

std::optional<double> host_tsc_hz() {
#ifdef __x86_64__
  constexpr unsigned tsc_leaf = 0x15;
  unsigned denominator = 0, numerator = 0, crystal_hz = 0, unused = 0;
  if (__get_cpuid(tsc_leaf, &denominator, &numerator, &crystal_hz, &unused) != 0 && denominator != 0 &&
      numerator != 0 && crystal_hz != 0) {
    return static_cast<double>(crystal_hz) * numerator / denominator;
  }
#endif
  // Older Intel parts give it only in their name: "... CPU @ 2.40GHz".
  const std::string cpus = read_system_file("/proc/cpuinfo").value_or("");
  constexpr std::string_view mark = " @ ";
  const std::size_t found = cpus.find(mark);
  if (found == std::string::npos) return std::nullopt;
  std::string_view rest = std::string_view(cpus).substr(found + mark.size());
  const std::optional<double> gigahertz = take_number(rest);
  if (!gigahertz || !rest.starts_with("GHz")) return std::nullopt;
  return *gigahertz * 1e9;
}

// As PAPI finds it. A virtual machine or a Power partition has no cpufreq, but gives its rate in whole MHz.
std::optional<double> host_clock_hz() {
  const auto kilohertz = read_system_file("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
  if (const std::optional<double> highest = positive_number(kilohertz.value_or(""), 1e3)) return highest;
  const std::string cpus = read_system_file("/proc/cpuinfo").value_or("");
  for (const std::string_view line : split(cpus, '\n')) {
    if (!line.starts_with("cpu MHz") && !line.starts_with("clock")) continue;
    const std::string_view rate = trimmed(line.substr(line.find(':') + 1));
    return positive_number(rate.substr(0, rate.find_first_of(".M")), 1e6);
  }
  return std::nullopt;
}

std::optional<double> has_persistent_memory(const Machine& machine) {
  if (machine.is_host) {
    const std::vector<std::string> tables = list_folder("/sys/firmware/acpi/tables");
    return std::count(tables.begin(), tables.end(), "NFIT") != 0;
  }
  // The built-in machines have none. A saved machine does not say.
  const std::vector<std::string> builtin = builtin_machine_names();
  if (std::count(builtin.begin(), builtin.end(), machine.name) != 0) return 0;
  return std::nullopt;
}

bool midr_matches(std::uint64_t wanted, std::uint64_t actual) {
  constexpr std::uint64_t variant_and_revision = 0x00f0000f;
  return (wanted & ~variant_and_revision) == (actual & ~variant_and_revision) && actual >= wanted;
}

}  // namespace

std::optional<double> literal_value(std::string_view name, const Machine& machine, const Pmu* pmu) {
  if (name == "smt_on") return machine.smt;
  // Counting follows a thread, which has the whole core only if the core has no other.
  if (name == "core_wide") return !machine.smt;
  if (name == "target_cpu") return 0;
  if (name == "sve_bits" && sve_bits_of(machine) > 0) return sve_bits_of(machine);
  if (name == "num_cpus" || name == "num_cpus_online") return size_of(machine).cpus;
  if (name == "num_cores") return size_of(machine).cores;
  if (name == "num_dies") return size_of(machine).dies;
  if (name == "num_packages") return size_of(machine).packages;
  if (name == "has_pmem") return has_persistent_memory(machine);
  if (name == "slots" && pmu != nullptr)
    return positive_number(files_of(machine, pmu->name).caps["slots"], 1);
  if (name == "system_tsc_freq" && machine.is_host) return host_tsc_hz();
  if (name == "cpu_max_freq" && machine.is_host) return host_clock_hz();
  return std::nullopt;
}

bool cpu_id_matches(std::string_view wanted, const Machine& machine, const Pmu* pmu) {
  const std::string_view actual = pmu != nullptr ? pmu->cpu_id : machine.cpu_id;
  const std::optional<std::uint64_t> wanted_number = parse_unsigned(wanted);
  const std::optional<std::uint64_t> actual_number = parse_unsigned(actual);
  if (wanted_number && actual_number) {
    return machine.architecture == "arm64" ? midr_matches(*wanted_number, *actual_number)
                                           : wanted_number == actual_number;
  }
  const std::string_view without_stepping = actual.substr(0, actual.rfind('-'));
  return equal_ignoring_case(wanted, actual) || equal_ignoring_case(wanted, without_stepping);
}

}  // namespace countwise
