#include "options.hpp"

#include <bit>
#include <cmath>
#include <cstdlib>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "machine/saved.hpp"
#include "machine/topology.hpp"
#include "pmu/rules.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

// The general counters that are free when only the watchdog, if it is on, holds any.
CounterMask general_counters(const Machine& machine, Pmu pmu) {
  pmu.held = 0;
  const std::unique_ptr<Rules> rules = rules_for(machine, pmu);
  CounterMask general = 0;
  for (std::size_t index = 0; index < rules->counters().size(); ++index) {
    if (rules->counters()[index].general) general |= CounterMask{1} << index;
  }
  return general & ~rules->held();
}

// The lowest stay free, since on Intel those are the ones that every event can use.
void leave_free(Machine& machine, std::size_t wanted) {
  std::size_t most = 0;
  for (Pmu& pmu : machine.core_pmus) {
    const CounterMask general = general_counters(machine, pmu);
    most = std::max<std::size_t>(most, std::popcount(general));
    CounterMask surplus = general;
    for (std::size_t kept = 0; kept < wanted && surplus != 0; ++kept) surplus &= surplus - 1;
    pmu.held = (pmu.held & ~general) | surplus;
  }
  if (wanted > most) {
    throw Error(Cause::bad_request,
                formatted("--free-counters {} is more general counters than {} has.", wanted, machine.name),
                formatted("Give a number from 0 to {}.", most));
  }
  if (machine.is_host) return;
  for (const Cpu& cpu : cpus_of(machine)) {
    if (const Pmu* const pmu = find_core_pmu(machine, cpu.pmu)) machine.held_on_cpu[cpu.number] = pmu->held;
  }
}

std::pair<std::string, double> parse_literal(const std::string& text) {
  const std::vector<std::string_view> sides = split(text, '=');
  std::string_view name = trimmed(sides.front());
  if (name.starts_with('#')) name.remove_prefix(1);
  // The command never sets a locale, so the decimal mark is a point.
  const std::string number(trimmed(sides.back()));
  char* end = nullptr;
  const double value = std::strtod(number.c_str(), &end);
  if (sides.size() != 2 || name.empty() || number.empty() || *end != '\0' || !std::isfinite(value)) {
    throw Error(Cause::bad_request, formatted("--literal takes NAME=NUMBER, not \"{}\".", text),
                "Write it as in --literal core_wide=1.");
  }
  return {lower_case(name), value};
}

// A line break separates items as a comma does.
std::string list_in_file(const std::string& path) {
  const std::string text = read_file(path);
  std::string list;
  for (const std::string_view raw : split(text, '\n')) {
    const std::string_view line = trimmed(raw.substr(0, raw.find('#')));
    if (line.empty()) continue;
    const bool needs_comma = !list.empty() && !list.ends_with(',') && !list.ends_with('{') &&
                             !line.starts_with(',') && !line.starts_with('}');
    if (needs_comma) list += ',';
    list += line;
  }
  if (list.empty()) {
    throw Error(Cause::bad_request, formatted("{} names nothing.", path),
                "Write one name or group on each line.");
  }
  return list;
}

}  // namespace

std::vector<std::string> with_files_read(std::vector<std::string> lists) {
  for (std::string& list : lists) {
    if (list.starts_with('@')) list = list_in_file(list.substr(1));
  }
  return lists;
}

MachineOptions::MachineOptions(CommandLine& line) {
  line.option("--machine", "NAME|FILE", name_,
              "A saved machine, or one of " + joined(builtin_machine_names(), ", "));
  line.on_or_off("--smt", smt_, "Assume that SMT is on or off");
  line.on_or_off("--watchdog", watchdog_, "Assume that the NMI watchdog is on or off");
  line.number("--free-counters", free_counters_, "Assume that only N general counters are free");
}

Machine MachineOptions::named() const {
  if (name_.empty()) return host_machine();
  enable_libpfm_for_other_machines();
  return machine_called(name_);
}

Machine MachineOptions::adjusted(Machine machine) const {
  if (smt_) set_smt(machine, *smt_);
  machine.watchdog = watchdog_.value_or(machine.watchdog);
  if (free_counters_) leave_free(machine, *free_counters_);
  return machine;
}

DefinitionOptions::DefinitionOptions(CommandLine& line) {
  line.option("--events-dir", "DIR", events_dir_, "A folder laid out like Linux's pmu-events");
  line.repeated("--event-file", "FILE", event_files_, "Your own events, in pmu-events format");
  line.repeated("--metric-file", "FILE", metric_files_, "Your own metrics, in pmu-events format");
  line.repeated("--literal", "NAME=NUMBER", literals_, "The value of #NAME in formulas");
}

LibraryOptions DefinitionOptions::library_options() const {
  LibraryOptions options = LibraryOptions::from_environment();
  options.catalog.is_for_stat = true;
  if (!events_dir_.empty()) options.catalog.events_dir = events_dir_;
  for (const std::string& file : event_files_) options.catalog.event_files.push_back(file);
  for (const std::string& file : metric_files_) options.metric_files.push_back(file);
  for (const std::string& text : literals_) {
    const auto [name, value] = parse_literal(text);
    options.literals[name] = value;
  }
  return options;
}

void DefinitionOptions::pass_to_commands() const {
  const auto extend = [](const char* name, std::vector<std::string> items, const char* separator) {
    if (items.empty()) return;
    if (!text_setting(name).empty()) items.insert(items.begin(), text_setting(name));
    set_environment(name, joined(items, separator));
  };
  const auto absolute = [](std::vector<std::string> paths) {
    for (std::string& path : paths) path = text_of(std::filesystem::absolute(path_of(path)));
    return paths;
  };
  if (!events_dir_.empty()) set_environment("COUNTWISE_EVENTS_DIR", absolute({events_dir_}).front());
  extend("COUNTWISE_EVENT_FILES", absolute(event_files_), ":");
  extend("COUNTWISE_METRIC_FILES", absolute(metric_files_), ":");
  extend("COUNTWISE_LITERALS", literals_, ",");
}

RequestOptions::RequestOptions(CommandLine& line) {
  line.repeated("-e,--event,--events", "EVENTS", events_,
                "Events and {groups}, with commas between; or @FILE");
  line.repeated("-M,-m,--metrics", "METRICS", metrics_, "Metrics and metric groups; or @FILE");
}

Request RequestOptions::request(const Library& library) const {
  return library.parse_request(with_files_read(events_), with_files_read(metrics_));
}

}  // namespace countwise
