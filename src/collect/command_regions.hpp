#pragma once

#include "collect/counts.hpp"
#include "region/stat_link.hpp"

namespace countwise {

// countwise's side of the link to the regions of its command. It adds them to the dataset's last process, as
// its threads'. They count their usual events.
class RegionReceiver : public Collector {
 public:
  // For the commands that start from now on. With no room for a temporary folder it does nothing.
  explicit RegionReceiver(Dataset& dataset);
  ~RegionReceiver() override;

  void finish() override;

 protected:
  void offer(const std::vector<std::string>& events, const std::vector<std::string>& metrics, bool competes);

  Dataset& dataset_;
  std::optional<StatLink> link_;
  std::vector<Row> whole_threads_;  // what each counted in stat's place

 private:
  void add_program(Dataset program);

  std::string folder_;
  int programs_ = 0;
  int threads_ = 0;
};

// The same, where the regions count stat's request, and may need its counters for that.
class RegionCollector final : public RegionReceiver {
 public:
  // Offers the request as it was typed. It must finish after `counts`.
  RegionCollector(const StatJob& job, CountCollector& counts, Dataset& dataset);

  std::vector<Chore> start() override;
  void finish() override;

 private:
  void complete_totals(Row& whole) const;

  const StatJob& job_;
  CountCollector& counts_;
  bool competes_ = false;
  std::optional<double> busy_before_;  // the command's nanoseconds, when its regions took the counters
};

}  // namespace countwise
