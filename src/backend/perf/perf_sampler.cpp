#include <algorithm>
#include <bit>
#include <cstring>
#include <ctime>
#include <deque>

#include "backend/perf/descriptor.hpp"
#include "backend/perf/diagnosis.hpp"
#include "backend/perf/perf_backend.hpp"
#include "backend/perf/records.hpp"
#include "backend/perf/ring.hpp"
#include "backend/perf/ring_plan.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/topology.hpp"

namespace countwise::perf {
namespace {

// Of a sample's registers and its chain.
constexpr std::size_t sample_overhead = 1400;
constexpr std::size_t least_stack_bytes = 2048;
// PERF_FORMAT_LOST, which headers before Linux 6.0 lack.
constexpr std::uint64_t format_lost = 1 << 4;
// Linux stamps each CPU's times separately, so their sum is a little off.
constexpr double full_coverage = 0.995;

// One event on one CPU. All the threads that it is opened for write into the first one's ring.
struct RingOwner {
  explicit RingOwner(Kernel& kernel) : ring(kernel) {}

  std::vector<std::pair<int, Descriptor>> descriptors;  // each with its thread
  Stream stream;
  Ring ring;
};

// As read() gives it.
struct EventTimes {
  std::uint64_t count = 0;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;
  std::uint64_t lost = 0;
};

// Linux gives an inherited event a buffer only if it is tied to a CPU, so each is opened on every CPU.
class PerfSampler final : public Sampler {
 public:
  PerfSampler(Kernel& kernel, const Machine& machine, const SamplingJob& job, SampleSink& sink)
      : kernel_(kernel), machine_(machine), job_(job), reader_(sink) {
    for (const Cpu& cpu : cpus_of(machine)) cpus_.push_back(cpu.number);
    set_up();
  }

  void start() override {
    if (job_.starts_on_exec) return;
    control(PERF_EVENT_IOC_ENABLE, true);
    if (!job_.starts_paused) set_sampling(true);
  }

  void set_sampling(bool is_on) override {
    control(is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, false);
  }

  bool collect(std::chrono::milliseconds longest) override {
    kernel_.poll(watched_, static_cast<int>(longest.count()));
    std::erase_if(watched_, [](const pollfd& each) { return (each.revents & POLLHUP) != 0; });
    read_rings();
    reader_.end_round(kernel_.nanoseconds());
    return !watched_.empty();
  }

  SamplingSummary finish() override {
    // Children that outlive the command would go on writing.
    set_sampling(false);
    control(PERF_EVENT_IOC_DISABLE, true);
    read_rings();
    reader_.finish(kernel_.nanoseconds());
    return summary();
  }

 private:
  static constexpr std::size_t tracker = SIZE_MAX;

  // Either the trackers or the events.
  void control(unsigned long request, bool trackers) {
    if (!trackers) {
      for (const Descriptor& helper : helpers_) kernel_.ioctl(helper.number(), request, 0);
    }
    for (const auto& [key, owner] : owners_) {
      if (owner.stream.event.has_value() == trackers) continue;
      for (const auto& [thread, descriptor] : owner.descriptors)
        kernel_.ioctl(descriptor.number(), request, 0);
    }
  }

  bool is_bound(int cpu) const {
    return job_.bound_cpus.empty() || std::ranges::count(job_.bound_cpus, cpu) > 0;
  }
  const RingSizes& sizes_on(int cpu) const { return is_bound(cpu) ? rings_.bound : rings_.other; }

  RingNeeds ring_needs() const {
    const auto room_for_two = [&](std::size_t stack_bytes) {
      return std::max(kernel_.page_bytes(), std::bit_ceil(2 * largest_sample(stack_bytes)));
    };
    const auto bound =
        static_cast<std::size_t>(std::ranges::count_if(cpus_, [&](int cpu) { return is_bound(cpu); }));
    return {.bound_cpus = bound,
            .other_cpus = cpus_.size() - bound,
            .events = job_.events.size(),
            .sharers = job_.sharers,
            .page_bytes = kernel_.page_bytes(),
            .least_bytes = room_for_two(std::min(job_.stack_bytes, least_stack_bytes)),
            .wanted_bytes = std::max(std::bit_ceil(job_.buffer_bytes), room_for_two(job_.stack_bytes))};
  }

