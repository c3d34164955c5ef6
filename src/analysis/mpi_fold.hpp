#pragma once

#include <unordered_map>

#include "analysis/job_time.hpp"

namespace countwise {

// MPI's sites over the ranks of a job, and how much of their time is waiting and how much transfer.
class MpiFold {
 public:
  // The dataset must outlive it.
  explicit MpiFold(const Dataset& dataset) : dataset_(&dataset) {}

  // A row of a site, or of a size or a call below one. `rank` counts the processes in the order that they
  // came.
  void add(std::uint32_t rank, const Row& row);

  struct Transfer {
    double least = 0, most = 0;
  };
  // Gives each rank's seconds of transfer, and fills in the sites. Their `slowest_rank` is as add() took it.
  // Some of a job's ranks may have waited in every send, so only the `whole` job has a floor for messages.
  std::vector<Transfer> finish(std::size_t ranks, bool is_whole, std::vector<MpiSite>& sites) const;

 private:
  struct Share {
    std::uint32_t rank;
    float calls, seconds, most_bytes;
  };
  struct Calls {
    double seconds = 0, count = 0;
  };
  struct Site {
    MpiSite sums;
    std::string_view pattern;
    std::vector<Share> shares;
    std::map<int, double> shortest;   // by the power of two
    std::map<Id, Calls> collectives;  // by the call's frame
  };
  struct Collective {
    double shortest = 0;
    int ranks = 0;
  };

  Site& site_at(Id context);
  std::optional<double> collective_transfer(const Site& site) const;
  double message_transfer(const Site& site) const;

  const Dataset* dataset_;
  std::map<Id, Site> sites_;
  std::unordered_map<Id, Collective> collectives_;
  std::map<int, double> shortest_send_;  // in the whole job, by the power of two
};

// The sites' sums for each function, the costliest first.
std::vector<MpiSite> by_function(const std::vector<MpiSite>& sites);

}  // namespace countwise
