#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/event_name.hpp"
#include "machine/machine.hpp"
#include "machine/topology.hpp"

namespace countwise::catalog {

using Encodings = std::vector<Encoding>;

// A machine's PMUs, and how each lays out its codes.
class Pmus {
 public:
  explicit Pmus(const Machine& machine);

  const Machine& machine() const { return machine_; }
  // Never empty: a machine with no core PMU gets one called "", so that hardware events still have names.
  const std::vector<Pmu>& cores() const { return cores_; }
  bool is_core(std::string_view pmu) const;
  // "cpu" is every kind of core, on any machine. A family's name, or one with '*', is all its instances.
  std::vector<Pmu> named(std::string_view name) const;
  const PmuFiles& files(const std::string& pmu);
  const std::vector<Cpu>& cpus() const;

  // Whether an Arm core says that it does not implement the event. It would open, and read 0.
  bool lacks(const Encoding& encoding);

  // Whether the PMU's codes have a field of that name.
  bool has_field(const std::string& pmu, const std::string& key);
  // Replaces one field. Throws, naming `event`, if there is no such field or the value does not fit.
  void set_field(Encoding& encoding, const Term& term, std::string_view event);
  // "0x1d3", "r1d3" or "event=0xd3,umask=1".
  Encoding encode(const Pmu& pmu, std::string_view code, std::string_view event);

 private:
  std::optional<Pmu> whole_cpu_pmu(const std::string& name) const;
  std::vector<Pmu> family_named(const std::string& name) const;

  const Machine& machine_;
  mutable std::vector<Cpu> cpus_;
  std::vector<Pmu> cores_;
  std::map<std::string, PmuFiles> files_;
  std::map<std::string, std::vector<std::string>> event_names_;
};

Encoding encoding_on(const Pmu& pmu, std::uint64_t config);

// The number in "r1d3".
std::optional<std::uint64_t> raw_code(std::string_view text);

// Intel's tables give instructions and cycles made-up codes that mean "the fixed counter". This is the
// code that can use a general counter too. Any other code comes back as it is.
std::uint64_t without_intel_pseudo_code(std::uint64_t config, std::string_view event);

}  // namespace countwise::catalog
