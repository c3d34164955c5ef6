#include "result/result.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "core/files.hpp"
#include "core/text.hpp"
#include "estimate/total.hpp"
#include "machine/cpu_model.hpp"

namespace countwise {

Result begin_result() {
  Result result;
  result.host = host_name();
  result.started = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  result.rank = rank_from_environment();
  return result;
}

Platform platform_of(const Machine& machine) {
  std::vector<std::string> models;
  for (const Pmu& core : machine.core_pmus) {
    if (!core.model.empty()) models.push_back(core.model);
  }
  const MachineSize size = size_of(machine);
  const auto release = read_system_file("/proc/sys/kernel/osrelease");
  return {.cpu = machine.core_pmus.empty() ? cpu_model(machine.architecture, machine.cpu_id, "cpu")
                                           : joined(models, "+"),
          .cpu_id = machine.cpu_id,
          .kernel = machine.has_linux ? "Linux " + release.value_or("") : "Windows",
          .version = PACKAGE_VERSION,
          .packages = size.packages,
          .cores = size.cores,
          .cpus = size.cpus};
}

void add_times(Region& sum, const Region& more) {
  sum.least_seconds = sum.thread == 0 ? more.least_seconds : std::min(sum.least_seconds, more.least_seconds);
  sum.thread += more.thread;
  sum.calls += more.calls;
  sum.all_seconds += more.all_seconds;
  if (more.seconds >= sum.seconds) sum.own_seconds = more.own_seconds;
  sum.seconds = std::max(sum.seconds, more.seconds);
  // A thread of an OpenMP block knows nothing of the regions around the block.
  if (sum.parent.empty()) sum.parent = more.parent;
  sum.has_other_parents =
      sum.has_other_parents || more.has_other_parents || (!more.parent.empty() && more.parent != sum.parent);
}

std::vector<Region> regions_over_threads(const Result& result) {
  std::vector<std::vector<const Region*>> threads;
  std::map<std::string_view, std::size_t> position_of;
  for (const Region& region : result.regions) {
    const auto [entry, is_new] = position_of.try_emplace(region.name, threads.size());
    (is_new ? threads.emplace_back() : threads[entry->second]).push_back(&region);
  }
  std::vector<Region> regions;
  for (const std::vector<const Region*>& copies : threads) {
    Region& sum = regions.emplace_back(Region{.name = copies.front()->name, .work = {}, .values = {}});
    const bool has_children =
        std::ranges::any_of(copies, [](const Region* copy) { return !copy->own_values.empty(); });
    Totals totals(result.definitions, result.spread);
    Totals own_totals(result.definitions, result.spread);
    for (const Region* const copy : copies) {
      add_times(sum, {.name = {},
                      .thread = 1,
                      .calls = copy->calls,
                      .seconds = copy->seconds,
                      .work = {},
                      .values = {},
                      .parent = copy->parent,
                      .has_other_parents = copy->has_other_parents,
                      .own_seconds = copy->own_values.empty() ? copy->seconds : copy->own_seconds,
                      .least_seconds = copy->seconds,
                      .all_seconds = copy->seconds});
      sum.work.add(copy->work);
      totals.add(copy->values, copy->work);
      if (has_children)
        own_totals.add(copy->own_values.empty() ? copy->values : copy->own_values, copy->work);
    }
    if (std::ranges::any_of(copies, [](const Region* copy) { return copy->work.instructions <= 0; }))
      sum.work = {};
    sum.values = copies.size() > 1 ? totals.values() : copies.front()->values;
    if (has_children) sum.own_values = copies.size() > 1 ? own_totals.values() : copies.front()->own_values;
    for (Value& value : sum.values) {
      if (value.is_elsewhere() && !result.rank)
        value = missing_value(Reason::never_scheduled, "no thread counted it");
    }
  }
  return regions;
}

void describe_events(const Catalog& catalog, std::vector<ValueDefinition>& definitions) {
  for (ValueDefinition& definition : definitions) {
    if (definition.description.empty() && definition.is_count)
      definition.description = catalog.description_of(definition.name);
  }
}

}  // namespace countwise
