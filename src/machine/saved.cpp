#include "machine/saved.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"
#include "machine/cpu_model.hpp"
#include "machine/topology.hpp"

namespace countwise {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr int deepest_nesting = 16;
constexpr std::size_t most_values = 1'000'000;
constexpr std::size_t most_kinds_of_core = 16;
constexpr std::size_t most_pmus = 10'000;
constexpr std::uint64_t most_general_counters = 32;
constexpr std::uint64_t longest_rotation_ms = 3'600'000;
constexpr const char* save_again = "Save the machine again with \"countwise topology --save FILE\".";

Json pmu_json(const Machine& machine, const Pmu& pmu) {
  const PmuFiles files = files_of(machine, pmu.name);
  Json object = {{"name", pmu.name},         {"type", pmu.type},       {"cpus", cpu_list_text(pmu.cpus)},
                 {"formats", files.formats}, {"events", files.events}, {"caps", files.caps}};
  if (find_core_pmu(machine, pmu.name) != nullptr) {
    object["cpu_id"] = pmu.cpu_id;
    object["general_counters"] = pmu.general_counters;
    object["rotation_interval_ms"] = pmu.rotation_interval_ms;
  } else {
    object["scope"] = name_of(pmu.scope);
  }
  return object;
}

Json held_json(const Machine& machine) {
  std::map<CounterMask, std::vector<int>> cpus_by_mask;
  for (const Cpu& cpu : cpus_of(machine)) {
    if (cpu.held) cpus_by_mask[*cpu.held].push_back(cpu.number);
  }
  Json list = Json::array();
  for (const auto& [mask, cpus] : cpus_by_mask) {
    list.push_back({{"cpus", cpu_list_text(cpus)}, {"mask", formatted("{:#x}", mask)}});
  }
  return list;
}

// A value in the file, which knows where it is.
class Field {
 public:
  Field(const Json& value, const std::string& file, std::string path)
      : value_(&value), file_(&file), path_(std::move(path)) {}

  Error wrong(const std::string& complaint) const {
    return {Cause::bad_request, formatted("In {}, \"{}\" {}.", *file_, path_, complaint), save_again};
  }

  bool has(const std::string& key) const { return value_->contains(key); }

  Field operator[](const std::string& key) const {
    if (!value_->is_object()) throw wrong("must be an object");
    const std::string path = path_.empty() ? key : path_ + '.' + key;
    if (!value_->contains(key)) throw Field(*value_, *file_, path).wrong("is missing");
    return {value_->at(key), *file_, path};
  }

  std::vector<Field> items(std::size_t most) const {
    if (!value_->is_array() || value_->size() > most) {
      throw wrong(formatted("must be a list of at most {} items", most));
    }
    std::vector<Field> fields;
    for (const Json& item : *value_)
      fields.emplace_back(item, *file_, formatted("{}[{}]", path_, fields.size()));
    return fields;
  }

  std::string text() const {
    if (!value_->is_string()) throw wrong("must be text");
    return value_->get<std::string>();
  }

  std::map<std::string, std::string> texts() const {
    if (!value_->is_object()) throw wrong("must be an object");
    std::map<std::string, std::string> members;
    for (const auto& member : value_->items()) members[member.key()] = (*this)[member.key()].text();
    return members;
  }

  bool flag() const {
    if (!value_->is_boolean()) throw wrong("must be true or false");
    return value_->get<bool>();
  }

  // Text is accepted too, since JSON has no hexadecimal numbers.
  std::uint64_t number(std::uint64_t least, std::uint64_t most) const {
    std::optional<std::uint64_t> parsed;
    if (value_->is_number_unsigned()) parsed = value_->get<std::uint64_t>();
    if (value_->is_string()) parsed = parse_unsigned(trimmed(text()));
    if (parsed && least <= *parsed && *parsed <= most) return *parsed;
    throw wrong(formatted("must be a whole number from {} to {}", least, most));
  }

  std::vector<int> cpus() const {
    const std::string list = text();
    try {
      return parse_cpu_list(list);
    } catch (const Error&) {
      throw wrong(formatted("must be a list of CPUs below {}, such as 0-3,8", max_cpus));
    }
  }

