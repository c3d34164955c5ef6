#include "collect/samples.hpp"

#include <algorithm>
#include <cmath>

#include "collect/targets.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "count/trial.hpp"
#include "machine/topology.hpp"
#include "metric/name_list.hpp"
#include "store/this_process.hpp"

namespace countwise {
namespace {

// With the buffer for mappings, it fits the memory that Linux lets any user lock for a CPU.
constexpr std::size_t default_buffer_kb = 256;
constexpr std::size_t least_default_buffer_kb = 32;
// A sample that has a copy of the stack is a thousand times as large.
constexpr std::size_t stack_buffer_kb = 4096;
constexpr std::uint64_t stack_frequency = 1000;
constexpr std::size_t unwound_stack_bytes = 16384;
// Enough to find the caller of a function that has no frame.
constexpr std::size_t chain_stack_bytes = 256;

// Where the launcher does not say how many ranks the node has, it is taken to be full.
std::size_t ranks_on_node(const Process& process) {
  if (!process.rank) return 1;
  const Rank& rank = *process.rank;
  const int most = rank.size > 0 ? std::min(rank.size, process.platform.cpus) : process.platform.cpus;
  return static_cast<std::size_t>(std::max(rank.local_size > 0 ? rank.local_size : most, 1));
}

// A rank that is not bound has buffers on many CPUs, but its samples are spread among them.
std::size_t buffer_bytes(const RecordOptions& options, std::size_t sharers_of_a_cpu) {
  const std::size_t usual = options.call_graph == CallGraph::dwarf ? stack_buffer_kb : default_buffer_kb;
  const std::size_t least =
      options.call_graph == CallGraph::dwarf ? default_buffer_kb : least_default_buffer_kb;
  return 1024 *
         options.buffer_kb.value_or(std::max(usual / std::max<std::size_t>(sharers_of_a_cpu, 1), least));
}

// It is the node's state and not the request that is at fault, so other ranks may be running already.
bool may_differ_by_node(Cause cause) {
  return cause == Cause::permission || cause == Cause::no_descriptors || cause == Cause::counters_taken ||
         cause == Cause::no_pmu;
}

std::uint64_t events_named(const std::vector<std::string>& lists) {
  std::uint64_t events = 0;
  for (const std::string& list : lists) {
    for (const ListItem& group : parse_name_list(list)) events += group.names.size();
  }
  return events;
}

// A sampled event keeps its counter: with turns, each would see only part of the program.
Plan plan_without_turns(const Session& session, const Request& request, Modes modes) {
  PlanOptions options;
  options.may_rotate = false;
  try {
    return confirmed_plan(session.backend(), session.machine(), request, options, {.modes = modes});
  } catch (const Error& error) {
    if (error.cause() != Cause::conflict) throw;
    throw Error(error.cause(), error.problem(),
                "A sampled event keeps its counter, so sample them in separate runs.");
  }
}

}  // namespace

CallGraph usual_call_graph() {
#if defined(__powerpc64__)
  return CallGraph::chain;
#else
  return CallGraph::dwarf;
#endif
}

SampleCollector::SampleCollector(const Session& session, RecordOptions options, Dataset& dataset)
    : session_(session),
      options_(std::move(options)),
      dataset_(dataset),
      process_(dataset.processes.emplace_back(begin_process(ResultKind::profile))) {
  check_options();
  RunOptions& run = options_.run;
  // Here -C alone only binds the command.
  RunOptions subject = run;
  if (!run.all_cpus) subject.cpus.clear();
  process_.subject = subject_of(subject);
  process_.modes = run.kernel ? "uk" : "u";
  process_.platform = platform_of(session.machine());
  if (!run.all_cpus && run.processes.empty()) check_followable(run.command.front());
  if (!session.backend().capabilities().follows_threads)
    count_by_core(run, session.machine(), process_.notes);
  options_.symbols.finds_inlined = options_.call_graph != CallGraph::none;
}

void SampleCollector::open(Run& run) {
  if (!options_.run.control.empty()) control_.emplace(options_.run.control);
  try {
    open_or_fall_back(run);
  } catch (const Error& error) {
    // A profiler's failure must not stop the job. On Windows it means a faulty installation.
    const bool is_survivable = error.cause() == Cause::system
                                   ? session_.backend().capabilities().follows_threads
                                   : process_.rank && may_differ_by_node(error.cause());
    if (!is_survivable || options_.run.command.empty() || choice_.sampled.empty()) throw;
    sampler_.reset();
    failure_ = error.problem();
    if (failure_.ends_with('.')) failure_.pop_back();
    if (!error.remedy().empty()) process_.notes.push_back(error.remedy());
  }
  for (const std::vector<std::string>& notes : {choice_.notes, session_.backend().notes()})
    process_.notes.insert(process_.notes.end(), notes.begin(), notes.end());
}

void SampleCollector::check_options() const {
  const std::uint64_t highest = session_.backend().highest_sample_frequency();
  if (highest == 0 && (options_.rate.frequency != 0 || options_.buffer_kb)) {
    throw Error(Cause::unsupported, "The WindowsPerf driver has no sampling frequency, and a fixed buffer.",
                "Leave out -F and --buffer, and give a period as in -e cycles:1000000.");
  }
  if (options_.rate.frequency > highest) {
    throw Error(Cause::bad_request, formatted("--frequency {} is out of range.", options_.rate.frequency),
                formatted("Give a number from 1 to {}, the most that the system allows.", highest));
  }
  if (options_.run.is_switched() && !session_.backend().capabilities().follows_threads)
    throw Error(Cause::unsupported, "The WindowsPerf driver cannot pause its sampling.",
                "Leave out -D and --control.");
  if (options_.call_graph == CallGraph::none) return;
  if (!session_.backend().capabilities().call_stacks)
    throw Error(Cause::unsupported, "The WindowsPerf driver gives no call stacks.", "Leave out -g.");
  if (!Unwinder::is_available) {
    throw Error(Cause::unsupported, "Call stacks need elfutils, and this countwise was built without it.",
                "Install libdw-dev (Debian) or elfutils-devel (RHEL), and build it again.");
  }
}

void SampleCollector::open_or_fall_back(Run& run) {
  const bool has_cpu_clock = session_.backend().capabilities().software_events;
  if (has_cpu_clock && session_.machine().core_pmus.empty())
    return open_events(run, machine_notes(session_.machine()).front());
  try {
    open_events(run, "");
  } catch (const Error& error) {
    // Some machines have counters that cannot interrupt, or none that is free.
    const bool is_the_counters_fault =
        error.cause() == Cause::unsupported || error.cause() == Cause::counters_taken;
    if (!has_cpu_clock || !options_.events.empty() || !is_the_counters_fault) throw;
    open_events(run, error.problem());
  }
}

void SampleCollector::aim(Run& run) {
  const RunOptions& options = options_.run;
  Backend& backend = session_.backend();
  for (const int process : options.processes) {
    backend.check_target({.thread = process, .modes = job_.modes});
    for (const ThreadName& each : threads_of(process)) job_.threads.push_back(each.thread);
  }
  if (options.all_cpus || !backend.capabilities().follows_threads) {
    for (const Cpu& cpu : chosen_cpus(session_.machine(), options)) job_.cpus.push_back(cpu.number);
    run.keep_on(options.cpus);
  } else if (options.processes.empty()) {
    job_.threads = {run.thread()};
    job_.starts_on_exec = true;
    run.bind(options.cpus);
    job_.bound_cpus = options.cpus.empty() ? thread_binding() : options.cpus;
  }
}

void SampleCollector::open_events(Run& run, const std::string& why_no_counters) {
  const RunOptions& options = options_.run;
  const bool unwinds = options_.call_graph == CallGraph::dwarf;
  SampleRate rate = options_.rate;
  if (rate == SampleRate()) {
    rate.frequency = std::min(session_.backend().highest_sample_frequency(),
                              unwinds ? stack_frequency : default_frequency);
    // The events share one buffer.
    if (const std::uint64_t period = session_.backend().default_sample_period(); period != 0)
      rate.period = period * std::max<std::uint64_t>(events_named(options_.events), 1);
  }
  choice_ = choose_events(session_.library(), options_.events, rate, why_no_counters);
  const std::size_t usual_stack_bytes = unwinds ? unwound_stack_bytes : chain_stack_bytes;
  job_ = {.plan = plan_without_turns(session_, choice_.request, options.modes()),
          .modes = options.modes(),
          .call_graph = options_.call_graph,
          .stack_bytes = options_.stack_bytes != 0 ? options_.stack_bytes : usual_stack_bytes,
          .starts_paused = options.delay.has_value(),
          .sharers = ranks_on_node(process_)};
  for (const Sampling& event : choice_.sampled) {
    const std::size_t position = job_.plan.operands[job_.events.size()].front();
    job_.events.push_back(
        {.event = position,
         .rate = {.period = job_.plan.events[position].best().period, .frequency = event.rate.frequency},
         .is_most_precise = choice_.most_precise.contains(event.name)});
  }
  aim(run);
  const auto cpus = static_cast<std::size_t>(std::max(process_.platform.cpus, 1));
  job_.buffer_bytes =
      buffer_bytes(options_, job_.sharers * (job_.bound_cpus.empty() ? cpus : job_.bound_cpus.size()) / cpus);
  recorder_ = std::make_unique<Recorder>(job_, host_code_finder(run.thread()), options_.symbols);
  sampler_ = session_.backend().sample(job_, *recorder_);
  for (const int process : options.processes) recorder_->load(process);
}

std::vector<Chore> SampleCollector::start() {
  using namespace std::chrono_literals;
  has_sampled_ = !job_.starts_paused;
  if (sampler_ && sampler_->delivers_at_end()) recorder_->note_command_code();
  if (sampler_) sampler_->start();
  began_ = Run::Time::clock::now();
  return {{.period = options_.run.is_switched() ? 1ms : 0ms, .action = [this] { obey_switches(); }}};
}

// Even with no sampler, since the program may be waiting for its "ack".
void SampleCollector::obey_switches() {
  const auto set_sampling = [this](bool is_on) {
    has_sampled_ = has_sampled_ || is_on;
    if (sampler_) sampler_->set_sampling(is_on);
  };
  const auto& delay = options_.run.delay;
  if (delay && !has_sampled_ && Run::Time::clock::now() - began_ >= *delay) set_sampling(true);
  if (control_) control_->obey(set_sampling);
}

Run::Time SampleCollector::work_until(Run::Time due) {
  using namespace std::chrono_literals;
  const auto now = Run::Time::clock::now;
  if (stopped_ || !sampler_) return due;
  // Short enough that signals are passed on soon.
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(std::min(due, now() + 100ms) - now());
  if (!sampler_->collect(std::max(left, 0ms))) stopped_ = now();
  if (!sampler_->delivers_at_end()) return now();
  recorder_->note_command_code();
  // Most libraries are loaded at the start.
  return now() + std::clamp<Run::Time::duration>((now() - began_) / 8, 1ms, 100ms);
}

void SampleCollector::finish() {
  // A command takes a moment to end after its last thread has.
  if (stopped_ && job_.starts_on_exec &&
      process_.seconds - std::chrono::duration<double>(*stopped_ - began_).count() > 2) {
    process_.notes.emplace_back(
        "Sampling ended before the command did, as happens when it runs a set-user-ID program.");
  }
  process_.sampled = std::move(choice_.sampled);
  if (!has_sampled_ && failure_.empty()) failure_ = "sampling had not been switched on";
  if (failure_.empty()) {
    const SamplingSummary summary = sampler_->finish();
    Recording recording = recorder_->finish(summary);
    if (options_.before_naming) options_.before_naming(recording);
    sampler_.reset();
    recorder_.reset();
    process_.notes.insert(process_.notes.end(), recording.notes.begin(), recording.notes.end());
    const auto process = static_cast<Id>(dataset_.processes.size() - 1);
    name_samples(recording, options_.symbols, dataset_, process);
    add_unsampled_time(recording, summary, process);
  } else {
    for (Sampling& event : process_.sampled) event.not_measured = failure_;
  }
  process_.sampled.insert(process_.sampled.end(), choice_.refused.begin(), choice_.refused.end());
}

// A clock counts both modes even where it samples only one. What its samples do not stand for becomes a row
// with no samples, so that shares are of all the CPU time.
void SampleCollector::add_unsampled_time(const Recording& recording, const SamplingSummary& summary,
                                         Id process) {
  // Less may be no more than the part of a period with which each thread ends on each CPU.
  constexpr double least_periods = 20;
  constexpr double least_share = 0.01;
  for (std::size_t index = 0; index < summary.counts.size() && !job_.threads.empty(); ++index) {
    const Encoding& encoding = job_.plan.events[job_.events[index].event].best();
    const SampleLosses& losses = summary.losses[index];
    const Modes modes = encoding.modes != 0 ? encoding.modes : job_.modes;
    if (!is_clock(encoding) || (modes & kernel_mode) != 0 || losses.throttles > 0) continue;
    double sampled = 0;
    for (const auto& [address, hits] : recording.events[index].hits) sampled += hits.weight;
    const auto period = static_cast<double>(encoding.period);
    const double due = sampled + static_cast<double>(losses.lost) * period;
    double rest = static_cast<double>(summary.counts[index]) - due;
    // The clock also runs while a hypervisor has the CPU.
    if (process_.system_seconds) rest = std::min(rest, *process_.system_seconds * 1e9);
    if (rest < least_periods * period || rest < least_share * due) continue;
    // As the samples that remain stand to those that were due.
    const double weight = std::round(due > 0 ? rest * sampled / due : rest);
    const std::string& name = process_.sampled[index].name;
    const Id function =
        dataset_.context_of(root_context, {Frame::Kind::function, unsampled_function, kernel_module});
    std::vector<Id> contexts{dataset_.context_of(function, {Frame::Kind::line})};
    if (job_.call_graph != CallGraph::none)
      contexts.push_back(
          dataset_.context_of(root_context, {Frame::Kind::call, unsampled_function, kernel_module}));
    for (const Id context : contexts) {
      dataset_.rows.push_back({.location = dataset_.locations.id_of({.process = process}),
                               .context = context,
                               .cells = {{dataset_.measures.id_of({Role::samples, {.name = name}}), 0},
                                         {dataset_.measures.id_of({Role::weight, {.name = name}}), weight}}});
    }
  }
}

}  // namespace countwise