  // The user's other processes may have taken some of the allowance, so a refusal leads to a smaller plan.
  void set_up() {
    const RingNeeds needs = ring_needs();
    const LockAllowance allowance = lock_allowance(kernel_, cpus_.size());
    for (std::uint64_t budget = allowance.share(job_.sharers);; budget = rings_.locked_bytes * 3 / 4) {
      rings_ = plan_rings(needs, allowance, budget);
      if (rings_.other.samples < 2 * largest_sample(stack_bytes())) rings_.other = {};
      open_all();
      const int failure = map_rings();
      if (failure == 0) break;
      if ((failure != EPERM && failure != ENOMEM) || rings_.locked_bytes > budget) {
        throw Error(Cause::system,
                    formatted("Linux gives no buffer for the samples: {}.", std::strerror(failure)),
                    "Raise \"ulimit -l\" or kernel.perf_event_mlock_kb, bind each process to fewer CPUs, or "
                    "sample fewer events.");
      }
    }
    if (rings_.bound.samples == needs.wanted_bytes) return;
    shortage_ = formatted(
        "The limit on locked memory kept each buffer to {} kB{}: raise \"ulimit -l\" or "
        "kernel.perf_event_mlock_kb.",
        rings_.bound.samples >> 10,
        stack_bytes() < job_.stack_bytes ? formatted(", and each copy of a stack to {} bytes", stack_bytes())
                                         : "");
  }

  void open_all() {
    helpers_.clear();
    owners_.clear();
    for (const int cpu : cpus_) {
      if (sizes_on(cpu).samples == 0) continue;
      const bool is_sampled = !job_.threads.empty() || std::ranges::count(job_.cpus, cpu) > 0;
      for (const int thread : job_.threads.empty() ? std::vector{Target::every_thread} : job_.threads) {
        const Target target{
            .thread = thread, .cpu = cpu, .inherit = thread != Target::every_thread, .modes = job_.modes};
        // A process may load its code on a CPU that is not sampled.
        open_tracker(target);
        for (const Group& group : job_.plan.groups) {
          const int only_cpu = group.leader().cpu;
          if (is_sampled && (only_cpu < 0 || only_cpu == cpu) && !is_absent(group, target, machine_))
            open_group(group, target);
        }
      }
    }
    std::erase_if(owners_, [](const auto& entry) { return entry.second.descriptors.empty(); });
  }

  Opening opening_of(const Encoding& encoding, const Target& target) const {
    Opening opening = opening_for(encoding, target, machine_);
    perf_event_attr& attributes = opening.attributes;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = 1;
    attributes.enable_on_exec = job_.starts_on_exec && !job_.starts_paused;
    attributes.sample_type = basic_sample_type;
    attributes.sample_id_all = 1;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    attributes.precise_ip = encoding.precise_ip;
    attributes.exclusive = encoding.exclusive;
    return opening;
  }

  void ask_for_samples(perf_event_attr& attributes, const SampleRate& rate) const {
    attributes.freq = rate.period == 0;
    attributes.sample_period = std::max(rate.period, rate.frequency);
    // Only then: a software event that reports its period is sampled every time, whatever was asked.
    if (rate.period == 0) attributes.sample_type |= PERF_SAMPLE_PERIOD;
    if (job_.call_graph == CallGraph::none) return;
    attributes.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.exclude_callchain_user = job_.call_graph == CallGraph::dwarf;
    // Newer kernels refuse an ordinary user the kernel's frames, even where the kernel is not sampled.
    attributes.exclude_callchain_kernel = attributes.exclude_kernel;
    attributes.sample_regs_user = register_mask();
    attributes.sample_stack_user = static_cast<std::uint32_t>(stack_bytes());
  }

  // Nothing if the thread has ended.
  std::optional<Descriptor> open(Opening opening, int leader, const std::string& name) {
    if (counts_lost_) opening.attributes.read_format |= format_lost;
    Descriptor descriptor(kernel_, opening, leader);
    if (descriptor.error() == EINVAL && counts_lost_ && !has_opened_) {
      counts_lost_ = false;
      opening.attributes.read_format &= ~format_lost;
      return open(opening, leader, name);
    }
    has_opened_ = true;
    if (descriptor.error() == 0) return descriptor;
    if (descriptor.error() == ESRCH && job_.threads.size() > 1) return std::nullopt;
    const Error error = diagnose(descriptor.error(), name, opening, kernel_, machine_);
    if (error.cause() != Cause::unsupported || opening.attributes.sample_period == 0) throw Error(error);
    throw Error(error.cause(), error.problem(),
                opening.attributes.precise_ip != 0 ? "Leave out its \":p\", or sample another event."
                                                   : "Sample another event, such as cpu-clock.");
  }

