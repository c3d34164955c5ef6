#include <sys/mman.h>

#include <algorithm>

#include "backend/data_events.hpp"
#include "backend/perf/data_sampler.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "machine/topology.hpp"
#include "probe/arena.hpp"
#include "probe/memory_sampling.hpp"

namespace countwise {
namespace {

constexpr const char* report_sampling =
    "Do not trust \"record --data\" here but with -e page-faults. Send the file from \"countwise doctor "
    "--json -o FILE\" to the maintainers.";

// Fresh from the system, so that nothing has touched it.
std::shared_ptr<char> fresh_pages(std::size_t bytes) {
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw Error(Cause::system, "There is no memory for the pattern.");
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return {static_cast<char*>(memory), [bytes](char* start) { munmap(start, bytes); }};
}

CheckResult check_first_touch(const Machine& machine) {
  constexpr std::size_t pages = 16, offset = 40;
  perf::Kernel& kernel = perf::linux_kernel();
  const DataJob job{.events = {first_touch_event()}, .thread = kernel.thread_id(), .starts_on_exec = false};
  perf::DataSampler sampler(kernel, perf::linux_memory_system(), machine, job);
  const std::size_t page = kernel.page_bytes();
  const std::shared_ptr<char> memory = fresh_pages(pages * page);
  volatile char* const start = memory.get();
  sampler.start();
  for (std::size_t index = 0; index < pages; ++index) start[index * page + offset] = 1;
  DataRecords records;
  sampler.finish(records);
  const auto right =
      static_cast<std::size_t>(std::ranges::count_if(records.samples, [&](const DataSample& sample) {
        const std::uint64_t at = sample.address - reinterpret_cast<std::uintptr_t>(start);
        return at < pages * page && at % page == offset;
      }));
  return {"memory-sampling",
          "first touch",
          right == pages ? Verdict::ok : Verdict::failed,
          formatted("Writing to {} new pages gave {} faults at those addresses.", pages, right),
          "One for each page.",
          right == pages ? "" : "Do not trust \"record --data\" here."};
}

std::size_t bytes_beyond_caches(const Machine& machine) {
  constexpr std::uint64_t least = 64 << 20, most = 1 << 30;
  const std::vector<Cache> caches = caches_of(machine, cpus_of(machine).front().number);
  const std::uint64_t wanted = std::clamp(caches.empty() ? most / 2 : 16 * caches.back().bytes, least, most);
  return std::max(least, std::min(wanted, memory_bytes_of(machine) / 8));
}

std::vector<CheckResult> check_loads_and_stores(const Machine& machine) {
  perf::Kernel& kernel = perf::linux_kernel();
  DataJob job{.events = memory_events_of(machine, {}), .thread = kernel.thread_id(), .starts_on_exec = false};
  if (job.events.empty()) {
    return {{"memory-sampling", "loads and stores", Verdict::skipped,
             "Linux offers no sampling of loads and stores on this machine.", "", ""}};
  }
  // A chase retires few operations in a second.
  for (DataEvent& event : job.events) event.rate.period /= 16;
  perf::DataSampler sampler(kernel, perf::linux_memory_system(), machine, job);
  volatile std::uint64_t stored = 0;
  Arena arena(bytes_beyond_caches(machine));
  const KnownPattern pattern{.loads_start = reinterpret_cast<std::uintptr_t>(arena.cursor.begin),
                             .loads_bytes = arena.bytes(),
                             .stride = 512,
                             .stored_word = reinterpret_cast<std::uintptr_t>(&stored)};
  arena.link(pattern.stride, pattern.stride);
  auto* link = reinterpret_cast<void* const volatile*>(arena.cursor.at);
  constexpr int most_rounds = 100;
  constexpr std::uint64_t run_nanoseconds = 500'000'000, loads_between_reads = 100'000;
  DataRecords records;
  sampler.start();
  const std::uint64_t end = kernel.thread_nanoseconds() + run_nanoseconds;
  for (int round = 0; round < most_rounds && kernel.thread_nanoseconds() < end; ++round) {
    sampler.collect(std::chrono::milliseconds(1), records);
    for (std::uint64_t step = 0; step < loads_between_reads; ++step) {
      link = static_cast<void* const*>(*link);
      stored = step;
    }
  }
  const std::vector<DataOutcome> outcomes = sampler.finish(records);
  std::vector<CheckResult> results;
  for (std::size_t event = 0; event < outcomes.size(); ++event) {
    std::vector<DataSample> own;
    std::ranges::copy_if(records.samples, std::back_inserter(own),
                         [&](const DataSample& sample) { return sample.event == event; });
    results.push_back(outcomes[event].refusal.empty()
                          ? judge_memory_samples(job.events[event], own, pattern)
                          : CheckResult{"memory-sampling", job.events[event].name, Verdict::warning,
                                        outcomes[event].refusal, "The event opens.",
                                        "Until it does, \"record --data\" shows only first touches."});
  }
  return results;
}

}  // namespace

CheckResult judge_memory_samples(const DataEvent& event, const std::vector<DataSample>& samples,
                                 const KnownPattern& pattern) {
  constexpr double fewest = 10, least_memory_latency = 60;
  double loads = 0, astray = 0, from_memory = 0, with_level = 0, timed = 0, latency = 0, stores = 0;
  for (const DataSample& sample : samples) {
    stores += sample.access == Access::store && sample.address == pattern.stored_word ? 1 : 0;
    const std::uint64_t at = sample.address - pattern.loads_start;
    if (at >= pattern.loads_bytes) continue;
    ++(sample.access == Access::load && at % pattern.stride == 0 ? loads : astray);
    with_level += sample.level != Level::unknown && sample.level != Level::beyond_l1 ? 1 : 0;
    from_memory +=
        sample.level == Level::memory || sample.level == Level::remote_memory || sample.level == Level::remote
            ? 1
            : 0;
    timed += sample.latency > 0 ? 1 : 0;
    latency += sample.latency;
  }
  CheckResult result{
      "memory-sampling", event.name, Verdict::ok, formatted("Of {} samples,", samples.size()), "", ""};
  bool is_wrong = astray > loads / 100;
  if (event.access != Access::load) {
    result.seen += formatted(" {} had the address that was stored to.", stores);
    is_wrong = is_wrong || stores < fewest;
  }
  if (event.access != Access::store) {
    result.seen += formatted(
        " {} had an address that was loaded, and {} a wrong one. Memory served {}, and the mean latency was "
        "{}.",
        loads, astray, from_memory, timed > 0 ? formatted("{:.0f} cycles", latency / timed) : "not given");
    // Power10's cores lend each other their caches, so a good part may never reach memory.
    is_wrong =
        is_wrong || loads < fewest || from_memory < with_level / 3 || latency < least_memory_latency * timed;
    if (with_level < loads / 2 || timed == 0) result.verdict = Verdict::partial;
  }
  result.expected =
      formatted("At least {} at the pattern's addresses, with loads that memory serves in over {} cycles.",
                fewest, least_memory_latency);
  if (!is_wrong) return result;
  result.verdict = Verdict::failed;
  result.remedy = report_sampling;
  return result;
}

std::vector<CheckResult> check_memory_sampling(const Machine& machine) {
  std::vector<CheckResult> results;
  try {
    results.push_back(check_first_touch(machine));
    std::ranges::move(check_loads_and_stores(machine), std::back_inserter(results));
  } catch (const Error& error) {
    results.push_back({"memory-sampling", "", Verdict::skipped, error.problem(), "", error.remedy()});
  }
  return results;
}

}  // namespace countwise
