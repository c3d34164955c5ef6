#include "diagnose/doctor_file.hpp"

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/json_reader.hpp"
#include "machine/saved.hpp"

namespace countwise {
namespace {

template <typename Numbers>
Json named_numbers(const Numbers& numbers) {
  Json list = Json::array();
  for (const auto& [name, value] : numbers) list.push_back(Json{{"name", name}, {"value", value}});
  return list;
}

template <typename Numbers>
Numbers named_numbers_in(const JsonField& list) {
  Numbers numbers;
  for (const JsonField& item : list.items())
    numbers[item["name"].get<std::string>()] = item["value"].get<double>();
  return numbers;
}

}  // namespace

std::string doctor_json(const std::vector<Finding>& findings, const Machine& machine,
                        const std::vector<Observation>& observations) {
  Json checks = Json::array();
  for (const Finding& finding : findings) {
    checks.push_back(Json{{"check", finding.check},
                          {"subject", finding.subject},
                          {"verdict", name_of(finding.verdict)},
                          {"seen", finding.seen},
                          {"expected", finding.expected},
                          {"remedy", finding.remedy}});
  }
  Json workloads = Json::array();
  for (const Observation& each : observations) {
    workloads.push_back(Json{{"pmu", each.pmu},
                             {"name", each.workload},
                             {"kind", each.kind},
                             {"traits", named_numbers(each.traits)},
                             {"counts", named_numbers(each.counts)}});
  }
  return json_text({{"format", 1},
                    {"version", PACKAGE_VERSION},
                    {"checks", std::move(checks)},
                    {"workloads", std::move(workloads)},
                    {"machine", Json::parse(saved_machine_text(machine))}});
}

std::vector<Observation> load_observations(const std::string& path) {
  const JsonDocument document(read_file(path), format_written_by(path, "countwise doctor --json -o FILE"));
  std::vector<Observation> observations;
  for (const JsonField& each : document.root()["workloads"].items()) {
    observations.push_back({.pmu = each["pmu"].get<std::string>(),
                            .workload = each["name"].get<std::string>(),
                            .kind = each["kind"].get<std::string>(),
                            .traits = named_numbers_in<Traits>(each["traits"]),
                            .counts = named_numbers_in<std::map<std::string, double>>(each["counts"])});
  }
  return observations;
}

}  // namespace countwise
