#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ctime>
#include <deque>

#include "backend/perf/diagnosis.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"
#include "machine/topology.hpp"
#include "profile/perf_records.hpp"
#include "profile/ring_linux.hpp"
#include "profile/sampler.hpp"

namespace countwise::perf {
namespace {

// Room for the mappings of a hundred libraries.
constexpr std::size_t least_tracking_bytes = std::size_t{16} << 10;
// PERF_FORMAT_LOST, which headers before Linux 6.0 lack.
constexpr std::uint64_t format_lost = 1 << 4;
// Linux stamps each CPU's times separately, so their sum is a little off.
constexpr double full_coverage = 0.995;

// One event on one CPU.
struct Source {
  explicit Source(Kernel& its_kernel) : kernel(its_kernel) {}
  Source(const Source&) = delete;
  ~Source() {
    ring.unmap();
    if (descriptor >= 0) kernel.close(descriptor);
  }

  Kernel& kernel;
  int descriptor = -1;
  Stream stream;
  Ring ring;
};

// As read() gives it.
struct Totals {
  std::uint64_t count = 0;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;
  std::uint64_t lost = 0;
};

void bind_command(int thread, const std::vector<int>& cpus) {
  std::vector<cpu_set_t> mask(max_cpus / CPU_SETSIZE);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  for (const int cpu : cpus) CPU_SET_S(cpu, bytes, mask.data());
  if (sched_setaffinity(thread, bytes, mask.data()) == 0) return;
  throw Error(Cause::bad_request, formatted("The command may not run on CPU {}.", cpu_list_text(cpus)),
              "\"countwise topology\" shows the CPUs that are allowed.");
}

// Linux gives an inherited event a buffer only if it is tied to a CPU, so each is opened on every CPU.
class PerfSampler final : public Sampler {
 public:
  PerfSampler(Kernel& kernel, const Machine& machine, const SamplingJob& job)
      : kernel_(kernel), machine_(machine), recording_(job.events.size()), reader_(recording_, job.command) {
    for (const Cpu& cpu : cpus_of(machine)) {
      const Target target{job.command, cpu.number, true, true, job.modes};
      open_tracker(target);
      for (const Group& group : job.plan.groups) {
        const int only_cpu = group.members.front().encoding.cpu;
        if ((only_cpu < 0 || only_cpu == cpu.number) && !is_absent(group, target, machine))
          open_group(job, group, target);
      }
    }
    map_rings(job.buffer_bytes);
  }

  bool collect(std::chrono::milliseconds longest) override {
    poll(watched_.data(), watched_.size(), static_cast<int>(longest.count()));
    std::erase_if(watched_, [](const pollfd& each) { return (each.revents & POLLHUP) != 0; });
    read_rings();
    reader_.end_round(kernel_.nanoseconds());
    return !watched_.empty();
  }

  Recording finish() override {
    // Children that outlive the command would go on writing.
    for (const Source& source : sources_) kernel_.ioctl(source.descriptor, PERF_EVENT_IOC_DISABLE, 0);
    read_rings();
    reader_.finish(kernel_.nanoseconds());
    add_losses();
    return std::move(recording_);
  }

 private:
  Opening opening_of(const Encoding& encoding, const Target& target) const {
    Opening opening = opening_for(encoding, target, machine_);
    perf_event_attr& attributes = opening.attributes;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = attributes.enable_on_exec = 1;
    attributes.sample_type = sample_fields;
    attributes.sample_id_all = 1;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    attributes.precise_ip = encoding.precise_ip;
    attributes.exclusive = encoding.exclusive;
    return opening;
  }

  void open(Source& source, Opening opening, int leader, const std::string& name) {
    if (counts_lost_) opening.attributes.read_format |= format_lost;
    source.descriptor = kernel_.open(opening.attributes, opening.thread, opening.cpu, leader);
    if (source.descriptor == -EINVAL && counts_lost_ && sources_.size() == 1) {
      counts_lost_ = false;
      opening.attributes.read_format &= ~format_lost;
      return open(source, opening, leader, name);
    }
    if (source.descriptor >= 0) return;
    const Error error = diagnose(-source.descriptor, name, opening, kernel_, machine_);
    if (error.cause() != Cause::unsupported || !source.stream.event) throw Error(error);
    throw Error(error.cause(), error.problem(),
                opening.attributes.precise_ip != 0 ? "Leave out its \":p\", or sample another event."
                                                   : "Sample another event, such as cpu-clock.");
  }

  // With a buffer of its own, so that a flood of samples cannot cost a mapping.
  void open_tracker(Target target) {
    Encoding nothing;
    nothing.type = software_type;
    nothing.config = PERF_COUNT_SW_DUMMY;
    target.modes = user_mode;
    Opening opening = opening_of(nothing, target);
    perf_event_attr& attributes = opening.attributes;
    attributes.mmap = attributes.comm = attributes.comm_exec = attributes.task = 1;
    open(sources_.emplace_back(kernel_), opening, -1, "events");
  }

