#include "probe/ceilings_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/format.hpp"
#include "core/json.hpp"
#include "core/json_reader.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"

namespace countwise {

Ceilings load_ceilings(const std::string& path) {
  const JsonDocument document(read_file(path), format_written_by(path, "countwise ceilings -o FILE"));
  const JsonField root = document.root();
  if (root["kind"].get<std::string>() != "ceilings") throw root["kind"].wrong("must be \"ceilings\"");
  if (root["format"].get<int>() != 1) throw root["format"].wrong("must be 1 for this release");
  const auto rate_in = [](const JsonField& field) {
    if (field.get<double>() < 1e-6 || field.get<double>() > 1e12)
      throw field.wrong("must be from 1e-6 to 1e12");
    return field.get<double>();
  };
  Ceilings ceilings{.cpu_id = root["cpu_id"].get<std::string>(),
                    .cores = static_cast<int>(root["cores"].whole_number(1, max_cpus)),
                    .ceilings = {},
                    .node_cores = root["node_cores"].is_present()
                                      ? static_cast<int>(root["node_cores"].whole_number(0, max_cpus))
                                      : 0};
  for (const JsonField& each : root["ceilings"].items(64)) {
    ceilings.ceilings.push_back({.name = each["name"].get<std::string>(),
                                 .unit = each["unit"].get<std::string>(),
                                 .kernel = each["kernel"].get_or<std::string>(),
                                 .one_core = rate_in(each["one_core"]),
                                 .all_cores = rate_in(each["all_cores"]),
                                 .doubt = each["reason"].get_or<std::string>()});
  }
  if (ceilings.find("flops_dp") == nullptr || ceilings.find("memory") == nullptr)
    throw root["ceilings"].wrong("must have flops_dp and memory");
  return ceilings;
}

std::string ceilings_json(const Ceilings& ceilings) {
  Json list = Json::array();
  for (const Ceiling& each : ceilings.ceilings) {
    list.push_back(Json{{"name", each.name},
                        {"unit", each.unit},
                        {"kernel", each.kernel},
                        {"one_core", each.one_core},
                        {"all_cores", each.all_cores}});
    if (!each.doubt.empty()) list.back().update({{"status", "suspect"}, {"reason", each.doubt}});
  }
  return json_text({{"format", 1},
                    {"kind", "ceilings"},
                    {"version", PACKAGE_VERSION},
                    {"cpu_id", ceilings.cpu_id},
                    {"cores", ceilings.cores},
                    {"node_cores", ceilings.node_cores},
                    {"ceilings", std::move(list)}});
}

}  // namespace countwise
