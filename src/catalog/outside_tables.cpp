// Event tables from files: Linux's pmu-events, and the user's own.
#include <algorithm>
#include <array>

#include "catalog/event_table.hpp"
#include "catalog/pmu_events.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/tables.hpp"
#include "core/text.hpp"

namespace countwise::catalog {
namespace {

constexpr std::pair<const char*, const char*> field_of_key[] = {{"CounterMask", "cmask"},
                                                                {"EdgeDetect", "edge"},
                                                                {"Invert", "inv"},
                                                                {"AnyThread", "any"},
                                                                {"Equal", "eq"},
                                                                {"MSRValue", "config1"},
                                                                {"ConfigCode", "config"},
                                                                {"Threshold", "threshold"},
                                                                {"PortMask", "ch_mask"},
                                                                {"FCMask", "fc_mask"},
                                                                {"RdWrMask", "rdwrmask"},
                                                                {"NodeType", "type"},
                                                                {"EventidCode", "eventid"},
                                                                {"EnAllCores", "enallcores"},
                                                                {"EnAllSlices", "enallslices"},
                                                                {"SliceId", "sliceid"},
                                                                {"ThreadMask", "threadmask"}};

// The first number, where Intel lists one for each off-core register. 0 if the entry lacks the key.
std::uint64_t number_in(const PmuEventsEntry& entry, const char* key) {
  const std::string_view text = entry.field(key);
  if (text.empty()) return 0;
  if (const auto number = parse_unsigned(trimmed(text.substr(0, text.find(','))))) return *number;
  throw Error(Cause::bad_request,
              formatted("The {} of {} is not a number.", key, printable(entry.field("EventName"))),
              "Give a decimal number, or a hexadecimal one after 0x.");
}

// As Pmus::encode() takes it.
std::string code_of(const PmuEventsEntry& entry, const Machine& machine) {
  std::uint64_t event = number_in(entry, "EventCode") | number_in(entry, "ExtSel") << 8;
  std::uint64_t umask = number_in(entry, "UMask") | number_in(entry, "UMaskExt") << 8;
  if (event == 0 && !entry.field("EventName").starts_with("UNC_") &&
      machine.cpu_id.starts_with("GenuineIntel")) {
    const std::uint64_t code = without_intel_pseudo_code(umask << 8, entry.field("EventName"));
    event = code & 0xff;
    umask = code >> 8;
  }
  // Only x86 spreads the code over a field. Elsewhere it is the whole word.
  std::string terms = formatted("{}={:#x}", machine.architecture == "x86" ? "event" : "config", event);
  if (umask != 0) terms += formatted(",umask={:#x}", umask);
  for (const auto& [key, field] : field_of_key) {
    if (const std::uint64_t value = number_in(entry, key); value != 0)
      terms += formatted(",{}={:#x}", field, value);
  }
  if (entry.field("Filter").find('=') != std::string_view::npos)
    terms += formatted(",{}", entry.field("Filter"));
  return terms;
}

std::string description_in(const PmuEventsEntry& entry) {
  std::string text(
      entry.field(entry.field("BriefDescription").empty() ? "PublicDescription" : "BriefDescription"));
  std::replace(text.begin(), text.end(), '\n', ' ');
  return printable(text);
}

std::vector<Pmu> pmus_of(const PmuEventsEntry& entry, const Pmus& pmus) {
  const std::string unit = lower_case(entry.field("Unit"));
  if (unit.empty()) return pmus.named("cpu");
  for (const TableRow& row : other_pmu_rows("units")) {
    if (row.fields[0] == unit) return pmus.named(row.fields[1]);
  }
  return pmus.named(entry.field("Unit"));
}

Error located(const Error& error, const std::string& place) {
  return {Cause::bad_request, formatted("{}: {}", place, error.problem()), error.remedy()};
}

void add_pmu_events(EventTable& table, Pmus& pmus, const std::vector<PmuEventsEntry>& entries) {
  std::map<std::string_view, std::vector<Pmu>> pmus_of_unit;
  for (const PmuEventsEntry& entry : entries) {
    if (entry.field("EventName").empty()) continue;
    const auto [owners, is_new] = pmus_of_unit.try_emplace(entry.field("Unit"));
    if (is_new) owners->second = pmus_of(entry, pmus);
    if (owners->second.empty()) continue;
    try {
      EventRow row{table.keep(printable(entry.field("EventName"))),
                   table.keep(code_of(entry, pmus.machine())), table.keep(description_in(entry))};
      for (const Pmu& pmu : owners->second) {
        if (!entry.field("Compat").empty() &&
            !is_compatible(entry, PmuFiles(pmus.files(pmu.name)).caps["identifier"]))
          continue;
        row.pmu = table.keep(pmu);
        table.add(row);
      }
    } catch (const Error& error) {
      throw located(error, entry.file);
    }
  }
}

// Unlike the other tables, a user's is checked whole as it loads, while the line of each event is known.
class UserEvents {
 public:
  UserEvents(EventTable& table, Pmus& pmus) : table_(table), pmus_(pmus) {}

