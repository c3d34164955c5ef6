#include "run/command_regions.hpp"

#include <algorithm>
#include <filesystem>
#include <random>

#include "core/format.hpp"
#include "core/paths.hpp"
#include "estimate/total.hpp"
#include "plan/rotation.hpp"
#include "region/region_thread.hpp"
#include "result/result_file.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

// In the order of the result's definitions. A program may know a metric otherwise than stat does.
Values values_as_in(const Result& result, const Result& program, const Values& values) {
  Values ordered;
  for (const ValueDefinition& definition : result.definitions) {
    const auto same = std::ranges::find_if(program.definitions, [&](const ValueDefinition& other) {
      return other.name == definition.name && other.formula == definition.formula &&
             other.shared == definition.shared;
    });
    ordered.push_back(same == program.definitions.end()
                          ? missing_value(Reason::unavailable, "a region cannot count it")
                          : values[static_cast<std::size_t>(same - program.definitions.begin())]);
  }
  return ordered;
}

void add_threads_counts(const Machine& machine, const Quantity& quantity, const ValueDefinition& definition,
                        const std::vector<const Value*>& threads, Value& value) {
  const auto was_handed_over = [&](const Event& event) {
    return event.best().type == breakpoint_type || find_core_pmu(machine, event.best().pmu) != nullptr;
  };
  if (std::ranges::none_of(quantity.operands, was_handed_over) || value.reason == Reason::unavailable) return;
  std::vector<Reading> operands;
  for (const Event& event : quantity.operands) {
    const std::size_t index = operands.size();
    const bool has_own = index < value.operands.size() && value.operands[index];
    const double own = has_own ? value.operands[index].value_or(0) : 0;
    operands.push_back(was_handed_over(event) ? partial_operand(own, threads, index)
                       : has_own              ? estimated(own, 1, Reason::incomplete)
                                              : not_measured(Reason::counters_lost));
  }
  value = value_of(definition, operands);
  if (value.reason == Reason::incomplete)
    value.wording =
        "partial: the regions had the counters, so each thread is counted only from its first region on";
}

}  // namespace

CommandRegions::CommandRegions(const std::vector<std::string>& events,
                               const std::vector<std::string>& metrics, bool competes) {
  std::error_code failure;
  std::random_device random;
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path(failure) / formatted("countwise-{:x}{:x}", random(), random());
  if (failure || !std::filesystem::create_directory(folder, failure)) return;
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all, failure);
  folder_ = text_of(std::filesystem::absolute(folder));
  try {
    link_.emplace(folder_).offer(events, metrics, competes);
    set_environment(StatLink::setting, folder_);
  } catch (const Error&) {
    link_.reset();
  }
}

CommandRegions::~CommandRegions() {
  std::error_code failure;
  if (!folder_.empty()) std::filesystem::remove_all(path_of(folder_), failure);
}

void CommandRegions::serve(const std::function<void()>& hand_over) {
  if (!link_ || has_handed_over_ || !link_->are_counters_wanted()) return;
  hand_over();
  has_handed_over_ = true;
  link_->grant_counters();
}

void CommandRegions::collect(const Machine& machine, const Request& request, Result& result) const {
  std::vector<Values> whole_threads;
  int first_thread = 0;
  for (const std::string& path : link_ ? link_->result_files() : std::vector<std::string>()) {
    Result program = load_saved_file(path).result;
    if (!program.cut_off.empty())
      result.cut_off = formatted("the regions of {} are not all here: {}", program.subject, program.cut_off);
    for (std::string& note : program.notes) {
      if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(std::move(note));
    }
    const int offset = first_thread;
    for (Region& region : program.regions) {
      region.thread += offset;
      first_thread = std::max(first_thread, region.thread + 1);
      region.values = values_as_in(result, program, region.values);
      if (!region.own_values.empty()) region.own_values = values_as_in(result, program, region.own_values);
      region.name == whole_thread ? whole_threads.push_back(std::move(region.values))
                                  : result.regions.push_back(std::move(region));
    }
  }
  for (std::size_t index = 0; has_handed_over_ && index < request.quantities.size(); ++index) {
    std::vector<const Value*> threads;
    threads.reserve(whole_threads.size());
    for (const Values& values : whole_threads) threads.push_back(&values[index]);
    add_threads_counts(machine, request.quantities[index], result.definitions[index], threads,
                       result.values[index]);
  }
}

bool competes_with_itself(Backend& backend, const Plan& plan, const Target& target) {
  return turn_count(plan) > 1 || std::ranges::any_of(plan.groups, [&](const Group& group) {
           if (group.pmu == "software") return false;
           Group doubled = group;
           doubled.members.insert(doubled.members.end(), group.members.begin(), group.members.end());
           try {
             return !backend.runs(plan.events, doubled, target);
           } catch (const Error&) {
             return true;
           }
         });
}

}  // namespace countwise
