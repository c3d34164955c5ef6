#include <sched.h>

#include <algorithm>
#include <bit>
#include <ctime>

#include "collect/thread_watch.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

constexpr std::chrono::milliseconds shortest_pause(20);

std::chrono::nanoseconds own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Empty if the thread has ended.
std::vector<unsigned long> cpu_mask_of(int thread) {
  constexpr std::size_t most_words = 128;
  std::vector<unsigned long> mask(most_words);
  sched_getaffinity(thread, most_words * sizeof mask[0], reinterpret_cast<cpu_set_t*>(mask.data()));
  while (!mask.empty() && mask.back() == 0) mask.pop_back();
  return {mask.begin(), mask.end()};
}

}  // namespace

void ThreadWatch::open(Run& run) {
  command_ = run.thread();
  began_ = last_look_ = Run::Time::clock::now();
  next_look_ = began_ + shortest_pause;
}

int ThreadWatch::look_at(int process, double seconds) {
  int busy = 0;
  for (const std::string& name : list_folder(formatted("/proc/{}/task", process))) {
    const auto text_in = [&](const char* file) {
      return read_system_file(formatted("/proc/{}/task/{}/{}", process, name, file)).value_or("");
    };
    const std::string state = text_in("stat"), schedule = text_in("schedstat"),
                      children = text_in("children");
    if (state.find(") D ") != std::string::npos) device_seconds_ += seconds;
    if (const std::vector<std::string_view> times = split(schedule, ' '); times.size() >= 2) {
      const auto id = static_cast<int>(parse_unsigned(name).value_or(0));
      const auto [entry, is_new] = threads_.try_emplace(id);
      Thread& thread = entry->second;
      const double before = thread.running + thread.queued, ran_before = thread.running;
      thread.running = static_cast<double>(parse_unsigned(times[0]).value_or(0)) / 1e9;
      thread.queued = static_cast<double>(parse_unsigned(times[1]).value_or(0)) / 1e9;
      // A library's helper wakes too, but only for a moment.
      const bool has_worked = thread.running - ran_before > 0.001 &&
                              (is_new || thread.running + thread.queued - before > 0.3 * seconds);
      if (has_worked && state.find(") R ") != std::string::npos) {
        ++busy;
        thread.was_busy = true;
      }
      if (auto cpus = thread.was_busy ? cpu_mask_of(id) : thread.cpus; !cpus.empty())
        thread.cpus = std::move(cpus);
    }
    for (const std::string_view child : split(children, ' ')) {
      if (const std::optional<std::uint64_t> id = parse_unsigned(child))
        busy += look_at(static_cast<int>(*id), seconds);
    }
  }
  return busy;
}

// Less often as the run goes on, and with many threads, so that it takes no more than a hundredth of a CPU.
Run::Time ThreadWatch::work_until(Run::Time due) {
  const Run::Time now = Run::Time::clock::now();
  if (!has_command_) return due;
  if (now < next_look_) return next_look_;
  const std::chrono::nanoseconds cpu_before = own_cpu_time();
  busy_at_looks_.push_back(
      look_at(command_, std::chrono::duration<double>(now - std::exchange(last_look_, now)).count()));
  return next_look_ = now + std::max<Run::Time::duration>(
                                {(now - began_) / 32, shortest_pause, 100 * (own_cpu_time() - cpu_before)});
}

// The most that were busy at once, at two looks or more, since one may be chance.
void ThreadWatch::count_busy_threads(Process& process) const {
  constexpr double least_share = 0.1;
  std::vector<int> busy = busy_at_looks_;
  std::ranges::sort(busy, std::greater());
  if (busy.size() < 2 || busy[1] == 0) return;
  process.busy_threads = busy[1];
  double most_running = 0;
  for (const auto& [id, thread] : threads_) most_running = std::max(most_running, thread.running);
  std::vector<unsigned long> cpus;
  for (const auto& [id, thread] : threads_) {
    if (thread.running < least_share * most_running) continue;
    cpus.resize(std::max(cpus.size(), thread.cpus.size()));
    std::transform(thread.cpus.begin(), thread.cpus.end(), cpus.begin(), cpus.begin(), std::bit_or());
  }
  for (const unsigned long word : cpus) process.busy_threads_cpus += std::popcount(word);
}

void ThreadWatch::finish() {
  Process& process = dataset_.processes.back();
  // Without that, the command only set the duration.
  if (threads_.empty() || !process.user_seconds) return;
  count_busy_threads(process);
  double running = 0, queued = 0;
  for (const auto& [id, thread] : threads_) {
    running += thread.running;
    queued += thread.queued;
  }
  // What ran between the looks is taken to have waited as much as what was seen.
  const double all_running = process.user_seconds.value_or(0) + process.system_seconds.value_or(0);
  process.queued_seconds = process.busy_threads > 0 ? queued * std::max(all_running / running, 1.0) : queued;
  process.device_seconds = device_seconds_;
}

}  // namespace countwise
