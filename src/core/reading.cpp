#include "core/reading.hpp"

namespace countwise {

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

std::string_view describe(Reason reason) {
  switch (reason) {
    case Reason::none:
    case Reason::unknown:
      break;
    case Reason::rotated:
      return "it took turns on the counters with other events";
    case Reason::counters_taken:
      return "the counters were taken by someone else for part of the time";
    case Reason::never_scheduled:
      return "the interval ended before its turn on the counters";
    case Reason::counters_lost:
      return "the counters were taken by someone else";
    case Reason::never_ran:
      return "the thread never ran on a core that counts it";
    case Reason::operand_missing:
      return "one of its operands was not measured";
    case Reason::division_by_zero:
      return "its formula divides by zero";
    case Reason::negative:
      return "a count cannot be negative";
    case Reason::partial:
      return "partial: only one kind of core has this event";
    case Reason::whole_core:
      return "it covers the whole core, with whatever else ran there";
    case Reason::shorter_than_tick:
      return "the interval was shorter than a tick of the driver's timer";
    case Reason::overrun:
      return "the cycle counter ran on until the next tick of the driver's timer";
    case Reason::paused:
      return "counting paused for a tick of the driver's timer at each read";
    case Reason::too_large:
      return "it is too large for an integer in millionths";
    case Reason::read_failed:
      return "the system refused to read its counter";
    case Reason::unavailable:
      return "this machine cannot count it";
    case Reason::elsewhere:
      return "other ranks, threads or CPUs count it";
    case Reason::incomplete:
      return "partial, without";
    case Reason::spread:
      return "scaled up from the ranks or threads that counted it";
    case Reason::passes_differ:
      return "its operands come from passes that may differ in work";
    case Reason::not_implemented:
      return "the PMU says that it does not implement this event";
    case Reason::earlier_turns:
      return "the interval was too short for a whole turn on the counters, so others stood in for it";
    case Reason::switched_off:
      return "partial: its counter was switched off, or its CPU went offline";
    case Reason::rough_edges:
      return "wperf.exe starts and stops up to 0.2 s away from the interval's ends";
    case Reason::shorter_than_second:
      return "wperf.exe cannot measure an interval of under a second";
    case Reason::failed_self_test:
      return "it failed the doctor's test on this CPU model";
    case Reason::unseen_work:
      return "the matrix unit was used, and its operations are not in this count";
    case Reason::other_jobs:
      return "it covers the whole package or node, with any other jobs there";
    case Reason::shorter_than_update:
      return "the interval was shorter than the time between the counter's updates";
    case Reason::coarse_updates:
      return "its counter is updated only now and then, which blurs the ends of so short an interval";
    case Reason::polled:
      return "it is added up from readings of the power";
  }
  return {};
}

Reason reason_described_as(std::string_view words) {
  if (words.empty()) return Reason::none;
  Reason longest = Reason::unknown;
  for (int code = 0; code < static_cast<int>(Reason::unknown); ++code) {
    const std::string_view known = describe(static_cast<Reason>(code));
    if (words.starts_with(known) && known.size() > describe(longest).size())
      longest = static_cast<Reason>(code);
  }
  return longest;
}

}  // namespace countwise
