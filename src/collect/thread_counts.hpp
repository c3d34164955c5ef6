#pragma once

#include <map>

#include "collect/counts.hpp"
#include "collect/ledger_file.hpp"

namespace countwise {

// The counts of a profiled program's computing time. Each of its threads opens the groups that are planned
// here, and reads them around some of its waits. The other waits are charged at the rate of their site.
class ThreadCounts {
 public:
  // The job must outlive it.
  ThreadCounts(const StatJob& job, ledger_head& head);

  // What only the command can count: the operands that a whole package or node shares.
  const Request& shared_request() const { return shared_.request; }

  // Once the program has ended. `shared` has a value for each quantity of shared_request().
  void learn(const LedgerView& ledger, double ticks_per_second, Values shared, double run_seconds);
  // The sum over these threads. Only the whole run has the shared operands.
  Row row_of(Dataset& dataset, Id location, Id context, const std::vector<Account>& accounts) const;

 private:
  struct Sum {
    std::vector<double> words, spin;
    double computing = 0, counted_computing = 0, elapsed = 0, unread = 0;
  };
  using Rates = std::array<std::vector<double>, activity_count>;  // of each word, in a tick

  void plan();
  void publish(ledger_head& head);
  Sum sum_of(const std::vector<Account>& accounts) const;
  std::vector<Reading> readings_of(const Sum& sum, std::size_t threads) const;
  Value value_in(std::size_t quantity, const Sum& sum, const std::vector<Reading>& readings,
                 bool is_whole_run) const;

  const StatJob& job_;
  const Request counted_;  // with the anchors
  const std::vector<ValueDefinition> definitions_;
  const Target target_;
  Subrequest own_, shared_;
  std::vector<std::string> refusals_;  // for each quantity
  Plan plan_;
  std::vector<bool> is_time_;  // for each word

  double ticks_per_second_ = 1, run_seconds_ = 0;
  Values shared_values_;
  std::map<const ledger_thread*, Rates> rates_;
};

}  // namespace countwise
