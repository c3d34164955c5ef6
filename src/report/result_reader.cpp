#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "report/result_file.hpp"

namespace countwise {
namespace {

using Parsed = nlohmann::json;

constexpr std::size_t max_operands = 4096;
constexpr int max_nesting = 32;
constexpr int max_values = 4'000'000;

Error bad_field(std::string_view key) {
  return {Cause::bad_request, formatted("its \"{}\" is missing or wrong", key)};
}

template <typename Type>
std::optional<Type> optional_field(const Parsed& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return std::nullopt;
  if constexpr (std::is_same_v<Type, int>) {
    if (!found->is_number_integer() || std::abs(found->get<double>()) > INT32_MAX) throw bad_field(key);
  } else if constexpr (std::is_same_v<Type, std::uint64_t>) {
    if (!found->is_number_unsigned()) throw bad_field(key);
  }
  try {
    return found->get<Type>();
  } catch (const Parsed::exception&) {
    throw bad_field(key);
  }
}

template <typename Type>
Type field(const Parsed& object, const char* key) {
  std::optional<Type> found = optional_field<Type>(object, key);
  if (!found) throw bad_field(key);
  return std::move(*found);
}

template <typename Type>
Type field_or(const Parsed& object, const char* key, Type fallback = {}) {
  return optional_field<Type>(object, key).value_or(std::move(fallback));
}

const Parsed::array_t& items(const Parsed& object, const char* key) {
  static const Parsed::array_t none;
  const auto found = object.find(key);
  if (found == object.end()) return none;
  if (!found->is_array()) throw bad_field(key);
  return found->get_ref<const Parsed::array_t&>();
}

double share_field(const Parsed& object, const char* key, double fallback) {
  const double share = field_or(object, key, fallback);
  if (share < 0 || share > 1) throw bad_field(key);
  return share;
}

Status status_in(const Parsed& reading) {
  const auto name = field<std::string>(reading, "status");
  for (const Status status : {Status::exact, Status::estimated, Status::suspect, Status::not_measured}) {
    if (name == name_of(status)) return status;
  }
  throw bad_field("status");
}

ValueDefinition definition_in(const Parsed& reading) {
  ValueDefinition definition{
      field<std::string>(reading, "name"),
      field_or<std::string>(reading, "unit"),
      field_or<std::string>(reading, "parent"),
      field_or(reading, "is_count", !reading.value("value", Parsed()).is_number_float()),
      {},
      {}};
  const auto operands = field_or<std::uint64_t>(reading, "operand_count", 1);
  const auto formula = optional_field<std::string>(reading, "formula");
  if (operands > max_operands || (operands != 1 && !formula)) throw bad_field("operand_count");
  if (formula) definition.formula = Formula::from_text(*formula, operands);
  definition.shared.resize(operands);
  for (const Parsed& operand : items(reading, "shared_operands")) {
    if (!operand.is_number_unsigned() || operand >= operands) throw bad_field("shared_operands");
    definition.shared[operand.get<std::size_t>()] = true;
  }
  return definition;
}

Value value_in(const Parsed& reading, const ValueDefinition& definition) {
  Value value;
  value.status = status_in(reading);
  value.wording = field_or<std::string>(reading, "reason");
  value.reason =
      field_or<bool>(reading, "elsewhere") ? Reason::elsewhere : reason_described_as(value.wording);
  value.coverage = share_field(reading, "coverage", value.status == Status::exact ? 1 : 0);
  value.operand_coverage = share_field(reading, "operand_coverage", value.coverage);
  value.error = optional_field<double>(reading, "error");
  for (const Parsed& operand : items(reading, "operands")) {
    if (!operand.is_number() && !operand.is_null()) throw bad_field("operands");
    value.operands.push_back(operand.is_null() ? std::nullopt : std::optional(operand.get<double>()));
  }
  if (!value.operands.empty() && value.operands.size() != definition.shared.size())
    throw bad_field("operands");
  if (value.status == Status::not_measured) return value;
  value.value = field<double>(reading, "value");
  const bool fits = std::abs(value.value) < 9.2e18;
  if (definition.is_count && !fits) throw bad_field("value");
  if (fits) value.count = field<std::int64_t>(reading, "value");
  if (definition.formula.is_identity()) value.operands = {value.value};
  return value;
}

// The first readings in a file define the values, and all later ones must match them.
Values values_in(const Parsed& holder, std::vector<ValueDefinition>& definitions) {
  const Parsed::array_t& readings = items(holder, "readings");
  if (definitions.empty()) {
    std::transform(readings.begin(), readings.end(), std::back_inserter(definitions), definition_in);
  }
  if (readings.size() != definitions.size()) throw bad_field("readings");
  Values values;
  values.reserve(readings.size());
  for (const Parsed& reading : readings) values.push_back(value_in(reading, definitions[values.size()]));
  return values;
}

Work work_in(const Parsed& object) {
  return {.instructions = field_or<double>(object, "instructions"),
          .cycles = field_or<double>(object, "cycles")};
}

std::vector<Subtotal> subtotals_in(const Parsed& holder, std::vector<ValueDefinition>& definitions) {
  std::vector<Subtotal> subtotals;
  for (const Parsed& each : items(holder, "subtotals")) {
    subtotals.push_back({field<std::string>(each, "name"), optional_field<int>(each, "package"),
                         values_in(each, definitions)});
  }
  return subtotals;
}

Rank rank_in(const Parsed& object) {
  Rank rank{field<int>(object, "number"),
            field_or<int>(object, "size"),
            0,
            field_or<std::string>(object, "job"),
            field_or<std::string>(object, "cpus"),
            optional_field<int>(object, "package")};
  if (rank.size < 0 || rank.size > max_ranks) throw bad_field("size");
  if (rank.number < 0 || rank.number >= (rank.size > 0 ? rank.size : max_ranks)) throw bad_field("number");
  return rank;
}

Result run_in(const Parsed& document) {
  Result result;
  result.subject = field_or<std::string>(document, "subject");
  result.host = field_or<std::string>(document, "host");
  result.started = field_or<double>(document, "started");
  result.seconds = field_or<double>(document, "seconds");
  result.exit_status = optional_field<int>(document, "exit_status");
  result.cut_off = field_or<std::string>(document, "cut_off");
  if (document.contains("rank")) result.rank = rank_in(document["rank"]);
  result.spread = field_or<bool>(document, "spread");
  result.work = work_in(document);
  result.notes = field_or<std::vector<std::string>>(document, "notes");
  return result;
}

Result result_in(const Parsed& document) {
  Result result = run_in(document);
  if (!document.contains("readings")) throw bad_field("readings");
  result.values = values_in(document, result.definitions);
  for (const Parsed& each : items(document, "regions")) {
    result.regions.push_back({field<std::string>(each, "name"), field<int>(each, "thread"),
                              field<std::uint64_t>(each, "calls"), field_or<double>(each, "seconds"),
                              work_in(each), values_in(each, result.definitions)});
    if (result.regions.front().values.size() != result.definitions.size()) throw bad_field("readings");
  }
  if (result.values.empty()) return result;
  result.subtotals = subtotals_in(document, result.definitions);
  for (const Parsed& each : items(document, "intervals")) {
    result.intervals.push_back({field<double>(each, "end"), values_in(each, result.definitions),
                                subtotals_in(each, result.definitions)});
  }
  return result;
}

// Low enough that no sum of them overflows.
std::uint64_t count_field(const Parsed& object, const char* key) {
  constexpr std::uint64_t largest = std::uint64_t{1} << 40;
  const auto count = field<std::uint64_t>(object, key);
  if (count > largest) throw bad_field(key);
  return count;
}

Hits hits_in(const Parsed& object) {
  constexpr double heaviest = 1e40;
  const Hits hits{count_field(object, "samples"), field<double>(object, "weight")};
  if (hits.weight < 0 || hits.weight > heaviest) throw bad_field("weight");
  return hits;
}

EventProfile event_profile_in(const Parsed& object) {
  EventProfile event{
      field<std::string>(object, "name"),
      field_or<std::string>(object, "unit"),
      {field_or<std::uint64_t>(object, "period"), field_or<std::uint64_t>(object, "frequency")},
      {count_field(object, "lost"), count_field(object, "throttles"), share_field(object, "coverage", 1)},
      status_in(object) == Status::not_measured ? field<std::string>(object, "reason") : "",
      {}};
  for (const Parsed& each : items(object, "functions")) {
    FunctionProfile& function =
        event.functions[{field<std::string>(each, "module"), field_or<std::string>(each, "name")}];
    function.hits += hits_in(each);
    for (const Parsed& entry : items(each, "lines")) {
      LineProfile& line =
          function.lines[{field_or<std::string>(entry, "file"), field_or<int>(entry, "line")}];
      line.hits += hits_in(entry);
      line.text = field_or<std::string>(entry, "text");
    }
  }
  return event;
}

Profile profile_in(const Parsed& document) {
  constexpr std::size_t max_events = 1024;
  const Parsed::array_t& events = items(document, "events");
  if (!document.contains("events") || events.size() > max_events) throw bad_field("events");
  Profile profile;
  std::transform(events.begin(), events.end(), std::back_inserter(profile), event_profile_in);
  return profile;
}

// Ahead of the parser, whose own way to stop at a depth halves its speed.
void check_size(std::string_view text) {
  int depth = 0;
  int values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      if (letter == '\\') ++at;
    } else if (letter == ',' && ++values > max_values) {
      throw Error(Cause::bad_request, formatted("it is over the limit of {} values", max_values));
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if ((letter == '[' || letter == '{') && ++depth > max_nesting) {
      throw Error(Cause::bad_request, formatted("it is nested more than {} deep", max_nesting));
    }
  }
}

SavedFile saved_file_in(const std::string& text) {
  check_size(text);
  const Parsed document = Parsed::parse(text, nullptr, false);
  if (!document.is_object()) throw Error(Cause::bad_request, "it is not a whole JSON object");
  SavedFile file{field_or<std::string>(document, "kind", counts_kind), {}, {}};
  if (file.kind != counts_kind && file.kind != profile_kind) return file;
  const int format = field<int>(document, "format");
  if (format != result_format) {
    throw Error(
        Cause::bad_request,
        formatted("it has format {}, and this version of countwise reads format {}", format, result_format));
  }
  file.result = file.kind == counts_kind ? result_in(document) : run_in(document);
  if (file.kind == profile_kind) file.profile = profile_in(document);
  return file;
}

}  // namespace

SavedFile load_saved_file(const std::string& path) {
  const std::string text = read_file(path);
  try {
    return saved_file_in(text);
  } catch (const Error& error) {
    throw Error(error.cause(), formatted("{} cannot be read as a result: {}.", path, error.problem()),
                "Give a file that \"countwise stat --json -o FILE\" or \"countwise record -o FILE\" wrote.");
  }
}

}  // namespace countwise
