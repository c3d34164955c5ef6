#pragma once

#include <random>

#include "analysis/study.hpp"
#include "unit/dataset/results.hpp"

namespace countwise::test {

// The standard's distributions differ between libraries.
inline double gaussian(std::mt19937_64& random) {
  double sum = -6;
  for (int term = 0; term < 12; ++term) sum += static_cast<double>(random() >> 11) * 0x1p-53;
  return sum;
}

// A run of that length. Each of its values is better when lower.
inline Counted timed_run(double seconds,
                         const std::vector<std::tuple<std::string, std::string, double>>& values = {}) {
  Counted run = counted_with(values);
  run.process.subject = "./solver";
  run.process.seconds = seconds;
  for (ValueDefinition& definition : run.definitions) definition.better = Better::lower;
  return run;
}

inline Study study_of(std::size_t runs, const std::function<Dataset(std::size_t run)>& make) {
  Study study{"runs", {}};
  for (std::size_t run = 0; run < runs; ++run) study.runs.push_back(countwise::report_of(make(run)));
  return study;
}

// `make` gives each rank's result.
inline Dataset job_of_ranks(int ranks, const std::function<Counted(int rank)>& make) {
  std::vector<Dataset> parts;
  for (int rank = 0; rank < ranks; ++rank) {
    Counted run = make(rank);
    run.process.rank = Rank{.number = rank, .size = ranks, .job = "job"};
    parts.push_back(dataset_of(run));
  }
  return merged(parts);
}

}  // namespace countwise::test
