#include "collect/choice.hpp"

#include <algorithm>

#include "catalog/event_name.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "metric/name_list.hpp"

namespace countwise {
namespace {

constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;
// Linux would raise a shorter one to this, and not say so.
constexpr std::uint64_t shortest_clock_period = 10'000;

struct Item {
  std::string name;
  std::uint64_t period = 0;
};

// The period is the qualifier that is a decimal number, wherever it stands. "mem:4096" has none.
Item item_of(std::string_view text) {
  std::vector<std::string> pieces;
  std::uint64_t period = 0;
  for (const std::string_view piece : catalog::split_terms(text, ':')) {
    const std::string_view word = trimmed(piece);
    const bool may_be_period = period == 0 && !pieces.empty() && !pieces.back().empty() &&
                               !equal_ignoring_case(pieces.back(), "mem");
    if (!may_be_period || word.empty() || word.find_first_not_of("0123456789") != std::string_view::npos) {
      pieces.emplace_back(word);
      continue;
    }
    period = parse_unsigned(word).value_or(0);
    if (period == 0 || period > INT64_MAX) {
      throw Error(Cause::bad_request, formatted("In \"{}\", the period is out of range.", printable(text)),
                  formatted("Give the events between two samples, from 1 to {}.", INT64_MAX));
    }
  }
  if (lower_case(text).find("freq=") != std::string::npos) {
    throw Error(Cause::bad_request, formatted("In \"{}\", freq= would have no effect.", printable(text)),
                "Give a frequency with -F, or a period as in cycles:100000.");
  }
  return {joined(pieces, ":"), period};
}

void check_sampleable(const Quantity& quantity) {
  if (quantity.operands.size() == 1 && quantity.is_count && quantity.operands[0].best().type != duration_type)
    return;
  std::vector<std::string> operands;
  for (const Event& operand : quantity.operands) {
    if (operand.best().type != duration_type) operands.push_back(operand.name);
  }
  throw Error(
      Cause::bad_request, formatted("No one counter holds {}, so it cannot be sampled.", quantity.name),
      operands.empty() ? "Sample cpu-clock." : formatted("Sample its operands: {}.", joined(operands, ", ")));
}

bool needs_counter(const Encoding& encoding) {
  return encoding.type == generic_type || encoding.type == cache_type || encoding.type == raw_type;
}

SampleRate rate_for(const Quantity& quantity, std::uint64_t period, SampleRate usual) {
  const Encoding& encoding = quantity.operands[0].best();
  const std::uint64_t frequency = usual.frequency;
  if (period == 0) period = encoding.period;
  if (period == 0) period = usual.period;
  if (period == 0 && frequency == 0) period = default_period;
  if (is_clock(encoding)) {
    if (period == 0) period = nanoseconds_per_second / frequency;
    if (period >= shortest_clock_period) return {period, 0};
    throw Error(Cause::bad_request, formatted("{} cannot be sampled every {} ns.", quantity.name, period),
                formatted("Give a period of at least {}.", shortest_clock_period));
  }
  if (period == 0 && (encoding.type == tracepoint_type || encoding.type == breakpoint_type)) period = 1;
  return {period, period == 0 ? frequency : 0};
}

void add(Choice& choice, Quantity quantity, std::uint64_t period, SampleRate usual) {
  const SampleRate rate = rate_for(quantity, period, usual);
  // A preset may be a multiple of its operand.
  const double one = 1;
  const auto factor = static_cast<std::uint64_t>(std::max(1.0, quantity.formula.evaluate({&one, 1})));
  Event& event = quantity.operands[0];
  event.change_encodings([&](Encoding& encoding) {
    encoding.period = rate.period == 0 ? 0 : std::max<std::uint64_t>(1, rate.period / factor);
  });
  for (const Quantity& earlier : choice.request.quantities) {
    if (earlier.operands[0].parts == event.parts) return;
    if (earlier.name == quantity.name) {
      throw Error(Cause::bad_request, formatted("{} is given two periods.", quantity.name), "Choose one.");
    }
  }
  if (choice.sampled.size() == max_sampled_events) {
    throw Error(Cause::bad_request,
                formatted("At most {} events can be sampled at once.", max_sampled_events),
                "Sample them in several runs.");
  }
  choice.sampled.push_back({.name = quantity.name, .unit = is_clock(event.best()) ? "ns" : "", .rate = rate});
  choice.request.quantities.push_back(std::move(quantity));
}

// Nothing if it needs a counter and there is none.
std::optional<Quantity> quantity_called(const Library& library, const std::string& name, bool has_counters) {
  try {
    Quantity quantity = library.resolve(name);
    check_sampleable(quantity);
    if (has_counters || !needs_counter(quantity.operands[0].best())) return quantity;
  } catch (const Error& error) {
    if (has_counters || error.cause() != Cause::no_pmu) throw;
  }
  return std::nullopt;
}

bool asks_most_precision(const std::string& name) {
  return std::ranges::any_of(split(split_modifiers(name).second, ':'), [](std::string_view letters) {
    return letters.find('P') != std::string_view::npos &&
           letters.find_first_not_of("ukhpPGHDW") == std::string_view::npos;
  });
}

// Time answers the question that these ask.
bool means_cycles(const std::string& name) {
  const std::string bare = lower_case(split_modifiers(name).first);
  return bare == "cycles" || bare == "cpu-cycles" || bare == "perf::cycles" || bare == "papi_tot_cyc";
}

}  // namespace

Choice choose_events(const Library& library, const std::vector<std::string>& lists, SampleRate usual,
                     const std::string& why_no_counters) {
  Choice choice;
  std::vector<std::string> replaced;
  for (const std::string& list : lists.empty() ? std::vector<std::string>{"cycles"} : lists) {
    for (const ListItem& group : parse_name_list(list)) {
      for (const std::string_view text : group.names) {
        const Item item = item_of(text);
        if (std::optional<Quantity> quantity = quantity_called(library, item.name, why_no_counters.empty())) {
          if (group.group) group.group->apply_to(quantity->operands[0]);
          if (asks_most_precision(item.name) || (group.group && group.group->most_precise))
            choice.most_precise.insert(quantity->name);
          add(choice, std::move(*quantity), item.period, usual);
        } else if (std::find(replaced.begin(), replaced.end(), item.name) == replaced.end()) {
          replaced.push_back(item.name);
          if (!means_cycles(item.name))
            choice.refused.push_back({.name = item.name, .not_measured = "it needs a hardware counter"});
        }
      }
    }
  }
  if (replaced.empty() && choice.sampled.empty())
    throw Error(Cause::bad_request, "-e names no event.", "Write it as in -e cycles:100000.");
  if (replaced.empty()) return choice;
  const auto is_cpu_clock = [](const Sampling& event) { return event.name == "cpu-clock"; };
  if (std::none_of(choice.sampled.begin(), choice.sampled.end(), is_cpu_clock))
    add(choice, library.resolve("cpu-clock"), 0, usual);
  choice.notes.push_back(
      formatted("{} cpu-clock was sampled in place of {}.", why_no_counters, listed(replaced)));
  return choice;
}

}  // namespace countwise
