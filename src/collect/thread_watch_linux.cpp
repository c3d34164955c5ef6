#include <sched.h>

#include <algorithm>
#include <bit>

#include "collect/thread_watch.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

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
}

void ThreadWatch::look_at(int process, double seconds) {
  for (const std::string& name : list_folder(formatted("/proc/{}/task", process))) {
    const auto text_in = [&](const char* file) {
      return read_system_file(formatted("/proc/{}/task/{}/{}", process, name, file)).value_or("");
    };
    if (text_in("stat").find(") D ") != std::string::npos) device_seconds_ += seconds;
    const std::string schedule = text_in("schedstat");
    if (const std::vector<std::string_view> times = split(schedule, ' '); times.size() >= 2) {
      const auto id = static_cast<int>(parse_unsigned(name).value_or(0));
      Thread& thread = threads_[id];
      thread.alive += seconds;
      thread.running = static_cast<double>(parse_unsigned(times[0]).value_or(0)) / 1e9;
      thread.queued = static_cast<double>(parse_unsigned(times[1]).value_or(0)) / 1e9;
      if (std::vector<unsigned long> cpus = cpu_mask_of(id); !cpus.empty()) thread.cpus = std::move(cpus);
    }
    const std::string children = text_in("children");
    for (const std::string_view child : split(children, ' ')) {
      if (const std::optional<std::uint64_t> id = parse_unsigned(child))
        look_at(static_cast<int>(*id), seconds);
    }
  }
}

// Less often as the run goes on, so that its cost hardly grows with the run's length.
Run::Time ThreadWatch::work_until(Run::Time due) {
  using namespace std::chrono_literals;
  const auto next_look = [this] {
    return last_look_ + std::max<Run::Time::duration>((last_look_ - began_) / 32, 20ms);
  };
  const Run::Time now = Run::Time::clock::now();
  if (!has_command_) return due;
  if (now >= next_look())
    look_at(command_, std::chrono::duration<double>(now - std::exchange(last_look_, now)).count());
  return next_look();
}

// A script's short commands come and go, and a library's helper hardly runs, so neither is counted.
void ThreadWatch::count_busy_threads(Process& process) const {
  constexpr double least_seconds = 0.02, least_share = 0.1;
  const double watched = std::chrono::duration<double>(last_look_ - began_).count();
  const auto lasts = [&](const Thread& thread) { return thread.alive > watched / 2; };
  double most_running = 0, all_running = 0;
  for (const auto& [id, thread] : threads_) {
    if (!lasts(thread)) continue;
    most_running = std::max(most_running, thread.running);
    all_running += thread.running;
  }
  const double cpu_seconds = process.user_seconds.value_or(0) + process.system_seconds.value_or(0);
  if (most_running < least_seconds || all_running < cpu_seconds / 2) return;
  std::vector<unsigned long> cpus;
  for (const auto& [id, thread] : threads_) {
    if (!lasts(thread) || thread.running < least_share * most_running) continue;
    ++process.busy_threads;
    cpus.resize(std::max(cpus.size(), thread.cpus.size()));
    std::transform(thread.cpus.begin(), thread.cpus.end(), cpus.begin(), cpus.begin(), std::bit_or());
  }
  for (const unsigned long word : cpus) process.busy_threads_cpus += std::popcount(word);
}

void ThreadWatch::finish() {
  Process& process = dataset_.processes.back();
  // Without that, the command only set the duration.
  if (threads_.empty() || !process.user_seconds) return;
  process.queued_seconds = 0;
  for (const auto& [id, thread] : threads_) *process.queued_seconds += thread.queued;
  process.device_seconds = device_seconds_;
  count_busy_threads(process);
}

}  // namespace countwise
