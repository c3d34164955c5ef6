#include "store/members.hpp"

#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "metric/builtin_metrics.hpp"

namespace countwise {
namespace {

Json rank_json(const Rank& rank) {
  Json object{{"number", rank.number}};
  if (rank.size > 0) object["size"] = rank.size;
  put_text(object, "job", rank.job);
  put_text(object, "cpus", rank.cpus);
  if (rank.package) object["package"] = *rank.package;
  return object;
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

Platform platform_in(const JsonField& object) {
  return {.cpu = object["cpu"].get_or<std::string>(),
          .cpu_id = object["cpu_id"].get_or<std::string>(),
          .kernel = object["kernel"].get_or<std::string>(),
          .version = object["countwise"].get_or<std::string>(),
          .packages = object["packages"].get_or(0),
          .cores = object["cores"].get_or(0),
          .cpus = object["cpus"].get_or(0),
          .allowed_cpus = object["allowed_cpus"].get_or(0)};
}

Selection cut_in(const JsonField& object) {
  Selection cut{.regions = object["regions"].get_or<std::vector<std::string>>(),
                .functions = object["functions"].get_or<std::vector<std::string>>()};
  for (const auto& [key, numbers] : {std::pair("ranks", &cut.ranks), std::pair("threads", &cut.threads)}) {
    for (const JsonField& range : object[key].items_if_any()) {
      const std::vector<JsonField> ends = range.items(2);
      if (ends.empty()) throw range.wrong("must have a first and a last number");
      numbers->ranges.emplace_back(ends.front().get<int>(), ends.back().get<int>());
    }
  }
  return cut;
}

}  // namespace

std::string name_of(const Location& location) {
  const char* const kind = saved_name(location_names, location.kind);
  if (location.kind == Location::Kind::core_kind) return formatted("{} {}", kind, location.name);
  return formatted("{} {}{}{}", kind, location.number, location.name.empty() ? "" : " ", location.name);
}

void put_times(Json& object, const Process& process) {
  object["started"] = process.started;
  object["seconds"] = process.seconds;
  if (process.user_seconds) object["user_seconds"] = *process.user_seconds;
  if (process.system_seconds) object["system_seconds"] = *process.system_seconds;
  if (process.preemptions) object["preemptions"] = *process.preemptions;
  if (process.queued_seconds) object["queued_seconds"] = *process.queued_seconds;
  if (process.device_seconds) object["device_seconds"] = *process.device_seconds;
  if (process.busy_threads > 0)
    object.update({{"busy_threads", process.busy_threads}, {"busy_threads_cpus", process.busy_threads_cpus}});
  if (process.exit_status) object["exit_status"] = *process.exit_status;
  put_text(object, "cut_off", process.cut_off);
}

void put_process(Json& object, const Process& process) {
  object.update({{"subject", process.subject}, {"host", process.host}});
  put_times(object, process);
  put_text(object, "command", process.command);
  put_text(object, "modes", process.modes);
  if (!process.platform.version.empty()) object["platform"] = platform_json(process.platform);
  if (process.rank) object["rank"] = rank_json(*process.rank);
  if (process.omp_threads > 0) object["omp_threads"] = process.omp_threads;
  if (process.last_threads > 0) object["last_threads"] = process.last_threads;
  if (process.interval > 0) object["interval"] = process.interval;
  if (process.spread) object["spread"] = true;
  if (process.is_profiled) object["profiled"] = true;
  if (process.has_default_events) object["default_events"] = true;
  if (!process.has_thread_seconds) object["has_thread_seconds"] = false;
  for (const Selection& cut : process.cuts) {
    object["cuts"].push_back({{"ranks", cut.ranks.ranges},
                              {"threads", cut.threads.ranges},
                              {"regions", cut.regions},
                              {"functions", cut.functions}});
  }
  object["notes"] = process.notes;
}

Json platform_json(const Platform& platform) {
  return {{"cpu", platform.cpu},           {"cpu_id", platform.cpu_id},
          {"kernel", platform.kernel},     {"countwise", platform.version},
          {"packages", platform.packages}, {"cores", platform.cores},
          {"cpus", platform.cpus},         {"allowed_cpus", platform.allowed_cpus}};
}

void put_sampling(Json& object, const Sampling& sampling) {
  const SampleLosses& losses = sampling.losses;
  object.update({{"coverage", losses.coverage}, {"lost", losses.lost}, {"throttles", losses.throttles}});
  if (!losses.flaws.empty()) object["flaws"] = losses.flaws;
  if (sampling.rate.period != 0) object["period"] = sampling.rate.period;
  if (sampling.rate.frequency != 0) object["frequency"] = sampling.rate.frequency;
  put_text(object, "unit", sampling.unit);
  if (!sampling.not_measured.empty())
    object.update({{"status", name_of(Status::not_measured)}, {"reason", sampling.not_measured}});
}

void put_description(Json& object, const ValueDefinition& definition) {
  constexpr std::array directions{"neither", "lower", "higher"};
  put_text(object, "unit", definition.unit);
  if (definition.scale != 1) object["scale"] = definition.scale;
  put_text(object, "parent", definition.parent);
  put_text(object, "description", definition.description);
  put_text(object, "sample", definition.sample);
  put_text(object, "approximation", definition.approximation);
  object["better"] = directions.at(static_cast<std::size_t>(definition.better));
  if (!definition.encodings.empty()) object["encodings"] = definition.encodings;
}

void put_definition(Json& object, const ValueDefinition& definition) {
  put_description(object, definition);
  if (!definition.is_count) object["is_count"] = false;
  if (!definition.formula.is_identity()) object["formula"] = definition.formula.text();
  if (definition.shared.size() != 1) object["operand_count"] = definition.shared.size();
  std::vector<std::size_t> shared;
  for (std::size_t operand = 0; operand < definition.shared.size(); ++operand) {
    if (definition.shared[operand]) shared.push_back(operand);
  }
  if (!shared.empty()) object["shared_operands"] = shared;
  for (std::size_t operand = 0; operand < definition.node_wide.size(); ++operand) {
    if (definition.node_wide[operand]) object["node_operands"].push_back(operand);
  }
}

void read_times(const JsonField& object, Process& process) {
  process.started = amount_in(object["started"], Role::seconds);
  process.seconds = amount_in(object["seconds"], Role::seconds);
  process.user_seconds = object["user_seconds"].get_if_any<double>();
  process.system_seconds = object["system_seconds"].get_if_any<double>();
  process.preemptions = object["preemptions"].get_if_any<double>();
  process.queued_seconds = object["queued_seconds"].get_if_any<double>();
  process.device_seconds = object["device_seconds"].get_if_any<double>();
  process.busy_threads = object["busy_threads"].get_or(0);
  process.busy_threads_cpus = object["busy_threads_cpus"].get_or(0);
  process.exit_status = object["exit_status"].get_if_any<int>();
  // A merged result has a list of ranks there.
  if (!object["cut_off"].is_list()) process.cut_off = object["cut_off"].get_or<std::string>();
}

void read_process(const JsonField& object, Process& process) {
  process.subject = object["subject"].get_or<std::string>();
  process.host = object["host"].get_or<std::string>();
  read_times(object, process);
  process.command = object["command"].get_or<std::string>();
  process.modes = object["modes"].get_or<std::string>();
  if (object["platform"].is_present()) process.platform = platform_in(object["platform"]);
  if (object["rank"].is_present()) process.rank = rank_in(object["rank"]);
  process.omp_threads = object["omp_threads"].get_or(0);
  process.last_threads = object["last_threads"].get_or(0);
  process.interval = amount_in(object["interval"], Role::seconds);
  process.spread = object["spread"].get_or(false);
  process.is_profiled = object["profiled"].get_or(false);
  process.has_default_events = object["default_events"].get_or(false);
  process.has_thread_seconds = object["has_thread_seconds"].get_or(true);
  process.cuts.clear();
  for (const JsonField& cut : object["cuts"].items_if_any()) process.cuts.push_back(cut_in(cut));
  process.notes = object["notes"].get_or<std::vector<std::string>>();
}

Sampling sampling_in(const JsonField& object) {
  const auto count = [&](const char* key) { return object[key].whole_number(0, std::uint64_t{1} << 40); };
  const bool is_measured = !object["status"].is_present() ||
                           named_in<Status>(status_names, object["status"]) != Status::not_measured;
  return {.name = object["name"].get<std::string>(),
          .unit = object["unit"].get_or<std::string>(),
          .rate = {.period = object["period"].get_or<std::uint64_t>(),
                   .frequency = object["frequency"].get_or<std::uint64_t>()},
          .losses = {.lost = count("lost"),
                     .throttles = count("throttles"),
                     .coverage = share_in(object["coverage"], 1),
                     .flaws = object["flaws"].get_or<std::vector<std::string>>()},
          .not_measured = is_measured ? "" : object["reason"].get<std::string>()};
}

ValueDefinition definition_in(const JsonField& object) {
  constexpr std::size_t max_operands = 4096;
  ValueDefinition definition{.name = object["name"].get<std::string>(),
                             .unit = object["unit"].get_or<std::string>(),
                             .parent = object["parent"].get_or<std::string>(),
                             .is_count = object["is_count"].get_or(!object["value"].is_fraction())};
  const auto operands = object["operand_count"].get_or<std::uint64_t>(1);
  const auto formula = object["formula"].get_if_any<std::string>();
  if (operands > max_operands || (operands != 1 && !formula))
    throw object["operand_count"].wrong("must be the formula's");
  if (formula) definition.formula = Formula::from_text(*formula, operands);
  definition.shared.resize(operands);
  for (const JsonField& operand : object["shared_operands"].items_if_any()) {
    const auto position = operand.get<std::uint64_t>();
    if (position >= operands) throw operand.wrong("must be an operand's position");
    definition.shared[position] = true;
  }
  for (const JsonField& operand : object["node_operands"].items_if_any()) {
    definition.node_wide.resize(operands);
    if (operand.get<std::uint64_t>() >= operands) throw operand.wrong("must be an operand's position");
    definition.node_wide[operand.get<std::uint64_t>()] = true;
  }
  definition.scale = object["scale"].get_or(1.0);
  definition.description = object["description"].get_or<std::string>();
  definition.sample = object["sample"].get_or<std::string>();
  definition.approximation = object["approximation"].get_or<std::string>();
  definition.encodings = object["encodings"].get_or<std::vector<std::string>>();
  definition.better = better_named(object["better"].get_or<std::string>())
                          .value_or(usual_better(definition.name, definition.is_count));
  return definition;
}

double share_in(const JsonField& field, double fallback) {
  const double share = field.get_or(fallback);
  if (share < 0 || share > 1) throw field.wrong("must be from 0 to 1");
  return share;
}

double amount_in(const JsonField& field, Role role) {
  const double most = role == Role::samples || role == Role::calls || role == Role::accesses ? 0x1p52
                      : role <= Role::own_seconds                                            ? 1e12
                                                                                             : 1e40;
  const double amount = field.get_or(0.0);
  if (amount < 0 || amount > most) throw field.wrong("is out of range");
  return amount;
}

}  // namespace countwise
