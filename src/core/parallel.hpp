#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#ifndef _WIN32
#include <sched.h>
#endif

namespace countwise {

// The CPUs that this process may use.
inline std::size_t usable_cpus() {
#ifndef _WIN32
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return static_cast<std::size_t>(CPU_COUNT(&allowed));
#endif
  return std::thread::hardware_concurrency();
}

// Calls `make` for each index on several threads, and `take` for each in order on this one. Few results wait
// at a time. An exception from either ends the work, and is thrown here.
template <typename Result>
void in_parallel(std::size_t count, const std::function<Result(std::size_t)>& make,
                 const std::function<void(std::size_t, Result)>& take) {
  // With more, `take` is what they all wait for.
  constexpr std::size_t most_threads = 8;
  const std::size_t threads = std::min({usable_cpus(), most_threads, count});
  std::mutex mutex;
  std::condition_variable_any changed;
  std::map<std::size_t, std::future<Result>> made;
  std::size_t begun = 0, taken = 0;
  const auto may_begin = [&] { return begun < std::min(count, taken + 4 * threads + 1); };
  const auto make_next = [&](std::unique_lock<std::mutex>& lock) {
    const std::size_t index = begun++;
    lock.unlock();
    std::packaged_task<Result(std::size_t)> task(std::cref(make));
    task(index);
    lock.lock();
    made[index] = task.get_future();
    changed.notify_all();
  };
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < threads) {
      helpers.emplace_back([&](const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        while (changed.wait(lock, stop, may_begin) && !stop.stop_requested()) make_next(lock);
      });
    }
  } catch (const std::system_error&) {
    // Under a limit on threads or memory, fewer will do.
  }
  for (std::size_t index = 0; index < count; ++index) {
    std::unique_lock lock(mutex);
    while (!made.contains(index)) may_begin() ? make_next(lock) : changed.wait(lock);
    std::future<Result> result = std::move(made.extract(index).mapped());
    ++taken;
    changed.notify_all();
    lock.unlock();
    take(index, result.get());
  }
}

}  // namespace countwise
