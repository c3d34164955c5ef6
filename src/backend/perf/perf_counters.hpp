#pragma once

#include <list>

#include "backend/perf/open_group.hpp"
#include "backend/perf/overflow_source.hpp"
#include "backend/perf/sensor_reader.hpp"
#include "core/error.hpp"

namespace countwise::perf {

Error enable_error(int number);

// The open groups of a plan.
class PerfCounters final : public Counters {
 public:
  PerfCounters(Kernel& kernel, const Plan& plan, bool spares_descriptors);

  // For the plan's group at `position`. The tally of one that is never added stays at zero.
  OpenGroup& add_group(std::size_t position, const Group& group, bool is_on_core, bool pinned);
  // It is switched on and off with the others, but has no tally.
  OpenGroup& add_uncounted_group();
  void add_sensor(std::size_t position, Sensor sensor);
  // For the member that was added last. Returns 0 or an errno.
  int add_source(std::size_t event, int signal);
  // Linux does not tell that a pinned group was displaced in a child, or in a thread that has since ended.
  // Its times just stop. Those of this group, which needs no counter, go on.
  OpenGroup& add_clock();
  // At each tick Linux sends the first running group to the back of its queue. This one takes no counter, so
  // while it is enabled it uses up a tick, and the group behind it keeps the counters.
  OpenGroup& add_delay();
  // If it `lacks_clock`, the pinned groups' counts cannot be vouched for.
  void finish_opening(bool lacks_clock);

  void enable() override;
  void disable() noexcept override;
  std::span<const Tally> read() noexcept override;
  std::span<const Tally> read_baseline() noexcept override;
  void read_into(std::span<Tally> tallies, std::uint64_t* words, bool is_baseline) noexcept override;
  bool is_known_to_count() noexcept override;
  Shortcut shortcut() noexcept override;
  void hand_over() override;
  void close() noexcept override;
  bool open_now() noexcept override;
  bool move_to_calling_thread() noexcept override;
  bool try_each_group() noexcept override;
  void delay_round(bool is_on) noexcept override;
  void give_up_delays() noexcept override;
  bool is_intact() noexcept override;
  bool pause(int source, Overflow& overflow) noexcept override;
  void resume(int source, bool is_enabled) noexcept override;
  bool take_unhandled(Overflow& overflow) noexcept override;
  void set_period(std::size_t event, std::uint64_t period) noexcept override;
  bool has_stopped_event() noexcept override;

 private:
  static constexpr std::size_t no_tally = SIZE_MAX;

  struct Entry {
    Entry(Kernel& kernel, std::uint64_t ceiling, std::size_t groups) : group(kernel, ceiling, groups) {}

    OpenGroup group;
    std::size_t position = no_tally;
    bool is_on_core = false;
    bool follows_clock = false;  // unless it is lost
    bool is_shared = false;
    bool is_software = false;
    // How far its time was behind the clock's at the baseline.
    std::atomic<std::uint64_t> first_lag = 0;
    // What try_each_group() has added to its times.
    std::atomic<std::uint64_t> enabled_in_trials = 0;
    std::atomic<std::uint64_t> running_in_trials = 0;
  };

  bool try_group(Entry& entry) noexcept;
  void read_groups(std::span<Tally> tallies, std::uint64_t* words) noexcept;
  Tally read_clock() noexcept;
  void read_beside_clock(std::span<Tally> tallies, std::uint64_t* words, bool is_baseline) noexcept;
  bool has_fallen_behind(std::span<Tally> tallies, std::uint64_t* words) noexcept;
  std::size_t position_of(const OverflowSource& source) const noexcept;
  void mark_stopped_sources(bool is_baseline) noexcept;
  OverflowSource* find_source(int descriptor) noexcept;

  Kernel& kernel_;
  const std::uint64_t ceiling_;
  std::list<Entry> groups_;
  std::unique_ptr<OpenGroup> clock_;
  std::unique_ptr<OpenGroup> delay_;
  std::atomic<bool> is_delaying_ = false;
  std::list<std::pair<std::size_t, SensorReader>> sensors_;  // each with its position
  std::list<OverflowSource> sources_;
  // For each of the plan's groups: where its reply begins and, if any can have them, its members' flaws.
  std::vector<std::size_t> first_words_;
  std::vector<std::vector<Reason>> flaws_;
  // Empty unless some of the plan's groups are not open. Those keep this tally.
  std::vector<Tally> resting_tallies_;
  std::list<std::vector<std::uint64_t>> resting_counts_;
  // What read() gives.
  std::vector<Tally> tallies_;
  std::vector<std::uint64_t> words_;
};

}  // namespace countwise::perf
