#include "backend/perf/data_sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ctime>

#include "backend/perf/data_decoding.hpp"
#include "backend/perf/diagnosis.hpp"
#include "backend/perf/records.hpp"
#include "backend/perf/ring_plan.hpp"
#include "machine/topology.hpp"

namespace countwise::perf {
namespace {

// PERF_FORMAT_LOST, which Linux has from 6.0 on.
constexpr std::uint64_t read_lost = 1 << 4;
// A thread can fault a million times a second, and every fault counts.
constexpr std::size_t most_buffer_bytes = std::size_t{4} << 20, least_useful_bytes = std::size_t{256} << 10;
constexpr std::size_t bytes_for_a_node = std::size_t{256} << 20;
constexpr std::size_t trace_watermark = 8192;
// SPE hands its records over only at the watermark, or when the thread leaves the CPU.
constexpr std::uint64_t trace_delay = 500'000'000;
constexpr std::uint64_t trace_truncated = 1, trace_partial = 4, trace_collision = 8;

// A function that calls no other, such as memset, keeps its return address there.
void ask_for_caller(perf_event_attr& attributes) {
#if defined(__x86_64__)
  attributes.sample_type |= PERF_SAMPLE_STACK_USER;
  attributes.sample_stack_user = sizeof(std::uint64_t);
#elif defined(__aarch64__) || defined(__powerpc64__)
  attributes.sample_type |= PERF_SAMPLE_REGS_USER;
#if defined(__aarch64__)
  attributes.sample_regs_user = std::uint64_t{1} << 30;
#else
  attributes.sample_regs_user = std::uint64_t{1} << 36;
#endif
#endif
}

bool is_neoverse(const Machine& machine) {
  return std::ranges::any_of(machine.core_pmus, [](const Pmu& pmu) {
    return pmu.model.starts_with("neoverse") || pmu.model == "grace";
  });
}

}  // namespace

DataSampler::DataSampler(Kernel& kernel, MemorySystem& system, const Machine& machine, const DataJob& job)
    : kernel_(kernel), system_(system), machine_(machine), job_(job), outcomes_(job.events.size()) {
  for (const Cpu& cpu : cpus_of(machine)) cpus_.push_back(cpu.number);
  // The buffers are locked memory, which a node's ranks must share.
  budget_ = std::min<std::uint64_t>(lock_allowance(kernel, cpus_.size()).share(job.sharers),
                                    bytes_for_a_node / job.sharers);
  const std::size_t for_a_cpu =
      std::max(2 * least_useful_bytes, 2 * kernel.page_bytes() * (job.events.size() + 1));
  leaves_out_cpus_ =
      !job.bound_cpus.empty() && job.bound_cpus.size() < cpus_.size() && cpus_.size() * for_a_cpu > budget_;
  if (leaves_out_cpus_) cpus_ = job.bound_cpus;
  for (std::size_t event = 0; event < job.events.size(); ++event) open_event(event);
  for (const int cpu : cpus_) open_tracker(cpu);
  map_buffers();
}

DataSampler::~DataSampler() {
  unmap_buffers();
}

Opening DataSampler::opening_of(const Encoding& encoding, int cpu) const {
  Opening opening = opening_for(
      encoding, {.thread = job_.thread, .cpu = cpu, .inherit = true, .modes = job_.modes}, machine_);
  perf_event_attr& attributes = opening.attributes;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | read_lost;
  attributes.disabled = 1;
  attributes.enable_on_exec = job_.starts_on_exec;
  attributes.sample_type = basic_sample_type;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.precise_ip = encoding.precise_ip;
  return opening;
}

Opening DataSampler::sampling_of(const DataEvent& event, const Encoding& encoding, int cpu) const {
  Encoding in_modes = encoding;
  if (in_modes.modes == 0) in_modes.modes = job_.modes;
  Opening opening = opening_of(in_modes, cpu);
  perf_event_attr& attributes = opening.attributes;
  attributes.freq = event.rate.period == 0;
  attributes.sample_period = std::max(event.rate.period, event.rate.frequency);
  if (event.rate.period == 0) attributes.sample_type |= PERF_SAMPLE_PERIOD;
  if (event.source == DataSource::registers) {
    attributes.sample_type |= PERF_SAMPLE_REGS_USER;
    attributes.sample_regs_user = register_mask();
  } else if (event.source == DataSource::page_faults) {
    attributes.sample_type |= PERF_SAMPLE_ADDR | sample_page_size;
    ask_for_caller(attributes);
  } else if (event.source == DataSource::spe) {
    attributes.aux_watermark = trace_watermark;
  } else {
    attributes.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | sample_weights;
  }
  return opening;
}

// Returns 0 or an errno. It does without what an older Linux refuses, the newest first.
int DataSampler::try_open(Buffer& buffer, Opening& opening) {
  const auto refusal = [&] {
    return buffer.descriptor.emplace(kernel_, opening, buffer.leader ? buffer.leader->number() : -1).error();
  };
  perf_event_attr& attributes = opening.attributes;
  if (const int failure = refusal(); failure != EINVAL) return failure;
  attributes.read_format &= ~read_lost;
  if (const int failure = refusal(); failure != EINVAL) return failure;
  if ((attributes.sample_type & sample_weights) != 0) attributes.sample_type |= PERF_SAMPLE_WEIGHT;
  attributes.sample_type &= ~(sample_weights | sample_page_size);
  return refusal();
}

void DataSampler::open_part(std::size_t event, const DataEventPart& part, int cpu) {
  const DataEvent& wanted = job_.events[event];
  Buffer& buffer = buffers_.emplace_back(kernel_);
  buffer.event = event;
  if (part.leader) {
    Opening opening = opening_of(*part.leader, cpu);
    opening.attributes.read_format &= ~read_lost;
    if (const int failure = buffer.leader.emplace(kernel_, opening, -1).error())
      throw diagnose(failure, wanted.name, opening, kernel_, machine_);
  }
  for (const Encoding& encoding : part.attempts) {
    Opening opening = sampling_of(wanted, encoding, cpu);
    const int failure = try_open(buffer, opening);
    if (failure != 0 && &encoding == &part.attempts.back())
      throw diagnose(failure, wanted.name, opening, kernel_, machine_);
    if (failure != 0) continue;
    buffer.stream = {
        .usual = {.period = wanted.rate.period,
                  .cpu = cpu,
                  .event = static_cast<std::uint8_t>(event),
                  .access = wanted.access},
        .source = wanted.source,
        .sample_type = opening.attributes.sample_type,
        .register_mask = opening.attributes.sample_regs_user,
        .drops_kernel_mode = wanted.source == DataSource::ibs && (job_.modes & kernel_mode) == 0};
    return;
  }
}

void DataSampler::open_event(std::size_t event) {
  const DataEvent& wanted = job_.events[event];
  try {
    for (const DataEventPart& part : wanted.parts) {
      const std::optional<Pmu> pmu = find_pmu(machine_, part.attempts.front().pmu);
      const bool is_everywhere = !pmu || pmu->cpus.empty() || wanted.source == DataSource::ibs;
      for (const int cpu : cpus_) {
        if (is_everywhere || std::ranges::count(pmu->cpus, cpu) > 0) open_part(event, part, cpu);
      }
    }
    has_trace_ = has_trace_ || wanted.source == DataSource::spe;
  } catch (const Error& error) {
    if (!wanted.is_optional) throw;
    while (!buffers_.empty() && buffers_.back().event == event) buffers_.pop_back();
    // The other remedies speak of events that give no addresses.
    outcomes_[event].refusal =
        error.problem() + (error.cause() == Cause::unsupported ? "" : ' ' + error.remedy());
  }
}

// With a buffer of its own, so that a flood of samples cannot cost a mapping.
void DataSampler::open_tracker(int cpu) {
  Opening opening = opening_of(
      {.pmu = "software", .type = software_type, .config = PERF_COUNT_SW_DUMMY, .modes = user_mode}, cpu);
  perf_event_attr& attributes = opening.attributes;
  attributes.mmap = attributes.mmap2 = attributes.mmap_data = attributes.comm = attributes.comm_exec =
      attributes.task = 1;
  attributes.context_switch = has_trace_;
  Opening with_build_ids = opening;
  set_build_id(with_build_ids.attributes);
  Buffer& buffer = buffers_.emplace_back(kernel_);
  buffer.stream.usual.cpu = cpu;
  if (try_open(buffer, with_build_ids) == 0) return;
  if (const int failure = try_open(buffer, opening))
    throw diagnose(failure, "events", opening, kernel_, machine_);
}

void DataSampler::unmap_buffers() {
  for (Buffer& buffer : buffers_) {
    if (!buffer.trace.empty()) system_.unmap_trace(std::exchange(buffer.trace, {}));
    buffer.ring.unmap();
  }
}

// `bytes` is for page faults. The others come at a steady rate, and need less.
bool DataSampler::try_buffers(std::size_t bytes) {
  unmap_buffers();
  const std::size_t page = kernel_.page_bytes();
  for (Buffer& buffer : buffers_) {
    const DataSource source = buffer.stream.source;
    const std::size_t share = source == DataSource::page_faults                              ? 1
                              : source == DataSource::spe || source == DataSource::registers ? 32
                                                                                             : 4;
    const std::size_t own = std::max(bytes / share, page);
    if (buffer.ring.map(buffer.descriptor->number(), own) != 0) return false;
    if (source != DataSource::spe) continue;
    perf_event_mmap_page& head = buffer.ring.head();
    head.aux_offset = page + own;
    head.aux_size = std::max({bytes / 2, 2 * page, 4 * trace_watermark});
    buffer.trace = system_.map_trace(buffer.descriptor->number(), head.aux_offset, head.aux_size);
    if (buffer.trace.empty()) return false;
  }
  return true;
}

void DataSampler::map_buffers() {
  // A CPU's other buffers together take no more than that of its faults.
  const std::size_t sensible = std::min<std::uint64_t>(budget_ / cpus_.size() / 2, most_buffer_bytes);
  is_short_of_memory_ = job_.buffer_bytes == 0 && sensible < most_buffer_bytes;
  const std::size_t page = kernel_.page_bytes();
  std::size_t bytes =
      std::max(job_.buffer_bytes != 0 ? std::bit_ceil(job_.buffer_bytes) : std::bit_floor(sensible), page);
  for (; !try_buffers(bytes); bytes /= 2) {
    is_short_of_memory_ = true;
    if (bytes <= page) {
      throw Error(Cause::system, "Linux gives no buffer for the samples.",
                  "Raise \"ulimit -l\" or kernel.perf_event_mlock_kb, or bind each process to fewer CPUs.");
    }
  }
  for (const Buffer& buffer : buffers_)
    watched_.push_back({.fd = buffer.descriptor->number(), .events = POLLIN, .revents = 0});
}

void DataSampler::control(unsigned long request) {
  for (const Buffer& buffer : buffers_) {
    kernel_.ioctl(buffer.descriptor->number(), request, 0);
    if (buffer.leader) kernel_.ioctl(buffer.leader->number(), request, 0);
  }
}

void DataSampler::read_trace(Buffer& buffer, TraceRecords& trace, DataRecords& records) {
  const SpeDecoder decoder(is_neoverse(machine_));
  // Afresh each time, since the two clocks drift apart.
  const MemorySystem::Timer timer = system_.timer();
  const std::uint64_t now = kernel_.nanoseconds();
  const double tick = 1e9 / static_cast<double>(std::max<std::uint64_t>(timer.ticks_a_second, 1));
  for (const auto& [offset, length, flags] : std::exchange(trace.chunks, {})) {
    bytes_.resize(std::min<std::uint64_t>(length, buffer.trace.size()));
    for (std::size_t at = 0; at < bytes_.size(); ++at)
      bytes_[at] = buffer.trace[(offset + at) % buffer.trace.size()];
    __atomic_store_n(&buffer.ring.head().aux_tail, offset + length, __ATOMIC_RELEASE);
    buffer.trace_flaws |= flags;
    // A full buffer stops the event.
    if ((flags & trace_truncated) != 0) kernel_.ioctl(buffer.descriptor->number(), PERF_EVENT_IOC_ENABLE, 0);
    for (DataSample sample : decoder.decode(bytes_)) {
      const auto age = static_cast<double>(timer.ticks - std::min(sample.time, timer.ticks)) * tick;
      sample.time = now - std::min(now, static_cast<std::uint64_t>(std::llround(age)));
      const auto next = trace.switches.upper_bound(sample.time);
      if (trace.switches.empty() || sample.time < promised_) {
        ++buffer.stream.lost;
        continue;
      }
      const TraceRecords::Running& running =
          (next == trace.switches.begin() ? next : std::prev(next))->second;
      sample.process = running.process;
      sample.thread = running.thread;
      sample.cpu = buffer.stream.usual.cpu;
      sample.event = buffer.stream.usual.event;
      sample.period = buffer.stream.usual.period;
      records.samples.push_back(sample);
    }
  }
  if (const auto next = trace.switches.upper_bound(promised_); next != trace.switches.begin())
    trace.switches.erase(trace.switches.begin(), std::prev(next));
}

// The trackers are last, so they have told of every thread that the samples are from.
void DataSampler::read_buffers(DataRecords& records) {
  TraceRecords unused;
  for (Buffer& buffer : buffers_) {
    buffer.ring.drain(bytes_);
    read_data_records(bytes_, buffer.stream, records, has_trace_ ? traces_[buffer.stream.usual.cpu] : unused);
  }
  for (Buffer& buffer : buffers_) {
    if (!buffer.trace.empty()) read_trace(buffer, traces_[buffer.stream.usual.cpu], records);
  }
}

// Whatever happened before the last round began was in its buffer when this one did.
std::uint64_t DataSampler::collect(std::chrono::milliseconds longest, DataRecords& records) {
  kernel_.poll(watched_, static_cast<int>(longest.count()));
  std::erase_if(watched_, [](const pollfd& each) { return (each.revents & POLLHUP) != 0; });
  const std::uint64_t complete = std::exchange(last_round_, kernel_.nanoseconds());
  read_buffers(records);
  return promised_ = complete - std::min(complete, has_trace_ ? trace_delay : 0);
}

std::vector<DataOutcome> DataSampler::finish(DataRecords& records) {
  // Children that outlive the command would go on writing.
  control(PERF_EVENT_IOC_DISABLE);
  read_buffers(records);
  struct Times {
    std::uint64_t count, enabled, running, lost;
  };
  std::vector<Times> sums(outcomes_.size());
  for (const Buffer& buffer : buffers_) {
    Times times{};
    const bool counts_lost = kernel_.read(buffer.descriptor->number(), &times, sizeof times) == sizeof times;
    const std::uint64_t lost = std::max(times.lost, buffer.stream.lost);
    if (buffer.event == tracker) {
      lost_changes_ += lost;
      continue;
    }
    SampleLosses& losses = outcomes_[buffer.event].losses;
    const auto add_flaw = [&](bool applies, const char* flaw) {
      if (applies && std::ranges::count(losses.flaws, flaw) == 0) losses.flaws.emplace_back(flaw);
    };
    constexpr std::size_t largest_sample = 96;
    add_flaw(!counts_lost && buffer.ring.was_full(largest_sample), "a buffer was full at the end");
    add_flaw(buffer.stream.lost_by_hardware > 0, "the CPU dropped some samples");
    add_flaw((buffer.trace_flaws & (trace_truncated | trace_partial)) != 0,
             "a full buffer stopped it for a time");
    add_flaw((buffer.trace_flaws & trace_collision) != 0,
             "the CPU skipped samples while it followed another");
    losses.lost += lost;
    losses.throttles += buffer.stream.throttles;
    // Each CPU says how long the threads ran on all of them.
    sums[buffer.event].enabled = std::max(sums[buffer.event].enabled, times.enabled);
    sums[buffer.event].running += times.running;
  }
  for (std::size_t event = 0; event < sums.size(); ++event) {
    constexpr double nearly_all = 0.995;
    const bool takes_counter = job_.events[event].parts.front().attempts.front().type != software_type;
    const double share = static_cast<double>(sums[event].running) /
                         static_cast<double>(std::max<std::uint64_t>(sums[event].enabled, 1));
    if (share >= nearly_all || !(takes_counter || leaves_out_cpus_)) continue;
    outcomes_[event].losses.coverage = share;
    if (!takes_counter)
      outcomes_[event].losses.flaws.emplace_back(
          "only the CPUs to which the program was bound at its start were sampled");
  }
  return outcomes_;
}

}  // namespace countwise::perf
