#include "count/placement.hpp"

#include <algorithm>
#include <bit>

#include "core/error.hpp"
#include "core/format.hpp"
#include "count/armed_slot.hpp"
#include "count/trial.hpp"
#include "machine/cpu_list.hpp"

namespace countwise {
namespace {

// CPUs of one kind on which the same counters are held, and how a request fares there.
struct CpuClass {
  std::string pmu;
  CounterMask held = 0;
  std::vector<int> cpus;
  std::pair<std::size_t, std::size_t> cost;  // the values that cannot be counted, then the turns
  std::vector<std::vector<Encoding>> groups;
};

bool can_plan(const Request& request, const Machine& machine) {
  try {
    check_plannable(request, machine);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void assess(CpuClass& cpu_class, Request request, Machine machine) {
  machine.watchdog = false;
  for (Pmu& pmu : machine.core_pmus) pmu.held = pmu.name == cpu_class.pmu ? cpu_class.held : 0;
  std::vector<bool> counts;
  for (Quantity& quantity : request.quantities) {
    counts.push_back(narrow_to_kind(cpu_class.pmu, machine, quantity) &&
                     can_plan({{quantity}, {}, {}}, machine));
  }
  const Request rest = subrequest_where(request, [&](std::size_t quantity, std::size_t) -> bool {
                         return counts[quantity];
                       }).request;
  // A {group} that does not fit stops everything.
  cpu_class.cost = {counts.size(), 0};
  if (!can_plan(rest, machine)) return;
  const Plan plan = make_plan(rest, machine);
  cpu_class.cost = {counts.size() - rest.quantities.size(), turn_count(plan)};
  for (const Group& group : plan.groups) {
    std::vector<Encoding>& encodings = cpu_class.groups.emplace_back();
    for (const Member& member : group.members) encodings.push_back(member.encoding);
    std::sort(encodings.begin(), encodings.end());
  }
}

// A thread has one plan for each kind of core, so CPUs that need another are no good however well they do.
std::vector<int> best_of(const std::vector<Cpu>& cpus, const Request& request, const Machine& machine) {
  std::vector<CpuClass> classes;
  for (const Cpu& cpu : cpus) {
    const CounterMask held = cpu.held.value_or(0);
    auto cpu_class = std::find_if(classes.begin(), classes.end(), [&](const CpuClass& each) {
      return each.pmu == cpu.pmu && each.held == held;
    });
    if (cpu_class == classes.end()) cpu_class = classes.insert(cpu_class, {cpu.pmu, held, {}, {}, {}});
    cpu_class->cpus.push_back(cpu.number);
  }
  for (CpuClass& cpu_class : classes) assess(cpu_class, request, machine);
  const auto rank = [](const CpuClass& cpu_class) {
    return std::tuple(cpu_class.cost, std::popcount(cpu_class.held), -std::ssize(cpu_class.cpus));
  };
  std::stable_sort(classes.begin(), classes.end(),
                   [&](const CpuClass& left, const CpuClass& right) { return rank(left) < rank(right); });
  std::vector<int> best;
  std::map<std::string, const CpuClass*> first_of_kind;
  for (const CpuClass& cpu_class : classes) {
    const CpuClass* const first = first_of_kind.emplace(cpu_class.pmu, &cpu_class).first->second;
    if (cpu_class.cost == classes.front().cost && cpu_class.groups == first->groups)
      best.insert(best.end(), cpu_class.cpus.begin(), cpu_class.cpus.end());
  }
  std::sort(best.begin(), best.end());
  return best;
}

Error binding_error(const std::vector<int>& cpus) {
  return {Cause::system, formatted("Binding the thread to CPU {} did not take.", cpu_list_text(cpus)),
          "If HWLOC_XMLFILE or HWLOC_SYNTHETIC is set, unset it, or set HWLOC_THISSYSTEM=1 if it describes "
          "this machine."};
}

}  // namespace

bool narrow_to_kind(const std::string& pmu, const Machine& machine, Quantity& quantity) {
  for (Event& operand : quantity.operands) {
    std::erase_if(operand.parts, [&](const EventPart& part) {
      return part.pmu() != pmu && find_core_pmu(machine, part.pmu()) != nullptr;
    });
    if (operand.parts.empty()) return false;
  }
  return true;
}

bool run_on_cpu(int cpu, const std::function<void()>& work) {
  struct Return {
    std::vector<int> home = thread_binding();
    ~Return() { static_cast<void>(bind_thread(home)); }
  } const way_back;
  if (!bind_thread({cpu})) return false;
  work();
  return true;
}

std::string Placement::note() const {
  if (inherited.empty()) return {};
  if (!failure.empty()) return "Not placed. " + failure;
  if (chosen == inherited) return "Not bound: the events fit equally well on every CPU that it may use.";
  return formatted("Bound to CPU {} out of {}, where the events fit best.", cpu_list_text(chosen),
                   cpu_list_text(inherited));
}

std::vector<Cpu> Placer::try_cpus(const std::vector<int>& mask) {
  std::vector<Cpu> cpus = cpus_of(machine_);
  std::erase_if(cpus,
                [&](const Cpu& cpu) { return !std::binary_search(mask.begin(), mask.end(), cpu.number); });
  for (Cpu& cpu : cpus) {
    const Pmu* const pmu = find_core_pmu(machine_, cpu.pmu);
    if (pmu != nullptr && !held_on_cpu_.contains(cpu.number)) {
      if (!affinity_.bind({cpu.number})) throw binding_error({cpu.number});
      const CounterMask held = find_held_counters(backend_, machine_, *pmu, {});
      held_on_cpu_[cpu.number] = held;
    }
    cpu.held = pmu == nullptr ? ~CounterMask{0} : held_on_cpu_[cpu.number];
  }
  return cpus;
}

Placement Placer::place(const Request& request) {
  const std::lock_guard lock(mutex_);
  Placement& placement = of_thread_[backend_.thread_id()];
  // A binding that is not the one left here is the program's own, and the new limit.
  if (const std::vector<int> now = affinity_.binding(); now != placement.chosen) placement.inherited = now;
  placement.failure.clear();
  const auto move_to = [&](const std::vector<int>& cpus) {
    return affinity_.binding() == cpus || affinity_.bind(cpus);
  };
  try {
    ArmedSlot::clear_thread();
    const bool has_choice = placement.inherited.size() > 1 && !machine_.core_pmus.empty();
    const std::vector<int> best =
        has_choice ? best_of(try_cpus(placement.inherited), request, machine_) : placement.inherited;
    if (!move_to(best)) throw binding_error(best);
  } catch (const Error& error) {
    placement.failure = error.remedy().empty() ? error.problem() : error.problem() + " " + error.remedy();
    if (!move_to(placement.inherited)) placement.failure += " Its earlier binding could not be put back.";
  }
  placement.chosen = affinity_.binding();
  return placement;
}

std::map<int, std::size_t> places_of_cpus(const Machine& machine) {
  std::map<std::pair<int, std::string>, std::size_t> places;
  std::map<int, std::size_t> of_cpu;
  for (const Cpu& cpu : cpus_of(machine)) {
    of_cpu[cpu.number] = places.try_emplace({cpu.package, cpu.pmu}, places.size()).first->second;
  }
  return of_cpu;
}

}  // namespace countwise