  void read(const std::string& file) {
    const std::string_view text = table_.keep(read_file(file));
    if (lower_case(file).ends_with(".json")) {
      read_json(text, file);
    } else {
      read_rows(text, file);
    }
  }

 private:
  static constexpr std::uint64_t max_factor = 1024;

  [[noreturn]] static void refuse(const std::string& problem, const std::string& remedy) {
    throw Error(Cause::bad_request, problem, remedy);
  }

  void read_json(std::string_view text, const std::string& file) {
    for (const PmuEventsEntry& entry : parse_pmu_events(text, file)) {
      if (entry.fields.contains("MetricName")) continue;
      const std::string name(entry.field("EventName"));
      try {
        add_entry(entry, name);
      } catch (const Error& error) {
        const std::size_t position =
            name.empty() ? std::string_view::npos : text.find(formatted("\"{}\"", name));
        if (position == std::string_view::npos) throw located(error, file);
        throw located(error,
                      formatted("{}:{}", file, 1 + std::count(text.begin(), text.begin() + position, '\n')));
      }
    }
  }

  void add_entry(const PmuEventsEntry& entry, const std::string& name) {
    if (name.empty() || (entry.field("EventCode").empty() && entry.field("UMask").empty() &&
                         entry.field("ConfigCode").empty())) {
      refuse("An entry lacks its EventName or its EventCode.",
             "Give every event both, spelt in that letter case.");
    }
    add({table_.keep(name), table_.keep(code_of(entry, pmus_.machine())), table_.keep(description_in(entry))},
        pmus_of(entry, pmus_), entry.field("Unit"));
  }

  void read_rows(std::string_view text, const std::string& file) {
    if (static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n') +
                                 std::count(text.begin(), text.end(), '\t')) > 10 * max_user_events) {
      refuse(formatted("{} is too long for the limit of {} events.", file, max_user_events),
             "Keep only the events that you use.");
    }
    for (const TableRow& row : table_rows(text)) {
      try {
        add_row(row.fields);
      } catch (const Error& error) {
        throw located(error, formatted("{}:{}", file, row.line));
      }
    }
  }

  void add_row(const std::vector<std::string_view>& fields) {
    if (fields.size() < 2 || fields.size() > 4 || fields[1].empty()) {
      refuse("The line is not a name, a code, and perhaps a description and a factor.",
             "Separate the fields with one tab each.");
    }
    if (equal_ignoring_case(fields[0], "format")) {
      if (fields[1] != "1")
        refuse("This version of countwise reads only format 1.", "Use a newer countwise.");
      return;
    }
    const std::uint64_t factor = fields.size() < 4 ? 1 : parse_unsigned(fields[3]).value_or(0);
    if (factor == 0 || factor > max_factor) {
      refuse(formatted("The factor is not a whole number from 1 to {}.", max_factor),
             "Correct it, or leave it out.");
    }
    std::string_view pmu = "cpu", codes = fields[1];
    if (const std::vector<std::string_view> pieces = split(codes, '/');
        pieces.size() == 3 && pieces[2].empty()) {
      pmu = trimmed(pieces[0]);
      codes = pieces[1];
    }
    add({fields[0], table_.keep(tidy_codes(codes)),
         table_.keep(printable(fields.size() > 2 ? fields[2] : "")), nullptr, static_cast<double>(factor)},
        pmus_.named(pmu), pmu);
  }

