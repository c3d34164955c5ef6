#pragma once

#include "backend/perf/open_group.hpp"
#include "backend/perf/sensor_reader.hpp"
#include "core/error.hpp"

#include <list>

namespace countwise::perf {

Error enable_error(int number);

// The open groups of a plan.
class PerfCounters final : public Counters {
 public:
  PerfCounters(Kernel& kernel, const Plan& plan);

  // For the plan's group at `position`. The tally of one that is never added stays at zero.
  OpenGroup& add_group(std::size_t position, const Group& group, bool pinned);
  void add_sensor(std::size_t position, Sensor sensor);
  // For the member that was added last, whose overflows raise a signal.
  void add_source(OpenGroup& group, std::size_t event);
  // Linux does not tell that a pinned group was displaced in a child, or in a thread that has since ended.
  // Its times just stop. Those of this group, which needs no counter, go on.
  OpenGroup& add_clock();

  void enable() override;
  void disable() noexcept override;
  std::span<const Tally> read() noexcept override { return read_into(OpenGroup::usual_reply); }
  std::span<const Tally> read_nested() noexcept override { return read_into(OpenGroup::nested_reply); }
  std::span<const Tally> read_baseline() noexcept override;
  bool is_intact() noexcept override;
  bool is_known_to_count() noexcept override;
  Shortcut shortcut() noexcept override;
  void hand_over() override;
  std::optional<std::size_t> pause(int source) noexcept override;
  void resume(int source) noexcept override;

 private:
  struct SignalSource {
    OpenGroup* group;
    std::size_t event;
  };
  struct Entry {
    std::unique_ptr<OpenGroup> group;
    std::size_t position = 0;
    bool pinned = false;
    bool is_shared = false;
    bool is_software = false;
    std::size_t members = 0;
    std::uint64_t first_enabled = 0;
  };

  std::vector<Tally>& read_groups(OpenGroup::Reply reply) noexcept;
  std::span<const Tally> read_into(OpenGroup::Reply reply) noexcept;
  bool has_fallen_behind(OpenGroup::Reply reply) noexcept;

  Kernel& kernel_;
  const std::uint64_t descriptor_limit_;
  std::vector<Entry> groups_;
  Entry clock_;
  std::list<std::pair<std::size_t, SensorReader>> sensors_;  // each with its position
  std::list<std::vector<std::uint64_t>> final_counts_;       // of the groups that were handed over
  std::vector<std::uint64_t> zeros_;
  std::vector<Tally> tallies_;
  std::vector<Tally> nested_tallies_;
  std::map<int, SignalSource> sources_;  // by descriptor
};

}  // namespace countwise::perf
