#pragma once

#include <bitset>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backend/wperf/by_core.hpp"
#include "backend/wperf/protocol.hpp"
#include "backend/wperf/system.hpp"

namespace countwise::wperf {

struct DriverOptions {
  bool force_lock = false;
  bool any_version = false;

  // COUNTWISE_WPERF_FORCE_LOCK and COUNTWISE_WPERF_ANY_VERSION.
  static DriverOptions from_environment();
};

// Whether this release's requests are those in protocol.hpp.
bool is_known_release(std::string_view version);

// A process's dealings with the driver. The lock shuts every other program out, so it is held only while
// some core is claimed. Safe to share between threads.
class Driver {
 public:
  Driver(System& system, DriverOptions options) : system_(system), options_(options) {}

  System& system() const noexcept { return system_; }

  // When it last looked, which for a "no" is a moment ago at most. Throws if the lock cannot be had.
  bool has_free_counters(std::size_t wanted);
  // What the user should know of the driver, once it has been asked.
  std::vector<std::string> notes();

 private:
  friend class Claim;

  void lock();
  void acquire();
  void check_version();
  void query_hardware();
  void release() noexcept;

  System& system_;
  const DriverOptions options_;
  std::mutex mutex_;
  std::bitset<max_cores> claimed_;
  std::optional<Hardware> hardware_;
  std::uint64_t queried_at_ = 0;
  std::string unverified_version_;
};

// The sole use of one core's PMU, and a share in the lock. The driver checks almost nothing, so every request
// that names a core is made here. Each returns a Win32 error code or 0, and neither allocates nor locks.
class Claim {
 public:
  // Takes the target's CPU, or else a free one that the calling thread may use. A target that is the calling
  // thread is bound there until the claim ends.
  Claim(Driver& driver, const Target& target);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  int cpu() const noexcept { return cpu_; }
  const Hardware& hardware() const noexcept { return hardware_; }

  unsigned assign(std::span<const std::uint16_t> events, Filter filter) noexcept;
  unsigned reset() noexcept { return command(Function::reset); }
  unsigned start() noexcept { return command(Function::start); }
  unsigned stop() noexcept;
  // `events` is what was assigned, which the reply must echo.
  unsigned read(std::span<const std::uint16_t> events, Totals& totals) noexcept;

  unsigned set_sample_sources(std::span<const SampleSource> sources) noexcept;
  unsigned start_sampling() noexcept { return command(Function::start_sampling); }
  unsigned stop_sampling(SampleStatistics& statistics) noexcept;
  unsigned get_samples(Samples& samples) noexcept;

 private:
  void take_one_of(const std::vector<int>& cpus);
  void give_back() noexcept;
  ControlRequest request() const noexcept;
  unsigned command(Function function) noexcept;

  Driver& driver_;
  Hardware hardware_;
  int cpu_ = 0;
  int core_ = 0;
  std::optional<CoreBinding> binding_;
};

// Throws unless `error`, from one of a Claim's requests, is 0.
void require_success(unsigned error);

}  // namespace countwise::wperf
