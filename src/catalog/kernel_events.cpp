// The events that Linux defines, whatever the CPU.
#include <algorithm>
#include <array>

#include "catalog/event_table.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/tables.hpp"
#include "core/text.hpp"
#include "pmu/pmuv3.hpp"

namespace countwise::catalog {
namespace {

bool has_prefix_or_none(const EventName& name, std::string_view prefix) {
  return name.prefix.empty() || equal_ignoring_case(name.prefix, prefix);
}

Encoding encoding_of(const char* pmu, std::uint32_t type, std::uint64_t config, Modes modes = 0) {
  Encoding encoding;
  encoding.pmu = pmu;
  encoding.type = type;
  encoding.config = config;
  encoding.modes = modes;
  return encoding;
}

struct CacheQualifier {
  std::string_view name, description;
  int shift;
  std::uint64_t value;
};

constexpr std::array<CacheQualifier, 5> cache_qualifiers{{{"READ", "reads", 8, 0},
                                                          {"WRITE", "writes", 8, 1},
                                                          {"PREFETCH", "prefetches", 8, 2},
                                                          {"ACCESS", "all accesses", 16, 0},
                                                          {"MISS", "misses only", 16, 1}}};

// Takes the operation and the result off the front of `qualifiers`, each at most once.
std::uint64_t cache_config(std::uint64_t config, std::span<const std::string_view>& qualifiers) {
  for (std::uint64_t given = 0; !qualifiers.empty(); qualifiers = qualifiers.subspan(1)) {
    const auto* const known =
        std::find_if(cache_qualifiers.begin(), cache_qualifiers.end(),
                     [&](const CacheQualifier& one) { return equal_ignoring_case(one.name, qualifiers[0]); });
    if (known == cache_qualifiers.end()) break;
    const std::uint64_t field = std::uint64_t{0xff} << known->shift;
    if ((given & field) != 0) break;
    given |= field;
    config = (config & ~field) | known->value << known->shift;
  }
  return config;
}

class KernelEvents : public EventProvider {
 public:
  KernelEvents(Pmus& pmus, EventTable& preferred_codes) : pmus_(pmus), preferred_codes_(preferred_codes) {
    for (const TableRow& row : table_rows(builtin_table("kernel-events.tsv"))) {
      rows_.push_back({row.fields[0], parse_unsigned(row.fields[1]).value_or(0), split(row.fields[2], ' '),
                       row.fields[3]});
    }
  }

  std::optional<Codes> find(const EventName& name) override {
    std::span<const std::string_view> qualifiers = std::span(name.parts).subspan(1);
    Codes event;
    if (const std::optional<std::uint64_t> code = raw_code_of(name)) {
      for (const Pmu& core : pmus_.cores()) event.encodings.push_back(encoding_on(core, *code));
    } else if (const Row* const row = row_of(name)) {
      const std::uint64_t config =
          row->kind == "caches" ? cache_config(row->config, qualifiers) : row->config;
      if (!exists_here(*row, config)) {
        throw Error(Cause::unsupported, formatted("{} cannot be counted on Windows.", name.text),
                    "Choose one of the core's own events: \"countwise list\" shows them.");
      }
      event.encodings = encodings_of(*row, config);
      if (row->kind == "duration") event.unit = "ns";
      if (is_clock(event.encodings.front())) {
        event.scale = 1e-6;
        event.unit = "ms";
      }
    } else {
      return std::nullopt;
    }
    set_qualifier_fields(pmus_, event.encodings, qualifiers, name.text);
    return event;
  }

  std::optional<std::string> description_of(const EventName& name) override {
    if (raw_code_of(name)) return raw_description;
    const Row* const row = row_of(name);
    return row != nullptr ? std::optional(std::string(row->description)) : std::nullopt;
  }

