#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/perf/attributes.hpp"
#include "collect/thread_counts.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "count/trial.hpp"
#include "estimate/estimator.hpp"
#include "estimate/status.hpp"

namespace countwise {
namespace {

constexpr const char* without_waits =
    "it covers the computing time, from which the counts of the waits were taken";
// A site's rate leans on that of all like it, as if those had been read there for this long.
constexpr double borrowed_seconds = 400e-6;

std::vector<const ledger_wait*> waits_of(const LedgerView& ledger, const ledger_thread& thread) {
  std::vector<const ledger_wait*> waits = ledger.entries<ledger_wait>(thread.buckets, kind_wait);
  std::ranges::copy(ledger.entries<ledger_wait>(thread.buckets, kind_mpi), std::back_inserter(waits));
  std::erase_if(waits, [](const ledger_wait* wait) { return wait->activity >= activity_count; });
  return waits;
}

}  // namespace

ThreadCounts::ThreadCounts(const StatJob& job, ledger_head& head)
    : job_(job),
      counted_(job.worker ? with_anchors(job.request, job.session.anchors()) : job.request),
      definitions_(definitions_of(counted_)),
      target_{.modes = job.options.modes()},
      refusals_(counted_.quantities.size()) {
  shared_ = subrequest_where(counted_, [this](std::size_t quantity, std::size_t operand) {
    return counted_.quantities[quantity].operands[operand].best().is_shared();
  });
  plan();
  publish(head);
}

void ThreadCounts::plan() {
  const Session& session = job_.session;
  const Subrequest share =
      job_.worker ? spread_subrequest(job_.request, session.anchors(), session.machine(), *job_.worker)
                  : whole_of(counted_);
  const auto plan_the_rest = [&] {
    own_ = subrequest_where(counted_, [&](std::size_t quantity, std::size_t operand) {
      return refusals_[quantity].empty() && share.positions[quantity][operand] &&
             !shared_.positions[quantity][operand];
    });
    PlanOptions options;
    options.anchors = session.anchors();
    if (!own_.request.quantities.empty())
      plan_ = confirmed_plan(session.backend(), session.machine(), own_.request, options, target_);
  };
  try {
    plan_the_rest();
  } catch (const Error&) {
    const TargetCount trial(session, own_, target_);
    for (std::size_t quantity = 0; quantity < refusals_.size(); ++quantity)
      refusals_[quantity] = trial.refusal(quantity);
    plan_the_rest();
  }
}

void ThreadCounts::publish(ledger_head& head) {
  std::size_t events = 0;
  for (const Group& group : plan_.groups) events += group.members.size();
  if (plan_.groups.size() > ledger_groups || events >= ledger_events) {
    throw Error(Cause::bad_request,
                formatted("profile counts at most {} groups, with {} events in all.", int{ledger_groups},
                          ledger_events - 1),
                "Ask for fewer, or use \"countwise stat\".");
  }
  events = 0;
  for (const Group& group : plan_.groups) {
    head.group_sizes[head.groups++] = static_cast<std::uint8_t>(group.members.size());
    is_time_.insert(is_time_.end(), {true, true});
    for (const Member& member : group.members) {
      perf::Opening opening = perf::opening_for(member.encoding, target_, job_.session.machine());
      opening.attributes.disabled = &member == &group.members.front() ? 1 : 0;
      std::memcpy(head.attributes[events++], &opening,
                  std::min<std::size_t>(opening.attributes.size, ledger_attribute_bytes));
      is_time_.push_back(is_clock(member.encoding));
    }
  }
  head.words = static_cast<std::uint32_t>(is_time_.size());
}

void ThreadCounts::learn(const LedgerView& ledger, double ticks_per_second, Values shared,
                         double run_seconds) {
  ticks_per_second_ = ticks_per_second;
  run_seconds_ = run_seconds;
  shared_values_ = std::move(shared);
  const std::size_t words = is_time_.size();
  // The reads themselves take time, so a short call would seem to last longer than it does.
  const auto counted_in = [&](const ledger_wait& wait, std::size_t word) {
    const std::span<const std::int64_t> counts = ledger.records<std::int64_t>(wait.words, words);
    const double length = static_cast<double>(wait.read_ticks) / ticks_per_second * 1e9;
    if (counts.empty()) return 0.0;
    return static_cast<double>(counts[word]) *
           (is_time_[word] ? std::min(1.0, length / std::max(static_cast<double>(counts[0]), 1.0)) : 1);
  };
  Rates pooled;
  pooled.fill(std::vector<double>(words));
  const Rates none = pooled;
  Ticks pooled_ticks{};
  for (const ledger_thread* const thread : ledger.threads()) {
    for (const ledger_wait* const wait : waits_of(ledger, *thread)) {
      pooled_ticks[wait->activity] += static_cast<double>(wait->read_ticks);
      for (std::size_t word = 0; word < words; ++word)
        pooled[wait->activity][word] += counted_in(*wait, word);
    }
  }
  const double borrowed = borrowed_seconds * ticks_per_second;
  for (const ledger_thread* const thread : ledger.threads()) {
    Rates& rates = rates_[thread] = none;
    const std::vector<const ledger_wait*> waits = waits_of(ledger, *thread);
    Ticks unread{};
    for (const ledger_wait* const wait : waits)
      unread[wait->activity] += static_cast<double>(wait->unread_ticks + 1);
    for (const ledger_wait* const wait : waits) {
      const double weight = static_cast<double>(wait->unread_ticks + 1) / unread[wait->activity];
      for (std::size_t word = 0; word < words; ++word) {
        const double usual = pooled[wait->activity][word] / std::max(pooled_ticks[wait->activity], 1.0);
        rates[wait->activity][word] += weight * (counted_in(*wait, word) + borrowed * usual) /
                                       (static_cast<double>(wait->read_ticks) + borrowed);
      }
    }
  }
}

ThreadCounts::Sum ThreadCounts::sum_of(const std::vector<Account>& accounts) const {
  const std::size_t words = is_time_.size();
  Sum sum{std::vector<double>(words), std::vector<double>(words)};
  for (const Account& account : accounts) {
    sum.computing += account.ticks[activity_computing];
    sum.elapsed += account.elapsed;
    if (account.thread->lacks_counters != 0 || !rates_.contains(account.thread)) continue;
    sum.counted_computing += std::min(account.read_computing, account.ticks[activity_computing]);
    for (const double ticks : account.unread) sum.unread += ticks;
    for (std::size_t word = 0; word < words; ++word) {
      double spin = account.words[words + word];
      for (std::size_t activity = 0; activity < activity_count; ++activity)
        spin += account.unread[activity] * rates_.at(account.thread)[activity][word];
      sum.words[word] += account.words[word] - spin;
      sum.spin[word] += spin;
    }
  }
  return sum;
}

// Of the operands of the threads' own request, one quantity's after another's.
std::vector<Reading> ThreadCounts::readings_of(const Sum& sum, std::size_t threads) const {
  const Estimator estimator(own_.request, plan_, job_.session.machine(), target_, Scheduling::multiplexed);
  std::vector<std::uint64_t> words;
  bool is_impossible = false;
  for (const double word : sum.words) {
    // A count of next to nothing may come out a little below 0, within the error of the waits' estimate.
    is_impossible = is_impossible || word < -0.1 * sum.spin[words.size()] - 10;
    words.push_back(static_cast<std::uint64_t>(std::llround(std::clamp(word, 0.0, 0x1p62))));
  }
  const std::vector<std::uint64_t> zeros(words.size());
  std::vector<Tally> firsts, tallies;
  std::size_t word = 0;
  for (const Group& group : plan_.groups) {
    firsts.push_back({.counts = zeros.data()});
    tallies.push_back({.enabled = words[word],
                       .running = std::min(words[word], words[word + 1]),
                       .counts = &words[word + 2]});
    word += 2 + group.members.size();
  }
  const double seen =
      sum.counted_computing < 0.999 * sum.computing ? sum.counted_computing / sum.computing : 1;
  const double mean_ns = seen * sum.computing / static_cast<double>(threads) / ticks_per_second_ * 1e9;
  std::vector<Estimator::Learnt> learnt(estimator.learnt_count());
  Estimator::Progress progress{learnt};
  std::vector<Reading> readings(own_.request.quantities.size()), operands(estimator.operand_count());
  estimator.estimate({firsts, {}}, {tallies, {.nanoseconds = static_cast<std::uint64_t>(mean_ns)}}, progress,
                     readings, operands);
  for (Reading& operand : operands) {
    if (operand.status == Status::not_measured) continue;
    if (seen <= 0) {
      operand = not_measured(Reason::read_failed);
      continue;
    }
    operand.value = scale_up(operand.value, seen, 1);
    operand.count = rounded_count(operand.value);
    operand.coverage *= seen * std::clamp(1 - sum.unread / std::max(sum.elapsed, 1.0), 0.0, 1.0);
    demote(operand, is_impossible ? Status::suspect : Status::estimated,
           is_impossible ? Reason::negative : Reason::approximate);
  }
  return operands;
}

Value ThreadCounts::value_in(std::size_t quantity, const Sum& sum, const std::vector<Reading>& readings,
                             bool is_whole_run) const {
  if (!refusals_[quantity].empty()) return missing_value(Reason::unavailable, refusals_[quantity]);
  const ValueDefinition& definition = definitions_[quantity];
  if (!definition.node_wide.empty() && !is_whole_run)
    return missing_value(Reason::elsewhere, "profile reads what a node shares only for the whole run");
  std::vector<Reading> operands;
  for (const std::optional<Subrequest::Position>& own : own_.positions[quantity]) {
    const std::optional<Subrequest::Position>& shared = shared_.positions[quantity][operands.size()];
    if (shared && shared->quantity < shared_values_.size()) {
      const Value& value = shared_values_[shared->quantity];
      if (value.status == Status::not_measured && !value.is_elsewhere())
        return missing_value(value.reason, value.wording);
      operands.push_back(value);
      if (shared->operand < value.operands.size())
        operands.back().value = value.operands[shared->operand].value_or(0);
    } else if (!definition.node_wide.empty() && definition.shared[operands.size()]) {
      // What a node shares cannot be split between computing and waiting.
      operands.push_back(exact(static_cast<std::uint64_t>(run_seconds_ * 1e9)));
    } else if (own) {
      std::size_t position = own->operand;
      for (const Quantity& earlier : std::span(own_.request.quantities).first(own->quantity))
        position += earlier.operands.size();
      operands.push_back(readings[position]);
    } else {
      operands.push_back(not_measured(Reason::elsewhere));
    }
  }
  Value value = value_of(definition, operands);
  if (value.reason == Reason::read_failed && sum.counted_computing <= 0)
    value.wording =
        "the program's threads could not open or keep their counters, or were killed before they read them";
  if (value.status == Status::estimated && value.reason == Reason::approximate &&
      definition.approximation.empty()) {
    value.wording = without_waits;
  } else if (value.status == Status::estimated && definition.node_wide.empty()) {
    value.wording = formatted("{}; {}", value.explanation(), without_waits);
  }
  return value;
}

Row ThreadCounts::row_of(Dataset& dataset, Id location, Id context,
                         const std::vector<Account>& accounts) const {
  const Sum sum = sum_of(accounts);
  const std::vector<Reading> readings =
      own_.request.quantities.empty() ? std::vector<Reading>() : readings_of(sum, accounts.size());
  Values values;
  while (values.size() < counted_.quantities.size())
    values.push_back(value_in(values.size(), sum, readings, context == root_context));
  const std::size_t asked = job_.request.quantities.size();
  const Work work = values.size() > asked
                        ? Work{.instructions = values[asked].value, .cycles = values.back().value}
                        : Work();
  values.resize(asked);
  add_unavailable(job_.request, values);
  Row row = dataset.row_of(location, context, job_.measures, values);
  row.add(Role::instructions, work.instructions);
  row.add(Role::cycles, work.cycles);
  return row;
}

}  // namespace countwise