 private:
  const Json* value_;
  const std::string* file_;
  std::string path_;
};

Json parse_document(const std::string& path) {
  const std::string text = read_file(path);
  std::size_t values = 0;
  const auto within_limits = [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth <= deepest_nesting && ++values <= most_values) return true;
    throw Error(
        Cause::bad_request,
        formatted("{} is over the limit of {} levels or {} values.", path, deepest_nesting, most_values),
        save_again);
  };
  try {
    return Json::parse(text, within_limits, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error(Cause::bad_request,
                formatted("{} is not JSON:{}.", path, message.substr(message.find(' '), 200)), save_again);
  }
}

const Json& machine_in(const Json& document, const std::string& path) {
  const Json& saved =
      document.is_object() && document.contains("machine") ? document.at("machine") : document;
  if (!saved.is_object() || !saved.contains("kind") || saved.at("kind") != "machine") {
    throw Error(Cause::bad_request, formatted("{} is not a saved machine.", path),
                "Make one with \"countwise topology --save FILE\".");
  }
  const std::uint64_t version = Field(saved, path, "")["format"].number(1, std::numeric_limits<int>::max());
  if (version > format_version) {
    throw Error(
        Cause::bad_request,
        formatted("{} has format {}, and this countwise reads up to {}.", path, version, format_version),
        "Install a later countwise.");
  }
  return saved;
}

Pmu read_saved_pmu(const Field& field, Machine& machine) {
  Pmu pmu;
  pmu.name = field["name"].text();
  pmu.type = static_cast<std::uint32_t>(field["type"].number(0, std::numeric_limits<std::uint32_t>::max()));
  pmu.cpus = field["cpus"].cpus();
  PmuFiles files{field["formats"].texts(), field["events"].texts(), field["caps"].texts()};
  if (pmu.name.empty() || !machine.pmu_files.emplace(pmu.name, std::move(files)).second) {
    throw field["name"].wrong("must be a name that no other PMU has");
  }
  return pmu;
}

// The model is looked up and not stored, so that an old file gains from newer tables.
Pmu read_core_pmu(const Field& field, Machine& machine) {
  Pmu pmu = read_saved_pmu(field, machine);
  pmu.cpu_id = trimmed(field["cpu_id"].text());
  pmu.model = cpu_model(machine.architecture, pmu.cpu_id, pmu.name);
  pmu.general_counters = static_cast<int>(field["general_counters"].number(0, most_general_counters));
  pmu.rotation_interval_ms = static_cast<int>(field["rotation_interval_ms"].number(1, longest_rotation_ms));
  return pmu;
}

Pmu read_other_pmu(const Field& field, Machine& machine) {
  Pmu pmu = read_saved_pmu(field, machine);
  pmu.scope = scope_of(machine, pmu);
  if (!field.has("scope")) return pmu;
  for (const Scope scope : {Scope::thread, Scope::core, Scope::package, Scope::node}) {
    pmu.scope = scope;
    if (field["scope"].text() == name_of(scope)) return pmu;
  }
  throw field["scope"].wrong("must be thread, core, package or node");
}

void read_cpus(const Field& root, Machine& machine) {
  for (const Field& line : root["topology"].items(most_values)) machine.topology_xml += line.text() + '\n';
  if (machine.topology_xml.empty()) throw root["topology"].wrong("must hold hwloc's XML");
  machine.size = count_topology(machine);
  std::set<int> present;
  for (const Cpu& cpu : cpus_of(machine)) present.insert(cpu.number);
  const auto present_cpus = [&](const Field& field) {
    std::vector<int> cpus = field.cpus();
    if (cpus.empty() || !std::includes(present.begin(), present.end(), cpus.begin(), cpus.end())) {
      throw field.wrong("must name CPUs of the topology, which has " +
                        cpu_list_text({present.begin(), present.end()}));
    }
    return cpus;
  };
  machine.allowed_cpus = present_cpus(root["allowed_cpus"]);
  std::map<int, CounterMask> held;
  for (const Field& entry : root["held_counters"].items(present.size())) {
    const CounterMask mask = entry["mask"].number(0, std::numeric_limits<CounterMask>::max());
    for (const int cpu : present_cpus(entry["cpus"])) {
      if (!held.emplace(cpu, mask).second) throw entry["cpus"].wrong(formatted("names CPU {} again", cpu));
    }
  }
  set_held_counters(machine, std::move(held));
}

}  // namespace

