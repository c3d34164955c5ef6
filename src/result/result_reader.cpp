#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "result/result_file.hpp"

namespace countwise {
namespace {

constexpr std::size_t max_operands = 4096;
constexpr int max_nesting = 32;
constexpr std::size_t max_values = 4'000'000;

Error error_in_result(const JsonFault& fault) {
  if (fault.kind == JsonFault::Kind::too_deep)
    return {Cause::bad_request, formatted("it is nested more than {} deep", max_nesting)};
  if (fault.kind == JsonFault::Kind::too_large)
    return {Cause::bad_request, formatted("it is over the limit of {} values", max_values)};
  if (fault.key.empty()) return {Cause::bad_request, "it is not a whole JSON object"};
  return {Cause::bad_request, formatted("its \"{}\" is missing or wrong", fault.key)};
}

ValueDefinition definition_in(const JsonField& reading) {
  ValueDefinition definition{.name = reading["name"].get<std::string>(),
                             .unit = reading["unit"].get_or<std::string>(),
                             .parent = reading["parent"].get_or<std::string>(),
                             .is_count = reading["is_count"].get_or(!reading["value"].is_fraction())};
  const auto operands = reading["operand_count"].get_or<std::uint64_t>(1);
  const auto formula = reading["formula"].get_if_any<std::string>();
  if (operands > max_operands || (operands != 1 && !formula))
    throw reading["operand_count"].wrong("must be the formula's");
  if (formula) definition.formula = Formula::from_text(*formula, operands);
  definition.shared.resize(operands);
  for (const JsonField& operand : reading["shared_operands"].items_if_any()) {
    const auto position = operand.get<std::uint64_t>();
    if (position >= operands) throw operand.wrong("must be an operand's position");
    definition.shared[position] = true;
  }
  return definition;
}

Value value_in(const JsonField& reading, const ValueDefinition& definition) {
  Value value;
  value.status = status_in(reading["status"]);
  value.wording = reading["reason"].get_or<std::string>();
  value.reason = reading["elsewhere"].get_or(false) ? Reason::elsewhere : reason_described_as(value.wording);
  value.coverage = share_in(reading["coverage"], value.status == Status::exact ? 1 : 0);
  value.operand_coverage = share_in(reading["operand_coverage"], value.coverage);
  value.error = reading["error"].get_if_any<double>();
  for (const JsonField& operand : reading["operands"].items_if_any())
    value.operands.push_back(operand.get_if_any<double>());
  if (!value.operands.empty() && value.operands.size() != definition.shared.size())
    throw reading["operands"].wrong("must be as many as the formula has");
  if (value.status == Status::not_measured) return value;
  const JsonField number = reading["value"];
  value.value = number.get<double>();
  const bool fits = std::abs(value.value) < 9.2e18;
  if (definition.is_count && !fits) throw number.wrong("is too large for a count");
  if (fits) value.count = number.get<std::int64_t>();
  if (definition.formula.is_identity()) value.operands = {value.value};
  return value;
}

// The first readings in a file define the values, and all later ones must match them.
Values values_in(const JsonField& holder, std::vector<ValueDefinition>& definitions) {
  const std::vector<JsonField> readings = holder["readings"].items_if_any();
  if (definitions.empty())
    std::transform(readings.begin(), readings.end(), std::back_inserter(definitions), definition_in);
  if (readings.size() != definitions.size()) throw holder["readings"].wrong("must match the first ones");
  Values values;
  values.reserve(readings.size());
  for (const JsonField& reading : readings) values.push_back(value_in(reading, definitions[values.size()]));
  return values;
}

Work work_in(const JsonField& object) {
  return {.instructions = object["instructions"].get_or(0.0), .cycles = object["cycles"].get_or(0.0)};
}

std::vector<Subtotal> subtotals_in(const JsonField& holder, std::vector<ValueDefinition>& definitions) {
  std::vector<Subtotal> subtotals;
  for (const JsonField& each : holder["subtotals"].items_if_any()) {
    subtotals.push_back({.name = each["name"].get<std::string>(),
                         .package = each["package"].get_if_any<int>(),
                         .values = values_in(each, definitions)});
  }
  return subtotals;
}

Rank rank_in(const JsonField& object) {
  Rank rank{.number = object["number"].get<int>(),
            .size = object["size"].get_or(0),
            .job = object["job"].get_or<std::string>(),
            .cpus = object["cpus"].get_or<std::string>(),
            .package = object["package"].get_if_any<int>()};
  if (rank.size < 0 || rank.size > max_ranks) throw object["size"].wrong("is out of range");
  if (rank.number < 0 || rank.number >= (rank.size > 0 ? rank.size : max_ranks))
    throw object["number"].wrong("must be below the size");
  return rank;
}

Result run_in(const JsonField& document) {
  Result result;
  result.subject = document["subject"].get_or<std::string>();
  result.host = document["host"].get_or<std::string>();
  result.started = document["started"].get_or(0.0);
  result.seconds = document["seconds"].get_or(0.0);
  result.exit_status = document["exit_status"].get_if_any<int>();
  result.cut_off = document["cut_off"].get_or<std::string>();
  if (document["rank"].is_present()) result.rank = rank_in(document["rank"]);
  result.spread = document["spread"].get_or(false);
  result.work = work_in(document);
  result.notes = document["notes"].get_or<std::vector<std::string>>();
  return result;
}

void read_counts(const JsonField& document, Result& result) {
  if (!document["readings"].is_present()) throw document["readings"].wrong("is missing");
  result.values = values_in(document, result.definitions);
  for (const JsonField& each : document["regions"].items_if_any()) {
    result.regions.push_back({.name = each["name"].get<std::string>(),
                              .thread = each["thread"].get<int>(),
                              .calls = each["calls"].get<std::uint64_t>(),
                              .seconds = each["seconds"].get_or(0.0),
                              .work = work_in(each),
                              .values = values_in(each, result.definitions)});
    if (result.regions.front().values.size() != result.definitions.size())
      throw each["readings"].wrong("must match the first ones");
  }
  if (result.values.empty()) return;
  result.subtotals = subtotals_in(document, result.definitions);
  for (const JsonField& each : document["intervals"].items_if_any()) {
    result.intervals.push_back({.end = each["end"].get<double>(),
                                .values = values_in(each, result.definitions),
                                .subtotals = subtotals_in(each, result.definitions)});
  }
}

SavedFile saved_file_in(const std::string& text, const KindReader& other) {
  const JsonDocument parsed(
      text, {.deepest_nesting = max_nesting, .most_values = max_values, .error_for = error_in_result});
  const JsonField document = parsed.root();
  SavedFile file{.kind = document["kind"].get_or(std::string(counts_kind.name))};
  const bool is_counts = file.kind == counts_kind.name;
  if (!is_counts && (!other.read || file.kind != other.kind)) return file;
  const int format = document["format"].get<int>();
  if (format != result_format) {
    throw Error(
        Cause::bad_request,
        formatted("it has format {}, and this version of countwise reads format {}", format, result_format));
  }
  file.result = run_in(document);
  is_counts ? read_counts(document, file.result) : other.read(document);
  return file;
}

}  // namespace

Status status_in(const JsonField& field) {
  const auto name = field.get<std::string>();
  for (const Status status : {Status::exact, Status::estimated, Status::suspect, Status::not_measured}) {
    if (name == name_of(status)) return status;
  }
  throw field.wrong("must be a status");
}

double share_in(const JsonField& field, double fallback) {
  const double share = field.get_or(fallback);
  if (share < 0 || share > 1) throw field.wrong("must be from 0 to 1");
  return share;
}

SavedFile load_saved_file(const std::string& path, const KindReader& other) {
  const std::string text = read_file(path);
  try {
    return saved_file_in(text, other);
  } catch (const Error& error) {
    throw Error(error.cause(), formatted("{} cannot be read as a result: {}.", path, error.problem()),
                "Give a file that \"countwise stat --json -o FILE\" or \"countwise record -o FILE\" wrote.");
  }
}

}  // namespace countwise
