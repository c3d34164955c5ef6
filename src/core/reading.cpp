#include "core/reading.hpp"

#include <algorithm>
#include <array>

namespace countwise {
namespace {

struct ReasonText {
  Reason reason;
  std::string_view name;  // in saved results, so it never changes
  std::string_view words;
};

constexpr auto reason_texts = std::to_array<ReasonText>({
    {Reason::none, "", ""},
    {Reason::rotated, "rotated", "it was multiplexed with other events"},
    {Reason::counters_taken, "counters-taken",
     "the counters were taken by someone else for part of the time"},
    {Reason::never_scheduled, "never-scheduled",
     "the interval ended before its first time slice on the counters"},
    {Reason::counters_lost, "counters-lost", "the counters were taken by someone else"},
    {Reason::never_ran, "never-ran", "the thread never ran on a core that counts it"},
    {Reason::operand_missing, "operand-missing", "one of its operands was not measured"},
    {Reason::division_by_zero, "division-by-zero", "its formula divides by zero"},
    {Reason::negative, "negative", "a count cannot be negative"},
    {Reason::partial, "partial", "partial: only one kind of core has this event"},
    {Reason::whole_core, "whole-core", "it covers the whole core, with whatever else ran there"},
    {Reason::shorter_than_tick, "shorter-than-tick",
     "the interval was shorter than a tick of the driver's timer"},
    {Reason::overrun, "overrun", "the cycle counter ran on until the next tick of the driver's timer"},
    {Reason::paused, "paused", "counting paused for a tick of the driver's timer at each read"},
    {Reason::read_failed, "read-failed", "the system refused to read its counter"},
    {Reason::unavailable, "unavailable", "this machine cannot count it"},
    {Reason::elsewhere, "elsewhere", "other ranks, threads or CPUs count it"},
    {Reason::too_large, "too-large", "it is too large for an integer in millionths"},
    {Reason::incomplete, "incomplete", "partial, without"},
    {Reason::spread, "spread", "scaled up from the ranks or threads that counted it"},
    {Reason::passes_differ, "passes-differ", "its operands come from passes that may differ in work"},
    {Reason::not_implemented, "not-implemented", "the PMU says that it does not implement this event"},
    {Reason::earlier_turns, "earlier-turns",
     "the interval was short for its time slices, so it was scaled by the long run's coverage"},
    {Reason::switched_off, "switched-off", "partial: its counter was switched off, or its CPU went offline"},
    {Reason::overflows_unhandled, "overflows-unhandled",
     "partial: it stopped counting, since its overflow signal was blocked or its handler did not return"},
    {Reason::unwatched, "unwatched",
     "descriptors were too scarce to watch for a loss of its counter in another thread"},
    {Reason::rough_edges, "rough-edges",
     "wperf.exe starts and stops up to 0.2 s away from the interval's ends"},
    {Reason::shorter_than_second, "shorter-than-second",
     "wperf.exe cannot measure an interval of under a second"},
    {Reason::failed_self_test, "failed-self-test", "it failed the doctor's test on this CPU model"},
    {Reason::unseen_work, "unseen-work",
     "the matrix unit was used, and its operations are not in this count"},
    {Reason::other_jobs, "other-jobs", "it covers the whole package or node, with any other jobs there"},
    {Reason::shorter_than_update, "shorter-than-update",
     "the interval was shorter than the time between the counter's updates"},
    {Reason::coarse_updates, "coarse-updates",
     "its counter is updated only now and then, which blurs the ends of so short an interval"},
    {Reason::polled, "polled", "it is added up from readings of the power"},
    {Reason::approximate, "approximate", "it is an approximation"},
    {Reason::unwitnessed, "unwitnessed",
     "no counter was free for the event that shows whether it missed any work"},
    {Reason::x87_work, "x87-work", "the x87 unit was used, and its operations are not in this count"},
    {Reason::half_precision, "half-precision",
     "half precision was used, and its operations are not in this count"},
    {Reason::instructions_only, "instructions-only",
     "it had arithmetic to count, of which it sees only the instructions: up to 8 times too few for vectors"},
    {Reason::unknown, "", ""},
});
static_assert(reason_texts.size() == static_cast<std::size_t>(Reason::unknown) + 1 &&
              std::ranges::is_sorted(reason_texts, {}, &ReasonText::reason));

}  // namespace

std::string_view name_of(Status status) {
  switch (status) {
    case Status::exact:
      return "exact";
    case Status::estimated:
      return "estimated";
    case Status::suspect:
      return "suspect";
    case Status::not_measured:
      break;
  }
  return "not-measured";
}

std::string_view name_of(Reason reason) {
  return reason_texts.at(static_cast<std::size_t>(reason)).name;
}

std::string_view describe(Reason reason) {
  return reason_texts.at(static_cast<std::size_t>(reason)).words;
}

Reason reason_named(std::string_view name) {
  const auto found = std::ranges::find(reason_texts, name, &ReasonText::name);
  return found == reason_texts.end() ? Reason::unknown : found->reason;
}

}  // namespace countwise
