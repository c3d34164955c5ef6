#include "backend/data_events.hpp"

#include <algorithm>

#include "catalog/pmus.hpp"
#include "core/error.hpp"
#include "core/format.hpp"

namespace countwise {
namespace {

// Linux's numbers for its software events.
constexpr std::uint64_t clock_of_cpu = 0, every_fault = 2, minor_fault = 5, major_fault = 6;
constexpr std::uint64_t usual_data_frequency = 4000;
// IBS and SPE count every operation, and most of those are neither loads nor stores.
constexpr std::uint64_t operations_between_samples = 131072;
constexpr std::uint64_t least_load_latency = 30;

DataSource source_of(const Machine& machine, const std::string& pmu) {
  if (pmu == "ibs_op") return DataSource::ibs;
  if (pmu.starts_with("arm_spe")) return DataSource::spe;
  if (find_core_pmu(machine, pmu) == nullptr) return DataSource::other;
  if (machine.architecture == "powerpc") return DataSource::marked;
  return machine.architecture == "x86" ? DataSource::pebs : DataSource::other;
}

class DataEventMaker {
 public:
  explicit DataEventMaker(const Machine& machine) : machine_(machine), pmus_(machine) {}

  std::optional<Encoding> sysfs_event(const Pmu& pmu, const std::string& name) {
    const std::map<std::string, std::string>& events = pmus_.files(pmu.name).events;
    const auto found = events.find(name);
    return found == events.end() ? std::nullopt : std::optional(pmus_.encode(pmu, found->second, name));
  }

  // False if the PMU has no such field.
  bool set(Encoding& encoding, const std::string& term) {
    const catalog::Term field(term);
    if (!pmus_.has_field(encoding.pmu, field.key)) return false;
    pmus_.set_field(encoding, field, term);
    return true;
  }

  DataEvent event_of(const std::string& name, const std::vector<Encoding>& encodings, SampleRate rate) {
    DataEvent event{.name = name, .source = source_of(machine_, encodings.front().pmu), .rate = rate};
    for (const Encoding& encoding : encodings) event.parts.push_back(part_of(event, encoding));
    const bool counts_operations = event.source == DataSource::ibs || event.source == DataSource::spe;
    if (event.source == DataSource::spe && rate.frequency != 0) {
      throw Error(Cause::bad_request, "Arm's SPE cannot sample at a frequency.",
                  "Give a period with -c, or leave out -F.");
    }
    if (rate == SampleRate())
      event.rate =
          counts_operations ? SampleRate{operations_between_samples, 0} : SampleRate{0, usual_data_frequency};
    return event;
  }

 private:
  DataEventPart part_of(DataEvent& event, Encoding encoding) {
    // SPE lists the CPUs that have it, as a shared PMU does, and yet it follows threads.
    encoding.scope = Scope::thread;
    encoding.cpu = -1;
    if (event.source == DataSource::ibs) return ibs_part(encoding);
    if (event.source == DataSource::spe) {
      set(encoding, "ts_enable=1");
      return {{encoding}};
    }
    const Pmu* const pmu = find_core_pmu(machine_, encoding.pmu);
    if (pmu == nullptr) return {{encoding}};
    // Intel's event and unit mask, or all of Power's code.
    const std::uint64_t code_bits = event.source == DataSource::pebs ? 0xffff : UINT64_MAX;
    const auto is = [&](const char* name) {
      const std::optional<Encoding> known = sysfs_event(*pmu, name);
      return known && ((known->config ^ encoding.config) & code_bits) == 0;
    };
    const bool is_loads = is("mem-loads");
    event.access = is_loads ? Access::load : is("mem-stores") ? Access::store : Access::other;
    if (event.source != DataSource::pebs) return {{encoding}};
    DataEventPart part{{}, is_loads ? sysfs_event(*pmu, "mem-loads-aux") : std::nullopt};
    for (const int precision : {std::max<int>(encoding.precise_ip, 2), 1})
      part.attempts.emplace_back(encoding).precise_ip = static_cast<std::uint8_t>(precision);
    if (is_loads && encoding.config1 > 0) {
      event.note = formatted("{} sees only the loads that take over {} cycles, so its shares are of those.",
                             event.name, encoding.config1);
    }
    return part;
  }

