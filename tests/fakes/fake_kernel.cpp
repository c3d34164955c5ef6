// The fake kernel as a test drives it.
#include "fakes/fake_kernel.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "machine/topology.hpp"

namespace countwise::test {

Machine machine_without_pmu() {
  Machine machine = builtin_machine("skylake");
  machine.topology_xml = topology_xml_of(machine);
  machine.name = "a virtual machine";
  machine.core_pmus.clear();
  machine.pmu_files.erase("cpu");
  return machine;
}

Machine unknown_machine(int counters) {
  Machine machine = builtin_machine("skylake");
  Pmu& pmu = machine.core_pmus[0];
  machine.name = "an unknown machine";
  machine.cpu_id = pmu.cpu_id = "GenuineIntel-99-1-0";
  pmu.model = "";
  pmu.general_counters = counters;
  return machine;
}

FakeKernel::FakeKernel(Machine machine)
    : machine_(std::move(machine)), scheduler_(machine_), cpu_of_thread_{{first_thread, 0}} {
  for (CorePmu& pmu : scheduler_.pmus()) prepare_sources(pmu);
  context_switches_ = &source_of(software_encoding(PERF_COUNT_SW_CONTEXT_SWITCHES));
  migrations_ = &source_of(software_encoding(PERF_COUNT_SW_CPU_MIGRATIONS));
  set_watchdog(machine_.watchdog);
  set_user_access(false);
  switch_to_thread(first_thread);
}

void FakeKernel::run_loop(std::uint64_t iterations) noexcept {
  const auto found = loop_sources_.find(scheduler_.pmu_of_cpu(cpu_of_thread_[thread_]));
  if (found == loop_sources_.end()) return run(iterations);
  Source& instructions = found->second[0]->original();
  Source& branches = found->second[1]->original();
  const double usual_rates[] = {instructions.rate, branches.rate};
  instructions.change_rate(2);
  branches.change_rate(1);
  run(iterations);
  instructions.change_rate(usual_rates[0]);
  branches.change_rate(usual_rates[1]);
}

void FakeKernel::sleep(std::uint64_t nanoseconds) {
  scheduler_.occur(*context_switches_);
  scheduler_.switch_to(Scheduler::no_thread, cpu_of_thread_.at(thread_));
  run(nanoseconds);
  switch_to_thread(thread_);
}

void FakeKernel::move_to_cpu(int cpu) {
  if (cpu < 0 || cpu >= scheduler_.cpus()) throw std::invalid_argument("The fake machine has no such CPU.");
  if (cpu == cpu_of_thread_.at(thread_)) return;
  scheduler_.occur(*context_switches_);
  cpu_of_thread_[thread_] = cpu;
  switch_to_thread(thread_);
  scheduler_.occur(*migrations_);
}

int FakeKernel::spawn_thread() {
  const int child = ++last_thread_;
  cpu_of_thread_[child] = cpu_of_thread_.at(thread_);
  for (const std::unique_ptr<PerfEvent>& event : events_) {
    if (event->leader->attributes.inherit != 0 && event->follows(thread_)) event->threads.push_back(child);
  }
  return child;
}

void FakeKernel::switch_to_thread(int thread) {
  scheduler_.switch_to(thread, cpu_of_thread_.at(thread));
  thread_ = thread;
}

void FakeKernel::exec() {
  // All are enabled before any is scheduled.
  for (const std::unique_ptr<PerfEvent>& event : events_) {
    if (event->attributes.enable_on_exec == 0 || !event->follows(thread_)) continue;
    event->attributes.enable_on_exec = 0;
    event->state = PerfEvent::State::on;
  }
  switch_to_thread(thread_);
}

void FakeKernel::switch_every_event(bool on) {
  for (const std::unique_ptr<PerfEvent>& event : events_)
    on ? scheduler_.enable(*event) : scheduler_.disable(*event);
}

void FakeKernel::hold_counters(CounterMask counters, std::string_view pmu) {
  for (CorePmu& core : scheduler_.pmus()) {
    if (pmu.empty() || pmu == core.description.name) core.held |= counters;
  }
  scheduler_.reschedule_every_cpu();
}

void FakeKernel::release_counters(CounterMask counters, std::string_view pmu) {
  for (CorePmu& core : scheduler_.pmus()) {
    if (pmu.empty() || pmu == core.description.name) core.held &= ~counters;
  }
}

void FakeKernel::hold_event(const Encoding& encoding) {
  const PerfEvent event = event_for(encoding);
  if (event.pmu == nullptr) throw std::invalid_argument("Only a core PMU's events can be held.");
  event.pmu->held_events.push_back(event.hardware);
  scheduler_.reschedule_every_cpu();
}

void FakeKernel::release_all() {
  for (CorePmu& pmu : scheduler_.pmus()) {
    pmu.held = 0;
    pmu.held_events.clear();
  }
}

void FakeKernel::set_watchdog(bool on) {
  settings_["/proc/sys/kernel/nmi_watchdog"] = on ? "1" : "0";
  int kind = 0;
  for (CorePmu& pmu : scheduler_.pmus()) {
    pmu.watchdog.reset();
    if (on) pmu.watchdog = event_for(generic_encoding(machine_, PERF_COUNT_HW_CPU_CYCLES, kind++)).hardware;
  }
  scheduler_.reschedule_every_cpu();
}

void FakeKernel::set_paranoid(int level, bool privileged) {
  paranoid_ = level;
  privileged_ = privileged;
}

void FakeKernel::set_user_access(bool on) {
  if (machine_.architecture != "arm64") return;
  settings_["/proc/sys/kernel/perf_user_access"] = on ? "1" : "0";
  scheduler_.allow_user_reads(on);
}

void FakeKernel::fail_nth(Call call, std::uint64_t number, int error) {
  faults_[static_cast<int>(call)] = {calls(call) + number, calls(call) + number, error};
}

void FakeKernel::fail_every(Call call, int error) {
  faults_[static_cast<int>(call)] = {0, std::numeric_limits<std::uint64_t>::max(), error};
}

int FakeKernel::open_descriptors() const {
  return static_cast<int>(std::ssize(descriptors_) - std::ranges::count(descriptors_, nullptr));
}

int FakeKernel::mappings() const {
  int total = 0;
  for (const std::unique_ptr<PerfEvent>& event : events_) total += event->mappings;
  return total;
}

std::uint64_t FakeKernel::system_calls() const {
  return std::accumulate(calls_.begin(), calls_.end(), id_queries_);
}

}  // namespace countwise::test