Machine snapshot_of(const Machine& machine) {
  if (!machine.is_host) return machine;
  Machine copy = machine;
  copy.is_host = false;
  for (const Pmu& pmu : all_pmus(machine)) {
    if (find_core_pmu(machine, pmu.name) == nullptr) copy.other_pmus.push_back(pmu);
    copy.pmu_files[pmu.name] = files_of(machine, pmu.name);
  }
  copy.size = size_of(machine);
  copy.topology_xml = topology_xml_of(machine);
  for (const Cpu& cpu : cpus_of(machine)) {
    if (cpu.allowed) copy.allowed_cpus.push_back(cpu.number);
  }
  for (const std::string name : {"perf_event_paranoid", "perf_user_access", "kptr_restrict"}) {
    if (auto setting = read_system_file("/proc/sys/kernel/" + name)) copy.permissions[name] = *setting;
  }
  return copy;
}

std::string saved_machine_text(const Machine& machine) {
  const Machine snapshot = snapshot_of(machine);
  std::vector<int> allowed;
  for (const Cpu& cpu : cpus_of(snapshot)) {
    if (cpu.allowed) allowed.push_back(cpu.number);
  }
  // One line of XML to a line of JSON keeps the file readable and its differences small.
  const std::string xml = topology_xml_of(snapshot);
  Json document = {{"format", format_version},
                   {"kind", "machine"},
                   {"architecture", snapshot.architecture},
                   {"cpu_id", snapshot.cpu_id},
                   {"smt", snapshot.smt},
                   {"watchdog", snapshot.watchdog},
                   {"permissions", snapshot.permissions},
                   {"allowed_cpus", cpu_list_text(allowed)},
                   {"held_counters", held_json(snapshot)},
                   {"core_pmus", Json::array()},
                   {"other_pmus", Json::array()},
                   {"topology", split(trimmed(xml), '\n')}};
  if (!snapshot.has_linux) document["system"] = "windows";
  for (const Pmu& pmu : snapshot.core_pmus) document["core_pmus"].push_back(pmu_json(snapshot, pmu));
  for (const Pmu& pmu : snapshot.other_pmus) document["other_pmus"].push_back(pmu_json(snapshot, pmu));
  return document.dump(1, ' ', true, Json::error_handler_t::replace) + '\n';
}

Machine load_machine(const std::string& path) {
  const Json document = parse_document(path);
  const Json& fields = machine_in(document, path);
  const Field root(fields, path, "");
  Machine machine;
  machine.has_linux = !fields.contains("system") || root["system"].text() != "windows";
  machine.name = path;
  machine.architecture = lower_case(trimmed(root["architecture"].text()));
  if (!std::set<std::string>{"x86", "powerpc", "arm64", "other"}.contains(machine.architecture)) {
    throw root["architecture"].wrong("must be x86, powerpc, arm64 or other");
  }
  machine.cpu_id = trimmed(root["cpu_id"].text());
  machine.smt = root["smt"].flag();
  machine.watchdog = root["watchdog"].flag();
  machine.permissions = root["permissions"].texts();
  for (const Field& field : root["core_pmus"].items(most_kinds_of_core)) {
    machine.core_pmus.push_back(read_core_pmu(field, machine));
  }
  // Earlier versions saved a kind of core of which the machine had none.
  if (machine.core_pmus.size() > 1)
    std::erase_if(machine.core_pmus, [](const Pmu& pmu) { return pmu.cpus.empty(); });
  read_cpus(root, machine);
  for (const Field& field : root["other_pmus"].items(most_pmus)) {
    machine.other_pmus.push_back(read_other_pmu(field, machine));
  }
  return machine;
}

Machine machine_called(const std::string& name) {
  const std::vector<std::string> builtin = builtin_machine_names();
  if (std::find(builtin.begin(), builtin.end(), lower_case(trimmed(name))) != builtin.end()) {
    return builtin_machine(name);
  }
  if (name.find_first_of("./\\") != std::string::npos || read_system_file(name)) return load_machine(name);
  throw Error(Cause::bad_request, formatted("\"{}\" is neither a built-in machine nor a file.", name),
              formatted("The built-in machines are {}.", listed(builtin)));
}

}  // namespace countwise
