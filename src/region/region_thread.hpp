#pragma once

#include <deque>
#include <map>
#include <string_view>

#include "core/error.hpp"
#include "dataset/dataset.hpp"
#include "region/region_sums.hpp"
#include "region/region_turns.hpp"
#include "region/team_watch.hpp"

namespace countwise {

inline constexpr std::size_t max_regions = 4096;
// Past this, a region that is entered along a new path is kept as if nothing were around it.
inline constexpr std::size_t max_region_paths = 4 * max_regions;
// The name of the region that holds all of a thread's others, where stat has left it the counters.
inline constexpr std::string_view whole_thread;

Error region_is_not_open(std::string_view name);

// The regions of one thread, by the path along which they were entered. Each begin may change the group that
// is counting, and whatever is counted goes to every region that is open.
class RegionThread {
 public:
  // The session and the request must outlive it.
  RegionThread(const Session& session, const Request& request, const std::optional<Worker>& worker,
               bool reads_shared_pmus = true);
  RegionThread(const RegionThread&) = delete;
  RegionThread& operator=(const RegionThread&) = delete;

  // If this throws for want of counters, the region is open all the same, and its values say what they
  // missed.
  void begin(std::string_view name);
  void end(std::string_view name);
  void end_if_open(std::string_view name);
  // Ends the regions that are open, and gives the counters back.
  void finish();
  // Adds what has been counted since the last begin or end.
  void catch_up();

  // Any thread may call these while the owner is in none of the above. For another thread than the owner, the
  // first also reads what the open regions have counted since the last begin or end.
  void for_each_row(Dataset& dataset, Id location, const std::vector<Id>& measures,
                    const RowSink& action) const;
  // Over all its paths.
  Values values_of(std::string_view name) const;
  std::vector<std::string> open_regions() const;
  bool has_too_many_paths() const { return has_too_many_paths_; }

 private:
  struct Entry;
  struct Name {
    std::string text;
    std::uint64_t depth = 0;                   // a call inside itself is part of the outer call
    std::map<const Entry*, Entry*> entries{};  // by parent
  };

  // A region along one path.
  struct Entry {
    Name* name;
    const Entry* parent;
    std::size_t position;  // in entries_
    RegionSums sums;
    std::uint64_t calls = 0;
    // Of the stretches with no region inside it. Null until there is one.
    std::unique_ptr<RegionSums> own_sums{};
    TeamWatch team{};
  };

  struct Stretch {
    TargetCount* target_count = nullptr;  // as of its last read; null if nothing was counting
    Work work;
  };

  // Why a quantity could not be counted, the last time that it could not.
  struct Refusal {
    std::string words;
    bool still_holds = false;
  };

  Name* find(std::string_view name) const;
  Entry& entry_inside(Entry* parent, Name& name);
  void start_stretch(TargetCount* target_count);
  Stretch read_stretch() const noexcept;
  TargetCount* end_stretch() noexcept;
  bool is_plan_due() const noexcept;
  void plan();
  Values values_in(const RegionSums& sums, std::uint64_t calls, const TeamWatch& team) const;
  Value value_in(const RegionSums& sums, std::uint64_t calls, std::size_t quantity) const;

  const Session& session_;
  const Request& request_;
  const std::optional<Worker> worker_;
  const bool reads_shared_pmus_;
  std::vector<ValueDefinition> definitions_;
  std::unique_ptr<RegionTurns> turns_;
  // From the turns, which finish() destroys.
  Subrequest share_;
  std::vector<Refusal> refusals_;
  bool distorts_time_ = false;
  std::optional<Error> failure_;  // the latest, to plan or to start
  std::optional<std::uint64_t> first_planned_;
  std::uint64_t next_plan_ = 0;  // no earlier than this

  std::deque<Name> names_;
  std::map<std::string_view, Name*> name_spelt_;
  std::deque<Entry> entries_;
  bool has_too_many_paths_ = false;
  std::vector<Entry*> open_;
  std::uint64_t stretch_began_ = 0;
  int owner_ = 0;
};

}  // namespace countwise