  // Few IBS units can leave out the kernel, and Linux does it for them only from 6.14 on.
  DataEventPart ibs_part(Encoding encoding) {
    encoding.exclude_guest = false;
    if (encoding.modes == 0) encoding.modes = user_mode;
    DataEventPart part{{encoding}};
    if (Encoding filtered = encoding; set(filtered, "swfilt=1")) part.attempts.push_back(filtered);
    part.attempts.emplace_back(encoding).modes = user_mode | kernel_mode | hypervisor_mode;
    return part;
  }

  const Machine& machine_;
  catalog::Pmus pmus_;
};

DataEvent software_data_event(const char* name, DataSource source, std::uint64_t config,
                              std::uint64_t period) {
  return {.name = name,
          .source = source,
          .parts = {{{{.pmu = "software", .type = software_type, .config = config}}}},
          .rate = {.period = period},
          .access = source == DataSource::registers ? Access::pointer : Access::fault};
}

}  // namespace

std::vector<DataEvent> memory_events_of(const Machine& machine, SampleRate rate) {
  DataEventMaker maker(machine);
  std::vector<DataEvent> events;
  const auto add = [&](const std::string& name, const std::vector<Encoding>& encodings) {
    if (!encodings.empty()) events.emplace_back(maker.event_of(name, encodings, rate)).is_optional = true;
  };
  for (const std::string name : {"mem-loads", "mem-stores"}) {
    std::vector<Encoding> encodings;
    for (const Pmu& pmu : machine.core_pmus) {
      std::optional<Encoding> encoding = maker.sysfs_event(pmu, name);
      if (encoding && name == "mem-loads") maker.set(*encoding, formatted("ldlat={}", least_load_latency));
      if (encoding) encodings.push_back(*encoding);
    }
    add(name, encodings);
  }
  if (!events.empty()) return events;
  std::vector<Encoding> units;
  for (const std::string& name : pmu_names(machine)) {
    const DataSource source = source_of(machine, name);
    const std::optional<Pmu> pmu =
        source == DataSource::ibs || source == DataSource::spe ? find_pmu(machine, name) : std::nullopt;
    if (!pmu) continue;
    Encoding& encoding = units.emplace_back(catalog::encoding_on(*pmu, 0));
    // Each unit has only its own of these. The last keeps the operations that retire.
    for (const char* const term :
         {"cnt_ctl=1", "jitter=1", "load_filter=1", "store_filter=1", "event_filter=2"})
      maker.set(encoding, term);
  }
  if (!units.empty()) add(units.front().pmu == "ibs_op" ? "ibs_op" : "arm_spe", units);
  return events;
}

DataEvent data_event_from(const Machine& machine, const Event& event, SampleRate rate) {
  const Encoding& best = event.best();
  const bool is_fault =
      best.config == every_fault || best.config == minor_fault || best.config == major_fault;
  if (best.type == software_type && is_fault) {
    return {.name = event.name,
            .source = DataSource::page_faults,
            .parts = {{{best}}},
            .rate = rate == SampleRate() ? SampleRate{.period = 1} : rate,
            .access = Access::fault};
  }
  if (source_of(machine, best.pmu) == DataSource::other && best.type != breakpoint_type) {
    throw Error(Cause::bad_request, formatted("{} gives no data addresses.", event.name),
                "Leave out -e, or name mem-loads, mem-stores or page-faults.");
  }
  std::vector<Encoding> encodings;
  for (const EventPart& part : event.parts) {
    if (encodings.empty() || encodings.back().pmu != part.pmu())
      encodings.push_back(part.alternatives.front());
  }
  return DataEventMaker(machine).event_of(event.name, encodings, rate);
}

// page-faults comes before the fault is handled, when the page has no size yet.
DataEvent first_touch_event() {
  return software_data_event("minor-faults", DataSource::page_faults, minor_fault, 1);
}

DataEvent register_event() {
  constexpr std::uint64_t nanoseconds_between_samples = 5'000'000;
  DataEvent event =
      software_data_event("cpu-clock", DataSource::registers, clock_of_cpu, nanoseconds_between_samples);
  event.is_optional = true;
  return event;
}

}  // namespace countwise
