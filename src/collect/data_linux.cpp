#include <algorithm>
#include <future>

#include "backend/data_events.hpp"
#include "backend/perf/data_sampler.hpp"
#include "collect/allocation_log.hpp"
#include "collect/data.hpp"
#include "collect/targets.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/topology.hpp"
#include "store/this_process.hpp"

namespace countwise {
namespace {

// With more waiting, the buffers are left to fill, which counts what they lose.
constexpr std::size_t most_waiting_samples = 1 << 19;
// And the log is, which holds the program back.
constexpr std::size_t most_waiting_blocks = 16384;

bool samples_accesses(const DataEvent& event) {
  return event.source != DataSource::page_faults && event.source != DataSource::registers;
}

TrackerOptions tracker_options_for(const Machine& machine) {
  TrackerOptions options{.page_bytes = perf::linux_kernel().page_bytes(),
                         .line_bytes = machine.architecture == "powerpc" ? 128U : 64U,
                         .nodes_of = [](int process, const std::vector<std::uint64_t>& pages) {
                           return perf::linux_memory_system().nodes_of(process, pages);
                         }};
  const std::vector<Cpu> cpus = cpus_of(machine);
  const std::vector<Cache> caches = caches_of(machine, cpus.front().number);
  if (!caches.empty() && caches.front().line_bytes != 0) options.line_bytes = caches.front().line_bytes;
  if (std::ranges::count(cpus, cpus.front().numa_node, &Cpu::numa_node) == std::ssize(cpus)) return options;
  for (const Cpu& cpu : cpus) options.numa_nodes[cpu.number] = cpu.numa_node;
  return options;
}

class DataCollector final : public Collector {
 public:
  DataCollector(const Session& session, RecordOptions options, Dataset& dataset)
      : session_(session),
        options_(std::move(options)),
        dataset_(dataset),
        process_(dataset.processes.emplace_back(begin_process(ResultKind::profile))) {
    const RunOptions& run = options_.run;
    if (run.command.empty() || run.all_cpus || run.is_attached() || run.is_switched()) {
      throw Error(Cause::bad_request, "--data must see a command's allocations from its start.",
                  "Give the command after --, and leave out the options that attach or delay.");
    }
    if (options_.call_graph != CallGraph::none)
      throw Error(Cause::bad_request, "--data takes no call stacks of its samples.", "Leave out -g.");
    check_followable(run.command.front());
    // Here -C only binds the command.
    RunOptions subject = run;
    subject.cpus.clear();
    process_.subject = subject_of(subject);
    process_.platform = platform_of(session.machine());
    TrackerOptions tracking = tracker_options_for(session.machine());
    choose(!tracking.numa_nodes.empty());
    tracking.own_library = log_.preload_writer(run.command);
    tracking.symbols = options_.symbols;
    tracker_.emplace(std::move(tracking));
  }

  void open(Run& run) override {
    run.bind(options_.run.cpus);
    job_.thread = run.thread();
    job_.modes = options_.run.modes();
    job_.buffer_bytes = 1024 * options_.buffer_kb.value_or(0);
    job_.bound_cpus = options_.run.cpus.empty() ? thread_binding() : options_.run.cpus;
    job_.sharers = static_cast<std::size_t>(process_.rank ? std::max(process_.rank->local_size, 1) : 1);
    sampler_.emplace(kernel_, perf::linux_memory_system(), session_.machine(), job_);
  }

  // Reading a module's symbols can take longer than the buffers last, so another thread names the samples.
  Run::Time work_until(Run::Time due) override {
    using namespace std::chrono_literals;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(
        std::min(due, Run::Time::clock::now() + 10ms) - Run::Time::clock::now());
    // A writer waits when the log is full.
    const std::uint64_t sampled = sampler_->collect(is_log_busy_ ? 0ms : std::max(left, 0ms), records_);
    const bool is_due = records_.samples.size() > most_waiting_samples || !tracking_.valid() ||
                        tracking_.wait_for(0s) != std::future_status::timeout;
    const std::size_t earlier = blocks_.size();
    if (is_due || earlier < most_waiting_blocks) {
      const std::uint64_t horizon = std::min(sampled, log_.read(blocks_, kernel_.nanoseconds()));
      is_log_busy_ = blocks_.size() - earlier > most_waiting_blocks / 8;
      if (is_due) track_until(horizon);
    } else {
      is_log_busy_ = false;
    }
    return Run::Time::clock::now();
  }