  std::vector<Qualifier> qualifiers_of(const EventName& name) override {
    std::vector<Qualifier> qualifiers;
    if (const Row* const row = row_of(name); row != nullptr && row->kind == "caches") {
      for (const CacheQualifier& one : cache_qualifiers)
        qualifiers.push_back({std::string(one.name), std::string(one.description)});
    }
    for (Qualifier& common : common_qualifiers()) qualifiers.push_back(std::move(common));
    return qualifiers;
  }

  std::vector<EventListing> list() override {
    std::vector<EventListing> listing;
    for (const Row& row : rows_) {
      if (!exists_here(row, row.config) || (row.kind == "duration" && row.config != wall_time)) continue;
      for (const std::string_view name : row.names) {
        listing.push_back(
            {formatted("{}{}", row.kind == "duration" ? "" : "perf::", name), std::string(row.description)});
      }
    }
    listing.push_back({"perf_raw::r0000", raw_description});
    return listing;
  }

  std::vector<std::string> prefixes() override { return {"perf", "perf_raw"}; }

 private:
  struct Row {
    std::string_view kind;
    std::uint64_t config;
    std::vector<std::string_view> names;
    std::string_view description;
  };

  static constexpr const char* raw_description = "A code for the core PMU, in hexadecimal after the r";

  bool exists_here(const Row& row, std::uint64_t config) const {
    if (pmus_.machine().has_linux || row.kind == "duration") return true;
    if (row.kind == "software" || row.kind == "kernel") return false;
    return pmuv3_event(row.kind == "generic" ? generic_type : cache_type, config).has_value();
  }

  static std::optional<std::uint64_t> raw_code_of(const EventName& name) {
    return has_prefix_or_none(name, "perf_raw") ? raw_code(name.parts[0]) : std::nullopt;
  }

  const Row* row_of(const EventName& name) const {
    if (!has_prefix_or_none(name, "perf")) return nullptr;
    for (const Row& row : rows_) {
      for (const std::string_view known : row.names) {
        if (known.size() == name.parts[0].size() && equal_ignoring_case(known, name.parts[0])) return &row;
      }
    }
    return nullptr;
  }

  Encodings encodings_of(const Row& row, std::uint64_t config) {
    if (row.kind == "duration") return {encoding_of("tool", duration_type, config)};
    if (row.kind == "software") return {encoding_of("software", software_type, config)};
    if (row.kind == "kernel")
      return {encoding_of("software", software_type, config, user_mode | kernel_mode)};
    const bool generic = row.kind == "generic";
    Encodings encodings = generic ? preferred_codes_.encodings_of(row.names[1]) : Encodings();
    // The kernel then has another event for it, or refuses it.
    std::erase_if(encodings, [&](const Encoding& encoding) { return pmus_.lacks(encoding); });
    for (const Pmu& core : pmus_.cores()) {
      const auto on_core = [&](const Encoding& encoding) { return encoding.pmu == core.name; };
      if (std::any_of(encodings.begin(), encodings.end(), on_core)) continue;
      // With several kinds of core, the kernel reads the PMU from the upper half.
      const bool is_hybrid = pmus_.cores().size() > 1 || core.name == "cpu_atom";
      const std::uint64_t kind_of_core = is_hybrid ? std::uint64_t{core.type} << 32 : 0;
      encodings.push_back(
          encoding_of(core.name.c_str(), generic ? generic_type : cache_type, config | kind_of_core));
    }
    return encodings;
  }

  Pmus& pmus_;
  EventTable& preferred_codes_;
  std::vector<Row> rows_;
};

class Tracepoints : public EventProvider {
 public:
  explicit Tracepoints(const Machine& machine) : on_host_(machine.is_host && machine.has_linux) {}

  std::optional<Codes> find(const EventName& name) override {
    const std::optional<std::uint64_t> id = id_of(name);
    if (!id) return std::nullopt;
    if (name.parts.size() > 2) throw bad_qualifier(name.text, name.parts[2]);
    // The kernel charges a system call's tracepoint to the caller. Every other one fires in kernel mode.
    const Modes modes = equal_ignoring_case(name.parts[0], "syscalls") ? 0 : user_mode | kernel_mode;
    return Codes{{encoding_of("tracepoint", tracepoint_type, *id, modes)}};
  }

