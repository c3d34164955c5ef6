#include "machine/sysfs.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"

namespace countwise {
namespace {

std::map<std::string, std::string> read_folder(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const std::string& name : list_folder(folder))
    files[name] = read_system_file(folder + name).value_or("");
  return files;
}

}  // namespace

bool is_core_pmu(std::string_view name) {
  return name == "cpu" || name.starts_with("cpu_") || name.starts_with("armv") || name.starts_with("apple_");
}

std::optional<Pmu> read_pmu(const std::string& name) {
  if (name.find('/') != std::string::npos) return std::nullopt;
  const std::string folder = pmu_folder + name;
  const auto type = parse_unsigned(read_system_file(folder + "/type").value_or(""));
  if (!type) return std::nullopt;
  Pmu pmu;
  pmu.name = name;
  pmu.type = static_cast<std::uint32_t>(*type);
  // Core PMUs have "cpus"; those that count for a whole package have "cpumask".
  auto cpus = read_system_file(folder + "/cpus");
  // Linux registers a hybrid's PMU even if the CPU has no core of that kind, or all are offline.
  if (cpus && cpus->empty()) return std::nullopt;
  if (!cpus) cpus = read_system_file(folder + "/cpumask");
  pmu.cpus = parse_cpu_list(cpus.value_or(""));
  return pmu;
}

PmuFiles read_pmu_files(const std::string& name) {
  const std::string folder = pmu_folder + name;
  PmuFiles files{.formats = read_folder(folder + "/format/"),
                 .events = read_folder(folder + "/events/"),
                 .caps = read_folder(folder + "/caps/")};
  if (is_core_pmu(name)) return files;
  for (const std::string_view path : {"/identifier", "/interface/sockets", "/interface/chipspersocket"}) {
    if (auto text = read_system_file(folder + std::string(path)))
      files.caps.emplace(path.substr(path.rfind('/') + 1), std::move(*text));
  }
  return files;
}

}  // namespace countwise