  RingOwner& owner_of(std::size_t event, const Group* group, int cpu) {
    return owners_.try_emplace({event, group, cpu}, kernel_).first->second;
  }

  // It follows processes and their mappings, even while sampling is paused.
  void open_tracker(Target target) {
    target.modes = user_mode;
    Opening opening =
        opening_of({.pmu = "software", .type = software_type, .config = PERF_COUNT_SW_DUMMY}, target);
    perf_event_attr& attributes = opening.attributes;
    attributes.enable_on_exec = job_.starts_on_exec;
    attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
    if (!has_build_ids_) {
      Opening trial = opening;
      set_build_id(trial.attributes);
      has_build_ids_ = Descriptor(kernel_, trial, -1).error() != EINVAL;
    }
    if (*has_build_ids_) set_build_id(attributes);
    if (std::optional<Descriptor> opened = open(opening, -1, "events"))
      owner_of(tracker, nullptr, target.cpu).descriptors.emplace_back(target.thread, std::move(*opened));
  }

  // To the highest that the PMU takes, as perf finds it.
  void raise_precision(Opening& opening, int leader) {
    opening.attributes.precise_ip = 3;
    while (opening.attributes.precise_ip > 0 && Descriptor(kernel_, opening, leader).error() != 0)
      --opening.attributes.precise_ip;
  }

  // Linux throttles a group as a whole, so events stand alone unless the hardware wants a leader for them.
  void open_group(const Group& group, const Target& target) {
    const auto sampled = [&](const Member& member) {
      return std::ranges::find(job_.events, member.event, &SampledEvent::event);
    };
    const bool needs_leader = sampled(group.members.front()) == job_.events.end();
    int leader = -1;
    for (const Member& member : group.members) {
      Opening opening = opening_of(member.encoding, target);
      const auto event = sampled(member);
      if (event != job_.events.end()) ask_for_samples(opening.attributes, event->rate);
      if (event != job_.events.end() && event->is_most_precise) raise_precision(opening, leader);
      std::optional<Descriptor> opened = open(opening, leader, job_.plan.events[member.event].name);
      if (!opened) return;
      if (needs_leader && leader < 0) leader = opened->number();
      if (event == job_.events.end()) {
        helpers_.push_back(std::move(*opened));
        continue;
      }
      const auto position = static_cast<std::size_t>(event - job_.events.begin());
      RingOwner& owner = owner_of(position, &group, target.cpu);
      owner.stream = {
          .event = position, .period = event->rate.period, .sample_type = opening.attributes.sample_type};
      owner.descriptors.emplace_back(target.thread, std::move(*opened));
    }
  }

  std::size_t largest_sample(std::size_t stack_bytes) const {
    return job_.call_graph == CallGraph::none ? 40 : sample_overhead + stack_bytes;
  }

  // A buffer that holds too few samples loses most of them, which is worse than a stack that is cut.
  std::size_t stack_bytes() const {
    const std::size_t bytes = rings_.bound.samples;
    if (bytes >= job_.buffer_bytes && bytes >= 2 * largest_sample(job_.stack_bytes)) return job_.stack_bytes;
    return std::min(job_.stack_bytes, std::max(bytes / 8, least_stack_bytes));
  }

  // Returns 0 or an errno. The trackers come last, so the buffers that they may share are there by then.
  int map_rings() {
    std::map<int, int> buffer_on;  // by CPU, the descriptor of an event that has one
    watched_.clear();
    for (auto& [key, owner] : owners_) {
      const int cpu = std::get<int>(key);
      const RingSizes& sizes = sizes_on(cpu);
      const bool is_tracker = !owner.stream.event;
      const bool shares = is_tracker && sizes.changes == 0 && buffer_on.contains(cpu);
      const int output = shares ? buffer_on[cpu] : owner.descriptors.front().second.number();
      const std::size_t bytes = is_tracker && sizes.changes != 0 ? sizes.changes : sizes.samples;
      if (const int failure = shares ? 0 : owner.ring.map(output, bytes)) return failure;
      buffer_on[cpu] = output;
      for (const auto& [thread, descriptor] : owner.descriptors) {
        if (descriptor.number() != output)
          kernel_.ioctl(descriptor.number(), PERF_EVENT_IOC_SET_OUTPUT, output);
        watched_.push_back({.fd = descriptor.number(), .events = POLLIN, .revents = 0});
      }
    }
    return 0;
  }

