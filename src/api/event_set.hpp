#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "api/event_registry.hpp"
#include "count/counter_set.hpp"

namespace countwise {

// One PAPI event set.
class EventSet {
 public:
  explicit EventSet(std::shared_ptr<EventRegistry> registry) : registry_(std::move(registry)) {}

  // These throw if the set could not be counted afterwards, and then leave it as it was.
  void check_target(const countwise_set_options& options) const;
  void configure(const countwise_set_options& options);
  void update(std::vector<int> events);
  void set_thresholds(const int* thresholds, int signal);

  void start();
  countwise_result read(long long** values, bool is_provisional = false) noexcept {
    *values = setup_.values.data();
    return read_plainly(*values) ? COUNTWISE_OK : read_and_publish(is_provisional);
  }
  bool read_plainly(long long* values) noexcept {
    return setup_.is_plain && setup_.counter_set->read_plainly(values);
  }
  void reset() noexcept;
  void stop() noexcept;
  int pause(int source) noexcept;
  void resume(int source) noexcept;

 private:
  // Where one of PAPI's values comes from.
  struct Output {
    std::size_t position;
    std::size_t quantity;
    View view;
    bool is_whole;
  };

  // PAPI calls a set running before its start begins, so a signal handler may read it in any of these.
  enum class Phase { stopped, beginning, running };

  // All that depends on the events and the options.
  struct Setup {
    std::unique_ptr<CounterSet> counter_set;
    std::vector<Output> outputs;
    std::vector<long long> values;
    std::vector<std::string> strays;      // asked about with :status or :coverage, but not in the set
    std::vector<std::string> unsummable;  // that PAPI_EVENTS names; emptied by the warning
    bool may_rotate = false;
    bool is_placed = false;
    bool is_plain = false;  // the values are the quantities' counts, in their order
  };

  Setup make_setup(const std::vector<int>& events, const countwise_set_options& options) const;
  void check(Setup& setup, const std::vector<int>& new_events, const countwise_set_options& options) const;
  void check_or_recall(Setup& setup, const std::vector<int>& events,
                       const std::vector<int>& new_events) const;
  void place(const Setup& setup, const countwise_set_options& options) const;
  countwise_result read_and_publish(bool is_provisional) noexcept;
  countwise_result publish(std::span<Reading> readings) noexcept;
  void end_exclusive_use() noexcept;
  void warn_at_start();
  countwise_result judge(std::span<const Reading> readings) noexcept;

  const std::shared_ptr<EventRegistry> registry_;
  countwise_set_options options_{0, -1, 0, 1, 0, 0, 0};
  std::vector<int> events_;
  std::map<int, int> thresholds_;  // by event
  int signal_ = 0;
  Setup setup_;
  std::atomic<Phase> phase_ = Phase::stopped;
  // Flags, since a handler cannot wait for the call that it has interrupted.
  std::atomic<bool> is_in_use_ = false;
  std::atomic<bool> is_in_nested_read_ = false;
  std::atomic<bool> has_deferred_reset_ = false;
  bool warned_ = false;
  bool failed_this_run_ = false;
};

}  // namespace countwise
