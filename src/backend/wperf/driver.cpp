#include "backend/wperf/driver.hpp"

#include <algorithm>
#include <cstddef>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"

namespace countwise::wperf {
namespace {

// Win32's ERROR_INVALID_DATA, for a reply of the wrong length or content.
constexpr unsigned malformed_reply = 13;
// One plan's trials share a query, so that each does not take and release the lock.
constexpr std::uint64_t hardware_lifetime_ns = 500'000'000;

constexpr const char* version_remedy = "Install WindowsPerf 3.7.2 or 3.8.0.";

template <typename Value>
std::span<const std::byte> bytes_of(const Value& value) {
  return std::as_bytes(std::span(&value, 1));
}

unsigned send(System& system, Function function, std::span<const std::byte> input,
              std::span<std::byte> output = {}) noexcept {
  std::array<std::byte, largest_reply_bytes> reply;
  const Answer answer = system.control(control_code(function), input, reply);
  if (answer.error != 0) return answer.error;
  if (answer.bytes != output.size()) return malformed_reply;
  std::copy_n(reply.begin(), output.size(), output.begin());
  return 0;
}

template <typename Request, typename Reply>
unsigned ask(System& system, Function function, const Request& request, Reply& reply) noexcept {
  return send(system, function, bytes_of(request), std::as_writable_bytes(std::span(&reply, 1)));
}

void require_open(unsigned error) {
  if (error == no_such_device) {
    throw Error(Cause::no_pmu, "The WindowsPerf driver, through which Windows counts, is not installed.",
                "Install it with \"winget install Arm.WindowsPerf\".");
  }
  if (error != 0) {
    throw Error(error == access_denied ? Cause::permission : Cause::system,
                formatted("The WindowsPerf driver cannot be opened: Windows error {}.", error),
                "Check the driver in Device Manager, or run as an administrator.");
  }
}

Error unknown_layout() {
  return {
      Cause::unsupported,
      "The WindowsPerf driver's requests are laid out differently from those of releases 3.7.2 and 3.8.0.",
      version_remedy};
}

// For the requests that come first, and so meet any other layout.
void require_known_layout(unsigned error) {
  constexpr unsigned buffer_too_small = 122;
  if (error == invalid_parameter || error == malformed_reply || error == buffer_too_small)
    throw unknown_layout();
  require_success(error);
}

bool echoes(const Totals& totals, std::span<const std::uint16_t> events) {
  return totals.count == events.size() + 1 && totals.cycles.event == cycle_counter_event &&
         std::equal(events.begin(), events.end(), totals.events.begin(),
                    [](std::uint16_t event, const Total& total) { return total.event == event; });
}

}  // namespace

void require_success(unsigned error) {
  if (error == not_the_owner) {
    throw Error(Cause::counters_taken, "Another program took the WindowsPerf driver's lock by force.",
                "Run one profiler at a time.");
  }
  if (error == malformed_reply) {
    throw Error(Cause::system, "The WindowsPerf driver gave a malformed reply.", version_remedy);
  }
  if (error != 0) {
    throw Error(Cause::system,
                formatted("The WindowsPerf driver refused a request: Windows error {}.", error),
                "Check the driver in Device Manager, and with \"wperf test\".");
  }
}

DriverOptions DriverOptions::from_environment() {
  return {flag_setting("COUNTWISE_WPERF_FORCE_LOCK", false),
          flag_setting("COUNTWISE_WPERF_ANY_VERSION", false)};
}

void Driver::acquire() {
  std::uint32_t outcome = 0;
  require_known_layout(ask(system_, Function::acquire_lock, acquire_verb, outcome));
  if (outcome == lock_is_busy && options_.force_lock) {
    require_success(ask(system_, Function::acquire_lock, force_verb, outcome));
  }
  if (outcome == lock_is_busy) {
    throw Error(Cause::counters_taken,
                "Another program holds the WindowsPerf driver's lock, or died with it.",
                "Wait for it to end, or set COUNTWISE_WPERF_FORCE_LOCK=1 to take the lock from it.");
  }
  if (outcome == no_free_counter) throw no_free_counter_error();
  if (outcome != lock_acquired) {
    throw Error(Cause::system, "The WindowsPerf driver could not reserve the counters.",
                "Stop other profilers. In a virtual machine the driver does not work.");
  }
}

bool is_known_release(std::string_view version) {
  return version == "3.7.2" || version == "3.8.0";
}

// From the driver's file, so that an unknown release is sent nothing.
void Driver::check_version() {
  const std::optional<std::string> version = system_.driver_version();
  if (version && is_known_release(*version)) return;
  if (options_.any_version) {
    unverified_version_ = version.value_or("unknown");
    return;
  }
  require_open(version ? 0 : no_such_device);
  throw Error(
      Cause::unsupported,
      formatted("The WindowsPerf driver is release {}; only the requests of 3.7.2 and 3.8.0 are known.",
                *version),
      "Leave COUNTWISE_WPERF_ROUTE unset to count through wperf.exe, or set COUNTWISE_WPERF_ANY_VERSION=1 to "
      "try it. The driver trusts its "
      "caller, so a changed request could crash Windows.");
}

void Driver::query_hardware() {
  Hardware hardware;
  require_known_layout(ask(system_, Function::query_hardware, std::uint32_t{0}, hardware));
  const auto is_general = [](std::uint8_t number) { return number < cycle_counter_number; };
  if (hardware.free_counters == 0 || hardware.free_counters > hardware.general_counters ||
      hardware.general_counters > cycle_counter_number ||
      !std::all_of(hardware.counter_map.begin(), hardware.counter_map.begin() + hardware.free_counters,
                   is_general)) {
    throw unknown_layout();
  }
  hardware_ = hardware;
  queried_at_ = system_.nanoseconds();
}

// The free counters are settled when the lock is taken, so they are asked for every time.
void Driver::lock() {
  hardware_.reset();
  check_version();
  require_open(system_.open_driver());
  try {
    acquire();
    query_hardware();
  } catch (...) {
    release();  // does nothing to another's lock
    throw;
  }
}

void Driver::release() noexcept {
  std::uint32_t outcome = 0;
  ask(system_, Function::release_lock, release_verb, outcome);
  // An open handle would keep the driver from being removed.
  system_.close_driver();
}

// Taking the lock reprograms every core, so it is not taken only to confirm that there is room.
bool Driver::has_free_counters(std::size_t wanted) {
  const std::lock_guard guard(mutex_);
  const auto has_room = [&] { return hardware_ && wanted <= hardware_->free_counters; };
  const bool is_stale = !hardware_ || system_.nanoseconds() - queried_at_ > hardware_lifetime_ns;
  if (!has_room() && claimed_.none() && is_stale) {
    lock();
    release();
  }
  return has_room();
}

std::vector<std::string> Driver::notes() {
  const std::lock_guard guard(mutex_);
  std::vector<std::string> notes;
  if (hardware_) notes = free_counters_notes(hardware_->free_counters, hardware_->general_counters);
  if (!unverified_version_.empty()) {
    notes.push_back(
        formatted("The WindowsPerf driver is release {}, which is unverified.", unverified_version_));
  }
  return notes;
}

Claim::Claim(Driver& driver, const Target& target) : driver_(driver) {
  take_one_of(candidate_cpus(driver_.system_, target));
  try {
    binding_.emplace(driver_.system_, target, cpu_);
  } catch (...) {
    give_back();
    throw;
  }
}

void Claim::take_one_of(const std::vector<int>& cpus) {
  const std::lock_guard guard(driver_.mutex_);
  const auto free = std::find_if(cpus.begin(), cpus.end(), [&](int cpu) {
    core_ = core_of(driver_.system_, cpu);
    return !driver_.claimed_[static_cast<std::size_t>(core_)];
  });
  if (free == cpus.end()) throw no_free_core();
  cpu_ = *free;
  if (driver_.claimed_.none()) driver_.lock();
  hardware_ = driver_.hardware_.value_or(Hardware());
  if (core_ >= hardware_.cores) {
    if (driver_.claimed_.none()) driver_.release();
    throw Error(Cause::unsupported,
                formatted("The WindowsPerf driver knows only {} cores, and CPU {} is not among them.",
                          hardware_.cores, cpu_),
                "Use another CPU, or restart the driver.");
  }
  driver_.claimed_[static_cast<std::size_t>(core_)] = true;
}

void Claim::give_back() noexcept {
  const std::lock_guard guard(driver_.mutex_);
  driver_.claimed_[static_cast<std::size_t>(core_)] = false;
  if (driver_.claimed_.none()) driver_.release();
}

Claim::~Claim() {
  give_back();
}

ControlRequest Claim::request() const noexcept {
  ControlRequest request;
  request.cores[0] = static_cast<std::uint8_t>(core_);
  return request;
}

unsigned Claim::command(Function function) noexcept {
  return send(driver_.system_, function, bytes_of(request()));
}

// Twice, because a tick that lands during the first enables the PMU again.
unsigned Claim::stop() noexcept {
  const unsigned error = command(Function::stop);
  return error != 0 ? error : command(Function::stop);
}

unsigned Claim::assign(std::span<const std::uint16_t> events, Filter filter) noexcept {
  if (events.size() > max_events) return invalid_parameter;
  Assignment assignment;
  assignment.core = static_cast<std::uint32_t>(core_);
  assignment.filter = filter;
  assignment.count = static_cast<std::uint32_t>(events.size());
  std::copy(events.begin(), events.end(), assignment.events.begin());
  return send(driver_.system_, Function::assign_events,
              bytes_of(assignment).first(offsetof(Assignment, events) + events.size_bytes()));
}

// The driver copies the totals without excluding a tick, so a reply counts once the next agrees with it.
unsigned Claim::read(std::span<const std::uint16_t> events, Totals& totals) noexcept {
  constexpr int max_reads = 500;
  Totals earlier;
  for (int reads = 0; reads < max_reads; ++reads, earlier = totals) {
    if (const unsigned error = ask(driver_.system_, Function::read_counting, request(), totals)) return error;
    if (!echoes(totals, events)) break;
    if (reads > 0 && totals.cycles == earlier.cycles &&
        std::equal(totals.events.begin(), totals.events.begin() + std::ssize(events),
                   earlier.events.begin())) {
      return 0;
    }
  }
  return malformed_reply;
}

unsigned Claim::set_sample_sources(std::span<const SampleSource> sources) noexcept {
  const auto general = std::count_if(sources.begin(), sources.end(), [](const SampleSource& source) {
    return source.event != cycle_counter_event;
  });
  if (general > hardware_.free_counters || std::ssize(sources) > general + 1) return invalid_parameter;
  SampleSources request;
  request.core = static_cast<std::uint32_t>(core_);
  std::copy(sources.begin(), sources.end(), request.sources.begin());
  return send(driver_.system_, Function::set_sample_sources,
              bytes_of(request).first(sizeof request.core + sources.size_bytes()));
}

unsigned Claim::stop_sampling(SampleStatistics& statistics) noexcept {
  return ask(driver_.system_, Function::stop_sampling, request(), statistics);
}

unsigned Claim::get_samples(Samples& samples) noexcept {
  const unsigned error =
      ask(driver_.system_, Function::get_samples, static_cast<std::uint32_t>(core_), samples);
  return error == 0 && samples.count > samples.samples.size() ? malformed_reply : error;
}

}  // namespace countwise::wperf