  void read_rings() {
    for (auto& [key, owner] : owners_) {
      if (!owner.ring.is_mapped()) continue;
      owner.ring.drain(records_);
      reader_.read(owner.stream, records_);
    }
  }

  SamplingSummary summary() {
    SamplingSummary summary{.losses = std::vector<SampleLosses>(job_.events.size()), .notes = {}};
    summary.counts.resize(job_.events.size());
    // A thread's time is spread over the CPUs, and each of them says how long it was in all.
    std::vector<std::map<int, std::uint64_t>> enabled(job_.events.size());
    std::vector<double> running(job_.events.size());
    std::uint64_t lost_changes = 0;
    bool has_lost = false;
    bool may_have_lost_more = false;
    for (const auto& [key, owner] : owners_) {
      const Stream& stream = owner.stream;
      std::uint64_t lost = 0;
      for (const auto& [thread, descriptor] : owner.descriptors) {
        EventTimes times;
        if (kernel_.read(descriptor.number(), &times, sizeof times) <= 0) times = {};
        lost += times.lost;
        if (!stream.event) continue;
        summary.counts[*stream.event] += times.count;
        std::uint64_t& whole =
            enabled[*stream.event][thread == Target::every_thread ? std::get<int>(key) : thread];
        whole = std::max(whole, times.enabled);
        running[*stream.event] += static_cast<double>(times.running);
      }
      // A loss is announced only ahead of the next record, which may never come.
      lost = std::max(lost, stream.lost);
      may_have_lost_more =
          may_have_lost_more ||
          (!counts_lost_ && owner.ring.was_full(largest_sample(stack_bytes())) && stream.event);
      has_lost = has_lost || lost > 0;
      if (!stream.event) {
        lost_changes += lost;
        continue;
      }
      summary.losses[*stream.event].lost += lost + stream.lost_samples;
      summary.losses[*stream.event].throttles += stream.throttles;
    }
    for (std::size_t event = 0; event < running.size(); ++event) {
      double whole = 0;
      for (const auto& [target, time] : enabled[event]) whole += static_cast<double>(time);
      // A process that slept throughout has missed nothing.
      const double share = whole > 0                                    ? running[event] / whole
                           : job_.starts_on_exec && !job_.starts_paused ? 0
                                                                        : 1;
      summary.losses[event].coverage = share < full_coverage ? share : 1;
      if (share < full_coverage &&
          std::ranges::any_of(cpus_, [&](int cpu) { return sizes_on(cpu).samples == 0; })) {
        summary.losses[event].flaws.emplace_back(
            "only the CPUs to which the program was bound at its start were sampled, so put any command that "
            "binds it in front of countwise");
      }
    }
    if (lost_changes > 0) {
      summary.notes.push_back(formatted(
          "A full buffer lost {} records of processes and libraries, so samples may be unknown or misplaced.",
          lost_changes));
    }
    if (may_have_lost_more)
      summary.notes.emplace_back(
          "A buffer was full at the end, and this kernel does not say how much it lost then.");
    if (has_lost || may_have_lost_more || stack_bytes() < job_.stack_bytes)
      summary.notes.push_back(shortage_.empty() ? "To lose nothing, sample less often or raise --buffer."
                                                : shortage_);
    return summary;
  }

  Kernel& kernel_;
  const Machine& machine_;
  const SamplingJob& job_;
  RecordReader reader_;
  std::vector<int> cpus_;
  RingPlan rings_;
  std::deque<Descriptor> helpers_;  // leaders that are not sampled themselves
  std::map<std::tuple<std::size_t, const Group*, int>, RingOwner> owners_;  // by event, group and CPU
  std::vector<pollfd> watched_;
  std::vector<std::byte> records_;
  std::string shortage_;
  std::optional<bool> has_build_ids_;  // from Linux 5.12
  bool counts_lost_ = true;
  bool has_opened_ = false;
};

}  // namespace

std::unique_ptr<Sampler> PerfBackend::sample(const SamplingJob& job, SampleSink& sink) {
  return std::make_unique<PerfSampler>(kernel_, machine_, job, sink);
}

std::uint64_t PerfBackend::highest_sample_frequency() {
  constexpr std::uint64_t linux_default = 100'000;
  return parse_unsigned(kernel_.read_setting("/proc/sys/kernel/perf_event_max_sample_rate").value_or(""))
      .value_or(linux_default);
}

}  // namespace countwise::perf
