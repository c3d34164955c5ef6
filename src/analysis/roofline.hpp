#pragma once

#include "analysis/region_tree.hpp"
#include "probe/ceilings_file.hpp"

// A run and its regions under a machine's ceilings.
namespace countwise {

struct RooflinePoint {
  std::string region;  // "" for the whole run
  double seconds = 0;
  double gflops = 0;
  double intensity = 0;  // FLOP/B. Infinite where no byte was moved
  bool is_estimated = false;
  bool is_from_threads = false;  // the traffic is the threads' own, and not the memory controllers'
  int cores = 1;
  // What those cores can do.
  double peak_gflops = 0;
  double peak_bandwidth = 0;
  std::string reason{};  // why it is estimated

  bool is_memory_bound() const { return intensity * peak_bandwidth < peak_gflops; }
  const char* roof() const { return is_memory_bound() ? "memory" : "compute"; }
  std::string name() const { return region.empty() ? "whole run" : region; }
  double attainable() const { return is_memory_bound() ? intensity * peak_bandwidth : peak_gflops; }
  double share() const { return gflops / attainable(); }
};

struct Roofline {
  Ceilings ceilings;
  int hosts = 1;
  std::vector<RooflinePoint> points;  // the longest first
  std::vector<std::string> notes;

  // What the measured cores must be multiplied by, to stand for those of each host: 1 unless they are fewer.
  double scale_for(int cores) const;
  // What so many cores can do together.
  double rate_of(const Ceiling& ceiling, int cores) const;
};

// Throws if the result lacks the metrics of the group "roofline".
Roofline roofline_of(const Job& job, const NamedValues& whole, const RegionTree& tree, Ceilings ceilings,
                     int threads = 0);

}  // namespace countwise