  std::optional<std::string> description_of(const EventName& name) override {
    return id_of(name) ? std::optional(description) : std::nullopt;
  }

  std::vector<EventListing> list() override {
    std::vector<EventListing> listing;
    for (const char* const folder : folders) {
      if (!on_host_ || !listing.empty()) break;
      const std::string available = read_system_file(formatted("{}/available_events", folder)).value_or("");
      for (const TableRow& row : table_rows(available))
        listing.push_back({std::string(row.fields[0]), description});
    }
    return listing;
  }

 private:
  static constexpr const char* description = "A kernel tracepoint";
  static constexpr std::array folders{"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};

  std::optional<std::uint64_t> id_of(const EventName& name) const {
    if (!on_host_ || name.parts.size() < 2 || !has_prefix_or_none(name, "perf")) return std::nullopt;
    const std::string path = formatted("{}/{}", name.parts[0], name.parts[1]);
    if (path.find('.') != std::string::npos || std::count(path.begin(), path.end(), '/') != 1)
      return std::nullopt;
    for (const char* const folder : folders) {
      auto id = read_system_file(formatted("{}/events/{}/id", folder, path));
      if (!id && lower_case(path) != path)
        id = read_system_file(formatted("{}/events/{}/id", folder, lower_case(path)));
      if (id) return parse_unsigned(*id);
    }
    return std::nullopt;
  }

  bool on_host_;
};

// Linux's HW_BREAKPOINT_R, _W and _X.
constexpr std::uint32_t on_read = 1, on_write = 2, on_execute = 4;

// 0 for a combination that no CPU can watch.
std::uint32_t breakpoint_access(std::string_view letters) {
  const std::string access = lower_case(letters);
  if (access == "rw" || access == "wr") return on_read | on_write;
  if (access == "r") return on_read;
  if (access == "w") return on_write;
  return access == "x" ? on_execute : 0;
}

}  // namespace

std::unique_ptr<EventProvider> kernel_events(Pmus& pmus, EventTable& preferred_codes) {
  return std::make_unique<KernelEvents>(pmus, preferred_codes);
}

std::unique_ptr<EventProvider> tracepoints(const Machine& machine) {
  return std::make_unique<Tracepoints>(machine);
}

std::optional<Codes> find_breakpoint(const EventName& name, const Machine& machine) {
  if (!name.prefix.empty() || name.parts.size() < 2 || !equal_ignoring_case(name.parts[0], "mem"))
    return std::nullopt;
  Encoding encoding = encoding_of("breakpoint", breakpoint_type, 0);
  encoding.bp_type = name.parts.size() > 2 ? breakpoint_access(name.parts[2]) : on_read | on_write;
  const std::vector<std::string_view> place = split(name.parts[1], '/');
  const std::optional<std::uint64_t> address = parse_unsigned(trimmed(place[0]));
  // x86 accepts only the size of a long for an instruction.
  const std::uint64_t usual_length = encoding.bp_type == on_execute && machine.architecture == "x86" ? 8 : 4;
  encoding.config2 = place.size() > 1 ? parse_unsigned(trimmed(place[1])).value_or(0) : usual_length;
  if (!address || encoding.config2 == 0 || encoding.bp_type == 0 || place.size() > 2 ||
      name.parts.size() > 3) {
    throw Error(
        Cause::bad_qualifier, formatted("\"{}\" is not a well-formed breakpoint.", printable(name.text)),
        "Write mem:ADDRESS[/LENGTH][:ACCESS], where ACCESS is r, w, rw or x, as in mem:0x601040/8:w.");
  }
  encoding.config1 = *address;
  return Codes{{encoding}};
}

}  // namespace countwise::catalog
