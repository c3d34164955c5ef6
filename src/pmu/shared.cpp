#include "pmu/shared.hpp"

#include <algorithm>

#include "core/tables.hpp"
#include "core/text.hpp"
#include "pmu/model.hpp"

namespace countwise {
namespace {

struct SharedFamily {
  std::size_t counters = 32;
  std::uint64_t update_ms = 0;
};

SharedFamily shared_family(std::string_view pmu) {
  static const auto* const rows =
      new std::vector(table_rows(table_section(builtin_table("other-pmus.tsv"), "families")));
  for (const TableRow& row : *rows) {
    if (std::ranges::any_of(split(row.fields[0], ' '),
                            [&](std::string_view glob) { return matches_glob(pmu, glob); }))
      return {.counters = table_number(row.fields[1]), .update_ms = table_number(row.fields[2])};
  }
  return {};
}

class SharedRules : public Rules {
 public:
  explicit SharedRules(std::size_t counters) {
    while (counters_.size() < counters)
      counters_.push_back({"counter" + std::to_string(counters_.size()), true, {}});
  }

  const std::vector<Counter>& counters() const override { return counters_; }
  CounterMask held() const override { return 0; }
  std::vector<Demand> demands(const Encoding& /*encoding*/) const override { return {demand_for(general())}; }

 private:
  std::vector<Counter> counters_;
};

}  // namespace

std::string family_of_pmu(std::string_view pmu) {
  const std::size_t last = pmu.rfind('_');
  if (last == std::string_view::npos || last + 1 == pmu.size()) return std::string(pmu);
  // A suffix in hexadecimal is an address, and so is longer than "df".
  const std::string_view suffix = pmu.substr(last + 1);
  const bool is_number = suffix.find_first_not_of(suffix.size() > 3 ? "0123456789abcdef" : "0123456789") ==
                         std::string_view::npos;
  return std::string(is_number ? pmu.substr(0, last) : pmu);
}

std::uint64_t update_nanoseconds(std::string_view pmu) {
  return shared_family(pmu).update_ms * 1'000'000;
}

std::unique_ptr<Rules> shared_rules(std::string_view pmu, std::size_t counters) {
  return std::make_unique<SharedRules>(counters > 0 ? counters : shared_family(pmu).counters);
}

}  // namespace countwise