  void finish() override {
    const std::vector<DataOutcome> outcomes = sampler_->finish(records_);
    log_.finish(blocks_);
    track_until(UINT64_MAX);
    tracking_.get();
    const DataRecording recording = std::move(*tracker_).finish();
    std::vector<std::string> names;
    for (std::size_t event = 0; event < job_.events.size(); ++event) {
      names.push_back(job_.events[event].name);
      const bool has_samples = std::ranges::any_of(
          recording.accesses, [&](const auto& entry) { return entry.first.event == event; });
      describe(job_.events[event], outcomes[event], has_samples);
    }
    process_.sampled.insert(process_.sampled.end(), refused_.begin(), refused_.end());
    if (log_.writers() < std::max<std::uint64_t>(recording.programs, 1))
      add_note(formatted(
          "{} did not load libcountwise-data.so, as a static program does not, so its heap has no objects.",
          log_.writers() == 0 ? "The command" : "One of the command's programs"));
    sampler_.reset();
    name_objects(recording, names, options_.symbols, dataset_,
                 static_cast<Id>(dataset_.processes.size() - 1));
  }

 private:
  void add_note(const std::string& note) {
    if (!note.empty() && std::ranges::count(process_.notes, note) == 0) process_.notes.push_back(note);
  }

  void choose_named_events() {
    const Machine& machine = session_.machine();
    // This frequency is a mark for an event that is given no rate, whose PMU then decides.
    const bool has_rate = options_.rate != SampleRate();
    const Choice choice = choose_events(session_.library(), options_.events,
                                        has_rate ? options_.rate : SampleRate{.frequency = 1},
                                        machine.core_pmus.empty() ? machine_notes(machine).front() : "");
    refused_ = choice.refused;
    for (std::size_t index = 0; index < choice.sampled.size(); ++index) {
      const Event& event = choice.request.quantities[index].operands.front();
      // It stands in for the events that were refused.
      if (is_clock(event.best()) && !refused_.empty()) continue;
      const SampleRate& rate = choice.sampled[index].rate;
      job_.events.push_back(
          data_event_from(machine, event, has_rate || rate.period != 0 ? rate : SampleRate()));
    }
  }

  void choose(bool has_numa) {
    if (options_.events.empty()) {
      job_.events = memory_events_of(session_.machine(), options_.rate);
      if (job_.events.empty()) add_note("Linux offers no sampling of loads and stores on this machine.");
    } else {
      choose_named_events();
    }
    if (std::ranges::count(job_.events, DataSource::page_faults, &DataEvent::source) == 0)
      job_.events.push_back(first_touch_event());
    if (has_numa) job_.events.push_back(register_event());
  }

  void track_until(std::uint64_t horizon) {
    if (tracking_.valid()) tracking_.get();
    tracking_ = std::async(
        std::launch::async | std::launch::deferred, [this, horizon, records = std::exchange(records_, {}),
                                                     blocks = std::exchange(blocks_, {})]() mutable {
          tracker_->add(std::move(records), std::move(blocks), horizon, kernel_.nanoseconds());
        });
  }

  void describe(const DataEvent& event, DataOutcome outcome, bool has_samples) {
    if (event.source == DataSource::registers) return;
    if (!outcome.refusal.empty()) return add_note(outcome.refusal);
    if (samples_accesses(event) && !has_samples) {
      add_note(formatted("{} {}.", event.name,
                         outcome.losses.coverage == 0 ? "never got a counter" : "gave no samples"));
      if (event.is_optional) return;
    }
    add_note(event.note);
    if (const std::uint64_t lost = log_.lost() + sampler_->lost_changes(); lost > 0)
      outcome.losses.flaws.push_back(formatted(
          "{} records of blocks and libraries were lost, so samples may have the wrong object", lost));
    if (outcome.losses.lost > 0) {
      add_note(sampler_->is_short_of_memory() ? "To lose no samples, raise \"ulimit -l\", and then --buffer."
                                              : "To lose no samples, raise --buffer.");
    }
    process_.sampled.push_back(
        {.name = event.name,
         .rate = event.rate,
         .losses = outcome.losses,
         .not_measured = outcome.losses.coverage == 0 ? "it never got a counter" : ""});
  }

  const Session& session_;
  RecordOptions options_;
  Dataset& dataset_;
  Process& process_;
  perf::Kernel& kernel_ = perf::linux_kernel();
  DataJob job_;
  std::vector<Sampling> refused_;
  AllocationLog log_;
  bool is_log_busy_ = false;
  std::optional<perf::DataSampler> sampler_;
  DataRecords records_;
  std::vector<BlockChange> blocks_;
  std::optional<ObjectTracker> tracker_;
  std::future<void> tracking_;  // last, so that it ends before what it uses
};

}  // namespace

std::unique_ptr<Collector> data_collector(const Session& session, const RecordOptions& options,
                                          Dataset& dataset) {
  return std::make_unique<DataCollector>(session, options, dataset);
}

}  // namespace countwise
