#include "profile/core_sampler.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "backend/wperf/layout.hpp"
#include "core/error.hpp"
#include "core/format.hpp"

namespace countwise::wperf {
namespace {

constexpr std::uint64_t longest_period = std::uint64_t{1} << 32;
constexpr std::uint64_t least_patience_ns = 20'000'000;
constexpr std::uint64_t page_bytes = 4096;
constexpr double least_coverage = 1e-6;

SampleSource source_for(const Event& event, std::uint64_t period, Modes modes) {
  if (period > longest_period) {
    throw Error(Cause::bad_request, formatted("The period of {} is too long for the driver.", event.name),
                formatted("Give at most {}.", longest_period));
  }
  Target target;
  target.modes = modes;
  const Encoding& encoding = event.best();
  return {event_number(encoding, event.name), static_cast<std::uint32_t>(period - 1),
          filter_of(encoding, target)};
}

}  // namespace

CoreSampler::CoreSampler(Driver& driver, const SamplingJob& job, ModuleFinder find_modules)
    : system_(driver.system()),
      find_modules_(std::move(find_modules)),
      recording_(job.events.size()),
      silent_(job.events.size()) {
  for (const int cpu : job.cpus) cores_.emplace_back(driver, cpu);
  const Hardware& hardware = cores_.front().claim.hardware();
  std::size_t general = 0;
  bool has_cycle_counter = true;
  for (const SampledEvent& sampled : job.events) {
    SampleSource source = source_for(job.plan.events[sampled.event], sampled.rate.period, job.modes);
    if (source.event == cycles_event && std::exchange(has_cycle_counter, false)) {
      source.event = cycle_counter_event;
      counters_.push_back(cycle_counter_number);
    } else if (general < hardware.free_counters) {
      counters_.push_back(hardware.counter_map[general++]);
    } else {
      throw Error(Cause::counters_taken, "Another profiler has just taken counters that these events need.",
                  "Stop it, or sample fewer events.");
    }
    sources_.push_back(source);
  }
  // After a forced lock, the last owner's timer still runs, and would clear the counters.
  for (Core& core : cores_) require_success(core.claim.stop());
}

CoreSampler::~CoreSampler() {
  SampleStatistics unused;
  for (Core& core : cores_) core.claim.stop_sampling(unused);
}

void CoreSampler::arm(Core& core) {
  core.rhythms.assign(sources_.size(), {system_.nanoseconds(), least_patience_ns});
  require_success(core.claim.set_sample_sources(sources_));
  require_success(core.claim.start_sampling());
}

void CoreSampler::start() {
  started_at_ = system_.nanoseconds();
  for (Core& core : cores_) arm(core);
}

Address CoreSampler::place(std::uint64_t address, std::set<std::uint64_t>& pages_tried) {
  if (address >= first_kernel_address) return {recording_.module(kernel_module), 0};
  if (space_.find(address).module == nullptr && pages_tried.insert(address / page_bytes).second)
    find_modules_(address, recording_, space_);
  const Address found = space_.find(address);
  return found.module != nullptr ? found : Address{recording_.module(outside_module), 0};
}

std::size_t CoreSampler::drain(Core& core) {
  Samples reply;
  require_success(core.claim.get_samples(reply));
  const std::uint64_t now = system_.nanoseconds();
  std::set<std::uint64_t> pages_tried;
  for (const Sample& sample : std::span(reply.samples).first(reply.count)) {
    const Address address = place(sample.address, pages_tried);
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      if ((sample.counters >> counters_[source] & 1) == 0) continue;
      recording_.add(source, address, sources_[source].interval + std::uint64_t{1});
      Rhythm& rhythm = core.rhythms[source];
      if (rhythm.last != now) rhythm = {now, std::max(least_patience_ns, 4 * (now - rhythm.last))};
    }
  }
  return reply.count;
}

// Whether samples were dropped. The driver says how many but not whose, so they are put down to the sources
// that have been silent longest. Every source loses what it has counted since its `earlier` sample.
bool CoreSampler::stop(Core& core, const std::vector<Rhythm>& earlier) {
  SampleStatistics statistics;
  require_success(core.claim.stop_sampling(statistics));
  drain(core);
  if (statistics.dropped == 0) return false;
  std::vector<std::size_t> order(sources_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
    return core.rhythms[one].last < core.rhythms[other].last;
  });
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const std::size_t source = order[rank];
    recording_.events[source].losses.lost += (statistics.dropped + order.size() - 1 - rank) / order.size();
    silent_[source] += system_.nanoseconds() - earlier[source].last;
  }
  return true;
}

// A dropped sample leaves its counter silent, and the driver tells of drops only when sampling stops. So a
// full buffer or an overdue source is looked into.
void CoreSampler::poll(Core& core) {
  const std::vector<Rhythm> earlier = core.rhythms;
  bool is_suspect = drain(core) == Samples().samples.size();
  const std::uint64_t now = system_.nanoseconds();
  for (Rhythm& rhythm : core.rhythms) {
    if (now - rhythm.last <= rhythm.patience) continue;
    rhythm.patience = 2 * (now - rhythm.last);
    is_suspect = true;
  }
  if (!is_suspect) return;
  if (stop(core, earlier)) return arm(core);
  require_success(core.claim.start_sampling());
}

// The samples so far outlast a failure.
void CoreSampler::on_each_core(const std::function<void(Core&)>& action) {
  if (failed_at_) return;
  try {
    std::for_each(cores_.begin(), cores_.end(), action);
  } catch (const Error& error) {
    failed_at_ = system_.nanoseconds();
    recording_.notes.push_back(formatted("Sampling ended early. {}", error.problem()));
  }
}

// One poll, since the driver's buffer is small and the cores are sampled until the caller sees the end.
bool CoreSampler::collect(std::chrono::milliseconds /*longest*/) {
  system_.doze();
  on_each_core([&](Core& core) { poll(core); });
  return true;
}

Recording CoreSampler::finish() {
  on_each_core([&](Core& core) { stop(core, std::vector(core.rhythms)); });
  const std::uint64_t now = system_.nanoseconds();
  const double whole = static_cast<double>(std::max<std::uint64_t>(now - started_at_, 1) * cores_.size());
  const std::uint64_t after_failure = (now - failed_at_.value_or(now)) * cores_.size();
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    EventRecording& event = recording_.events[source];
    const double missed = static_cast<double>(silent_[source] + after_failure) / whole;
    // The silences are upper bounds, and a coverage of 0 would say that there are no samples.
    event.losses.coverage = std::max(1 - missed, event.hits.empty() ? 0 : least_coverage);
  }
  return std::move(recording_);
}

}  // namespace countwise::wperf