  // Linux throttles a group as a whole, so events stand alone unless the hardware wants a leader for them.
  void open_group(const SamplingJob& job, const Group& group, const Target& target) {
    const auto sampled = [&](const Member& member) {
      return std::find_if(job.events.begin(), job.events.end(),
                          [&](const SampledEvent& each) { return each.event == member.event; });
    };
    const bool needs_leader = sampled(group.members.front()) == job.events.end();
    int leader = -1;
    for (const Member& member : group.members) {
      Opening opening = opening_of(member.encoding, target);
      const auto event = sampled(member);
      Source& source = (event == job.events.end() ? helpers_ : sources_).emplace_back(kernel_);
      if (event != job.events.end()) {
        source.stream = {static_cast<std::size_t>(event - job.events.begin()), event->rate.period};
        opening.attributes.freq = event->rate.period == 0;
        opening.attributes.sample_period = std::max(event->rate.period, event->rate.frequency);
        // Only then: a software event that reports its period is sampled every time, whatever was asked.
        if (event->rate.period == 0) opening.attributes.sample_type |= PERF_SAMPLE_PERIOD;
      }
      open(source, opening, leader, job.plan.events[member.event].name);
      if (needs_leader && leader < 0) leader = source.descriptor;
    }
  }

  int try_rings(std::size_t bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    for (Source& source : sources_) source.ring.unmap();
    for (Source& source : sources_) {
      const std::size_t own = source.stream.event ? bytes : std::max(bytes / 2, least_tracking_bytes);
      if (const int failure = source.ring.map(source.descriptor, std::max(own, page))) return failure;
    }
    return 0;
  }

  // The buffers are locked memory, of which all of a user's processes share one allowance.
  void map_rings(std::size_t wanted) {
    const std::size_t first_try = std::bit_ceil(wanted);
    std::size_t bytes = first_try;
    while (const int failure = try_rings(bytes)) {
      if ((failure != EPERM && failure != ENOMEM) || bytes <= static_cast<std::size_t>(getpagesize())) {
        throw Error(Cause::system,
                    formatted("Linux gives no buffer for the samples: {}.", std::strerror(failure)),
                    "Raise \"ulimit -l\" or kernel.perf_event_mlock_kb, or sample fewer events.");
      }
      bytes /= 2;
    }
    if (bytes < first_try) {
      shortage_ = formatted(
          "The limit on locked memory kept each buffer to {} kB: raise \"ulimit -l\" or "
          "kernel.perf_event_mlock_kb.",
          bytes >> 10);
    }
    for (const Source& source : sources_) watched_.push_back({source.descriptor, POLLIN, 0});
  }

  void read_rings() {
    for (Source& source : sources_) {
      source.ring.drain(records_);
      reader_.read(source.stream, records_);
    }
  }

  void add_losses() {
    std::vector<Totals> sums(recording_.events.size());
    std::uint64_t lost_changes = 0;
    bool has_lost = false;
    bool may_have_lost_more = false;
    for (const Source& source : sources_) {
      Totals totals;
      if (kernel_.read(source.descriptor, &totals, sizeof totals) <= 0) totals = {};
      // A loss is announced only ahead of the next record, which may never come.
      const std::uint64_t lost = std::max(source.stream.lost, totals.lost);
      may_have_lost_more = may_have_lost_more || (!counts_lost_ && source.ring.was_full());
      has_lost = has_lost || lost > 0;
      if (!source.stream.event) {
        lost_changes += lost;
        continue;
      }
      Totals& sum = sums[*source.stream.event];
      sum = {0, std::max(sum.enabled, totals.enabled), sum.running + totals.running, sum.lost + lost};
    }
    for (std::size_t event = 0; event < sums.size(); ++event) {
      const Totals& sum = sums[event];
      SampleLosses& losses = recording_.events[event].losses;
      losses.lost += sum.lost;
      const double share =
          static_cast<double>(sum.running) / static_cast<double>(std::max<std::uint64_t>(sum.enabled, 1));
      losses.coverage = share < full_coverage ? share : 1;
    }
    std::vector<std::string>& notes = recording_.notes;
    if (lost_changes > 0) {
      notes.push_back(formatted(
          "A full buffer lost {} records of processes and libraries, so samples may be unknown or misplaced.",
          lost_changes));
    }
    if (may_have_lost_more)
      notes.emplace_back("A buffer was full at the end, and this kernel does not say how much it lost then.");
    if (has_lost || may_have_lost_more)
      notes.push_back(shortage_.empty() ? "To lose nothing, sample less often or raise --buffer."
                                        : shortage_);
  }

  Kernel& kernel_;
  const Machine& machine_;
  Recording recording_;
  RecordReader reader_;
  std::deque<Source> helpers_;  // leaders that are not sampled themselves
  std::deque<Source> sources_;
  std::vector<pollfd> watched_;
  std::vector<std::byte> records_;
  std::string shortage_;
  bool counts_lost_ = true;
};

}  // namespace
}  // namespace countwise::perf

namespace countwise {

std::unique_ptr<Sampler> host_sampler(Backend& /*backend*/, const Machine& machine, const SamplingJob& job) {
  if (!job.cpus.empty()) perf::bind_command(job.command, job.cpus);
  return std::make_unique<perf::PerfSampler>(perf::linux_kernel(), machine, job);
}

std::uint64_t highest_sample_frequency() {
  constexpr std::uint64_t linux_default = 100'000;
  return parse_unsigned(read_system_file("/proc/sys/kernel/perf_event_max_sample_rate").value_or(""))
      .value_or(linux_default);
}

}  // namespace countwise
