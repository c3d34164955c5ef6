#pragma once

#include <memory>
#include <vector>

#include "api/event_table.hpp"
#include "count/counter_set.hpp"

namespace countwise {

// One PAPI event set.
class EventSet {
 public:
  explicit EventSet(std::shared_ptr<EventTable> table) : table_(std::move(table)) {}

  // These throw if the set could not be counted afterwards, and then leave it as it was.
  void configure(const countwise_set_options& options);
  void update(std::vector<int> events);
  void set_thresholds(const int* thresholds, int signal);

  void start();
  countwise_result read(long long** values) noexcept {
    *values = setup_.values.data();
    return setup_.is_plain && setup_.counter_set->read_plainly(*values) ? COUNTWISE_OK : read_and_publish();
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
  void place(const Setup& setup, const countwise_set_options& options) const;
  countwise_result read_and_publish() noexcept;
  countwise_result judge(std::span<const Reading> readings) noexcept;

  const std::shared_ptr<EventTable> table_;
  countwise_set_options options_{0, -1, 0, 1, 0, 0, 0};
  std::vector<int> events_;
  std::map<int, int> thresholds_;  // by event
  int signal_ = 0;
  Setup setup_;
  bool running_ = false;
  bool warned_ = false;
  bool failed_this_run_ = false;
};

}  // namespace countwise
