#pragma once

#include "analysis/profile.hpp"
#include "analysis/verdict.hpp"
#include "dataset/data_cells.hpp"

// Which data the samples fell in, over all the members of a job.
namespace countwise {

// The other members are sums of the samples' weights. Those of first touches are bytes.
struct Accesses : Hits {
  double latency = 0;  // times the cycles
  double timed = 0;    // of those that have a latency
  std::array<double, level_count> levels{};

  Accesses& operator+=(const Accesses& other);
  double served_by(std::initializer_list<Level> some) const;
  bool has_levels() const;
  double from_memory() const { return served_by({Level::memory, Level::remote_memory}); }
  double from_other_nodes() const {
    return served_by({Level::remote_cache, Level::remote_memory, Level::remote});
  }
};

// One for each of access_names.
struct AccessesByKind : std::array<Accesses, access_names.size()> {
  Accesses& operator[](Access access) { return at(static_cast<std::size_t>(access)); }
  const Accesses& operator[](Access access) const { return at(static_cast<std::size_t>(access)); }
};

struct CodePlace {
  FunctionName function;
  LineName line;
  std::string text;

  // "relax (grid.c:41)".
  std::string name() const;
  bool operator<(const CodePlace& other) const {
    return std::tie(function, line, text) < std::tie(other.function, other.line, other.text);
  }
};

// An object that one thread first touched, and that threads on other NUMA nodes use.
struct Misplacement {
  std::size_t processes = 0;
  double uses = 0;
  double remote_uses = 0;
};

struct DataObject {
  Storage storage = Storage::none;
  std::string name;      // "grid.c:41" for blocks that have a line
  std::string variable;  // "" if it is not known
  std::string file;      // the source of that line, or else the module
  int line = 0;
  double bytes = 0;  // the most that it had at once, added up over ranks. 0 if it is not known
  double blocks = 0;
  AccessesByKind accesses{};
  std::map<CodePlace, AccessesByKind> places{};
  std::map<int, double> bytes_by_node{};  // of the pages whose NUMA node was found
  Misplacement misplacement{};

  // "grid (grid.c:41)".
  std::string label() const;
  // "" if it is not known.
  std::string size_text() const;
  // Those with any such access, the busiest first.
  std::vector<const std::pair<const CodePlace, AccessesByKind>*> places_by(Access access) const;
};

// A cache line that threads write in turn, each at offsets of its own.
struct FalseSharing {
  std::set<std::string> objects;
  std::set<int> offsets;
  std::size_t threads = 0;
  double writes = 0;
  double handovers = 0;
  double contended = 0;
  CodePlace place{};  // that writes it most
};

struct DataProfile {
  std::vector<DataObject> objects;  // the busiest first. None if data was not sampled
  Access ranked_by = Access::fault;
  AccessesByKind totals{};  // whatever the functions are cut to
  std::vector<FalseSharing> false_sharing;
  Status status = Status::exact;  // only if every sample that was due is here
  bool is_cut = false;            // to some threads or functions

  double share_of(const AccessesByKind& some) const { return some[ranked_by].share_of(totals[ranked_by]); }
  // Nothing if no latency was measured.
  std::optional<double> latency_share_of(const AccessesByKind& some) const;
};

// Folds the objects of one job's processes.
class DataFold {
 public:
  // Both must outlive it.
  DataFold(const Dataset& dataset, const Selection& selection) : dataset_(&dataset), selection_(&selection) {}

  // All those of one process's rows that are of objects.
  void add(const std::vector<const Row*>& rows);
  // `events` are the job's, which say whether the samples are whole.
  DataProfile finish(const Job& job, const Profile& events) &&;

 private:
  DataObject& object_at(Id context);

  const Dataset* dataset_;
  const Selection* selection_;
  DataProfile profile_;
  std::map<Id, DataObject> objects_;  // by context
};

std::vector<Finding> findings_on(const DataProfile& data, const Job& job);
// The questions that its samples leave open.
std::vector<std::string> notes_on(const DataProfile& data);

}  // namespace countwise
