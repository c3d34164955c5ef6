#pragma once

#include "collect/samples.hpp"

namespace countwise {

// The samples of a profiled job: few, with stacks, and with all that is under a call of MPI or in OpenMP's
// runtime shown as that. They go to the dataset's last process. If it cannot sample, it leaves a note.
class JobSampleCollector final : public Collector {
 public:
  // `library` is the path of the one that was loaded into the command. The references must outlive it.
  JobSampleCollector(const Session& session, RecordOptions options, std::string library, Dataset& dataset);

  void open(Run& run) override;
  std::vector<Chore> start() override { return samples_ ? samples_->start() : std::vector<Chore>(); }
  Run::Time work_until(Run::Time due) override { return samples_ ? samples_->work_until(due) : due; }
  void finish() override;

 private:
  void give_up(const Error& error);

  const std::string library_;
  Dataset& dataset_;
  Dataset sampled_;
  std::optional<SampleCollector> samples_;
};

}  // namespace countwise