  // One list of terms without its spaces, or numbers with one space between them.
  static std::string tidy_codes(std::string_view text) {
    std::string codes(text);
    if (codes.find('=') != std::string::npos) {
      std::erase(codes, ' ');
      return codes;
    }
    std::replace(codes.begin(), codes.end(), ',', ' ');
    std::vector<std::string> numbers;
    for (const std::string_view code : split(codes, ' ')) {
      if (code.empty()) continue;
      // "10068" could be meant in either base.
      if (!raw_code(code) && !(lower_case(code).starts_with("0x") && parse_unsigned(code))) {
        refuse(formatted("\"{}\" is not a code.", printable(code.substr(0, max_event_name_length))),
               "Write it as in 0x4e058, or as in event=0xd3,umask=0x1.");
      }
      numbers.emplace_back(code);
    }
    if (numbers.empty() || numbers.size() > max_alternatives) {
      refuse(formatted("An event must have from 1 to {} codes.", max_alternatives),
             "Give one for each counter that can count it.");
    }
    return joined(numbers, " ");
  }

  static void check_name(std::string_view name) {
    const auto allowed = [](char letter) {
      return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '_' ||
             letter == '.' || letter == '-';
    };
    const std::string lower = lower_case(name);
    if (name.size() > max_event_name_length || !std::all_of(lower.begin(), lower.end(), allowed)) {
      refuse(formatted("\"{}\" cannot name an event.", printable(name.substr(0, max_event_name_length))),
             formatted("Use up to {} letters, digits, underscores, dots and dashes.", max_event_name_length));
    }
  }

  void add(EventRow row, const std::vector<Pmu>& owners, std::string_view pmu_name) {
    if (++count_ > max_user_events) {
      refuse(formatted("There are more than {} events.", max_user_events),
             "Keep only the events that you use.");
    }
    check_name(row.name);
    if (owners.empty()) {
      refuse(formatted("This machine has no PMU called \"{}\".", printable(pmu_name)),
             "Run countwise topology to see its PMUs.");
    }
    for (const Pmu& pmu : owners) {
      for (const std::string_view code : split(row.codes, ' ')) pmus_.encode(pmu, code, row.name);
      row.pmu = table_.keep(pmu);
      if (!table_.add(row))
        refuse(formatted("{} is defined twice.", row.name), "Remove or rename one of them.");
    }
  }

  static constexpr std::size_t max_alternatives = 16;

  EventTable& table_;
  Pmus& pmus_;
  std::size_t count_ = 0;
};

}  // namespace

EventTable pmu_events_table(Pmus& pmus, const std::string& folder) {
  return {pmus, [&pmus, folder](EventTable& table) {
            add_pmu_events(table, pmus, load_pmu_events(folder, pmus.machine()));
          }};
}

EventTable shared_pmu_events_table(Pmus& pmus, const std::string& folder) {
  return {pmus, [&pmus, folder](EventTable& table) {
            add_pmu_events(table, pmus, load_shared_pmu_events(folder, pmus.machine()));
          }};
}

EventTable user_table(Pmus& pmus, const std::vector<std::string>& files) {
  const auto load = [&pmus, files](EventTable& table) {
    table.trust_suffixes();
    UserEvents events(table, pmus);
    for (const std::string& file : files) events.read(file);
  };
  return {pmus, load};
}

}  // namespace countwise::catalog
