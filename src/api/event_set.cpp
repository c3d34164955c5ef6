#include "api/event_set.hpp"

#include <algorithm>
#include <utility>

#include "api/messages.hpp"
#include "api/warning.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "count/trial.hpp"

namespace countwise {
namespace {

Target target_of(const countwise_set_options& options) {
  Target target;
  target.thread = options.thread;
  target.cpu = options.cpu;
  target.inherit = options.inherit != 0;
  target.modes =
      static_cast<Modes>((options.user != 0 ? user_mode : 0) | (options.kernel != 0 ? kernel_mode : 0) |
                         (options.hypervisor != 0 ? hypervisor_mode : 0));
  return target;
}

bool has_breakpoint(const Request& request) {
  return std::any_of(request.quantities.begin(), request.quantities.end(), [](const Quantity& quantity) {
    return std::any_of(quantity.operands.begin(), quantity.operands.end(),
                       [](const Event& event) { return event.best().type == breakpoint_type; });
  });
}

bool is_for_high_level_api(const PapiEvent& event) {
  return lower_case(text_setting("PAPI_EVENTS")).find(lower_case(event.quantity.name)) != std::string::npos;
}

// The planner's remedy speaks of the command line's braces.
Error with_papi_remedy(const Error& conflict, const Request& request, const Machine& machine) {
  if (has_breakpoint(request))
    return {conflict.cause(), conflict.problem(), "Watch fewer addresses at a time."};
  const std::size_t turns = std::max<std::size_t>(2, turn_count(make_plan(request, machine)));
  return {
      conflict.cause(), conflict.problem(),
      formatted("Call PAPI_set_multiplex or set COUNTWISE_MULTIPLEX=1 to measure each for {}% of the time.",
                100 / turns)};
}

// In counts of the one operand, which a preset may multiply.
std::uint64_t period_for(const PapiEvent& event, int threshold) {
  const Quantity& quantity = event.quantity;
  if (event.view != View::value || !quantity.is_count || quantity.operands.size() != 1) {
    std::vector<std::string> operands;
    operands.reserve(quantity.operands.size());
    for (const Event& operand : quantity.operands) operands.push_back(operand.name);
    throw Error(
        Cause::bad_request, formatted("No one counter holds {}, so it cannot interrupt.", quantity.name),
        formatted("Add one of its operands and set the threshold on that: {}. Or use PAPI_OVERFLOW_FORCE_SW.",
                  joined(operands, ", ")));
  }
  const double one = 1;
  const double weight = std::max(1.0, quantity.formula.evaluate({&one, 1}));
  return static_cast<std::uint64_t>(std::max(1.0, threshold / weight));
}

}  // namespace

EventSet::Setup EventSet::make_setup(const std::vector<int>& events,
                                     const countwise_set_options& options) const {
  const Session& session = table_->session();
  Setup setup;
  setup.may_rotate = options.may_rotate != 0 || session.rotates_by_default();
  setup.values.resize(events.size());
  Request request;
  std::map<std::size_t, std::uint64_t> periods;
  // The events that are counted first, since the others may come before the one that they describe.
  for (const bool counted : {true, false}) {
    for (std::size_t position = 0; position < events.size(); ++position) {
      if (events[position] == COUNTWISE_NO_EVENT) continue;
      const PapiEvent& event = table_->meaning(events[position]);
      if (event.takes_counters() != counted) continue;
      if (!event.is_summable() && is_for_high_level_api(event))
        setup.unsummable.push_back(table_->name(events[position]));
      std::vector<Quantity>& quantities = request.quantities;
      if (const auto threshold = thresholds_.find(events[position]); threshold != thresholds_.end()) {
        periods[quantities.size()] = period_for(event, threshold->second);
      }
      auto quantity = counted ? quantities.end()
                              : std::find_if(quantities.begin(), quantities.end(), [&](const Quantity& each) {
                                  return are_alike(each, event.quantity);
                                });
      if (counted) {
        quantity = quantities.insert(quantity, event.quantity);
        setup.may_rotate = setup.may_rotate || needs_rotation(event.quantity, session.machine());
      } else if (quantity == quantities.end()) {
        setup.values[position] = papi_value(Reading(), event.view, true);
        if (std::count(setup.strays.begin(), setup.strays.end(), event.quantity.name) == 0)
          setup.strays.push_back(event.quantity.name);
        continue;
      }
      setup.outputs.push_back({position, static_cast<std::size_t>(quantity - quantities.begin()), event.view,
                               is_whole(*quantity)});
    }
  }
  setup.is_plain = std::all_of(setup.outputs.begin(), setup.outputs.end(), [](const Output& output) {
    return output.position == output.quantity && output.view == View::value && output.is_whole;
  });
  CountOptions count_options{
      target_of(options), setup.may_rotate, session.keeps_armed(), {}, periods, signal_};
  if (setup.may_rotate) count_options.anchors = session.anchors();
  setup.counter_set =
      std::make_unique<CounterSet>(session.backend(), session.machine(), std::move(request), count_options);
  return setup;
}

void EventSet::place(const Setup& setup, const countwise_set_options& options) const {
  if (options.thread == Target::calling_thread && options.cpu == Target::any_cpu)
    table_->session().place_thread(setup.counter_set->request());
}

// An exact set is tried whole. One that may rotate has a plan if each event has, so its search can wait.
void EventSet::check(Setup& setup, const std::vector<int>& new_events,
                     const countwise_set_options& options) const {
  const Session& session = table_->session();
  const Request& request = setup.counter_set->request();
  try {
    if (!setup.may_rotate || has_breakpoint(request) || !thresholds_.empty()) {
      place(setup, options);
      setup.counter_set->plan();
      return;
    }
  } catch (const Error& error) {
    if (error.cause() != Cause::conflict || (setup.may_rotate && !has_breakpoint(request))) throw;
    throw with_papi_remedy(error, request, session.machine());
  }
  ArmedSlot::clear_thread();
  for (const int event : new_events) {
    const PapiEvent& meaning = table_->meaning(event);
    if (!meaning.takes_counters()) continue;
    confirmed_plan(session.backend(), session.machine(), {{meaning.quantity}, {}, {}}, {},
                   target_of(options));
  }
}

void EventSet::configure(const countwise_set_options& options) {
  const Session& session = table_->session();
  if (target_of(options) != target_of(options_)) session.backend().check_target(target_of(options));
  if (!events_.empty()) {
    Setup setup = make_setup(events_, options);
    std::vector<int> all;
    std::remove_copy(events_.begin(), events_.end(), std::back_inserter(all), COUNTWISE_NO_EVENT);
    check(setup, all, options);
    setup_ = std::move(setup);
  }
  options_ = options;
}

void EventSet::update(std::vector<int> events) {
  if (events == events_) return;
  std::vector<int> new_events;
  std::copy_if(events.begin(), events.end(), std::back_inserter(new_events), [&](int event) {
    return event != COUNTWISE_NO_EVENT && std::find(events_.begin(), events_.end(), event) == events_.end();
  });
  Setup setup = make_setup(events, options_);
  // Taking an event out never fails. If what is left may no longer rotate, the start says so.
  if (!new_events.empty()) check(setup, new_events, options_);
  setup_ = std::move(setup);
  events_ = std::move(events);
}

void EventSet::set_thresholds(const int* thresholds, int signal) {
  std::map<int, int> wanted;
  for (std::size_t position = 0; position < events_.size(); ++position) {
    if (thresholds[position] > 0) wanted[events_[position]] = thresholds[position];
  }
  if (wanted == thresholds_) return;
  if (!wanted.empty() && options_.inherit != 0) {
    throw Error(Cause::unsupported, "A set that children inherit cannot interrupt.",
                "Give each thread a set of its own, or use \"countwise record\".");
  }
  signal_ = signal;
  thresholds_.swap(wanted);
  try {
    Setup setup = make_setup(events_, options_);
    if (!thresholds_.empty()) setup.counter_set->try_opening();
    setup_ = std::move(setup);
  } catch (...) {
    thresholds_.swap(wanted);
    throw;
  }
}

int EventSet::pause(int source) noexcept {
  const std::optional<std::size_t> quantity = setup_.counter_set->pause(source);
  // The counted events' outputs come first, in the order of their quantities.
  return quantity ? static_cast<int>(setup_.outputs[*quantity].position) : -1;
}

void EventSet::resume(int source) noexcept {
  setup_.counter_set->resume(source);
}

void EventSet::start() {
  CounterSet& counter_set = *setup_.counter_set;
  try {
    if (!std::exchange(setup_.is_placed, true)) place(setup_, options_);
    counter_set.start();
  } catch (const Error& error) {
    if (error.cause() != Cause::conflict || setup_.may_rotate) throw;
    throw with_papi_remedy(error, counter_set.request(), table_->session().machine());
  }
  running_ = true;
  failed_this_run_ = false;
  table_->session().print_notes_once();
  if (!setup_.unsummable.empty() && warning_mode() != WarningMode::off) {
    print_message(
        formatted("PAPI's high-level API subtracts and adds readings, which makes nonsense of {}.\n"
                  "Put only counts in PAPI_EVENTS, or use countwise's regions.",
                  listed(std::exchange(setup_.unsummable, {}))));
  }
  if (!setup_.strays.empty() && !warned_ && warning_mode() != WarningMode::off) {
    warned_ = true;
    print_message(
        formatted("The set asks for the status or coverage of {}, which it does not count.\n"
                  "Add the event itself to the set too.",
                  listed(setup_.strays)));
  }
}

countwise_result EventSet::read_and_publish() noexcept {
  const std::span<const Reading> readings = setup_.counter_set->read();
  for (const Output& output : setup_.outputs) {
    if (output.view == View::value && !output.is_whole &&
        !fits_in_millionths(readings[output.quantity].value))
      setup_.counter_set->discard(output.quantity, Reason::too_large);
  }
  long long* const results = setup_.values.data();
  bool all_exact = true;
  for (const Output& output : setup_.outputs) {
    const Reading& reading = readings[output.quantity];
    const bool plain = reading.status == Status::exact && output.view == View::value && output.is_whole;
    results[output.position] = plain ? reading.count : papi_value(reading, output.view, output.is_whole);
    all_exact = all_exact && reading.status == Status::exact;
  }
  return all_exact ? COUNTWISE_OK : judge(readings);
}

// PAPI cannot stop a set while its reads fail, so a run fails once, and gives -1 from then on.
countwise_result EventSet::judge(std::span<const Reading> readings) noexcept {
  const bool lost =
      !setup_.may_rotate && std::any_of(readings.begin(), readings.end(), [](const Reading& reading) {
        return reading.reason == Reason::counters_lost || reading.reason == Reason::read_failed;
      });
  const bool may_fail = !failed_this_run_ && (lost || warning_mode() == WarningMode::error);
  const bool may_warn = !warned_ && warning_mode() != WarningMode::off;
  if (!may_fail && !may_warn) return COUNTWISE_OK;

  FixedMessage message;
  describe_warnings(*setup_.counter_set, readings, message);
  if (message.empty()) return COUNTWISE_OK;
  if (may_fail)
    message.next_line() << "This call fails. If it was PAPI_stop, call that again to stop the set.";
  if (may_warn) message.print();
  warned_ = true;
  if (!may_fail) return COUNTWISE_OK;
  failed_this_run_ = true;
  message.keep_as_last_error();
  return COUNTWISE_LOST;
}

void EventSet::reset() noexcept {
  if (running_) setup_.counter_set->reset();
}

void EventSet::stop() noexcept {
  if (running_) setup_.counter_set->stop();
  running_ = false;
}

}  // namespace countwise
