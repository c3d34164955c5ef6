#include "api/event_set.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "api/messages.hpp"
#include "api/packed_topdown.hpp"
#include "api/warning.hpp"
#include "core/error.hpp"
#include "core/fork_safe.hpp"
#include "core/format.hpp"
#include "core/stack_array.hpp"
#include "core/text.hpp"
#include "count/set_plan.hpp"

namespace countwise {
namespace {

// Once in a process, however many threads add the event.
void print_caution(const Quantity& quantity) {
  if (quantity.caution.empty() || warning_mode() == WarningMode::off) return;
  static ForkSafeMutex mutex;
  const std::lock_guard lock(mutex);
  static auto* const said = new std::set<std::string>;
  if (said->insert(quantity.caution).second) print_message(quantity.caution);
}

// Without allocating.
void print_lines(std::string_view text) noexcept {
  FixedMessage message;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    message.next_line() << text.substr(0, end);
  }
  if (!message.empty()) message.print();
}

void warn_at_first_start(const SetLayout& layout) noexcept {
  static std::atomic<bool> has_named_missing_events = false;
  if (warning_mode() == WarningMode::off) return;
  if (!layout.missing_events.empty() && !has_named_missing_events.exchange(true))
    print_lines(layout.missing_events);
  print_lines(layout.warnings);
}

void warn_once_of_heirs(std::atomic<bool>& has_warned, const std::string& message) {
  if (warning_mode() != WarningMode::off && !has_warned.exchange(true)) print_message(message);
}

void reopen(CounterSet& counter_set) {
  try {
    counter_set.open();
  } catch (const Error&) {
    return;  // its next start tries again
  }
}

// The stock component counts such an event in user mode, and so accepts it from any user. It then reads 0, or
// counts the wrong mode.
bool is_in_kernel_only_here(const Quantity& quantity) {
  return std::ranges::any_of(quantity.operands, [](const Event& operand) {
    return (operand.best().modes & kernel_mode) != 0 && !operand.best().is_shared() &&
           lower_case(operand.name).find(":k=") == std::string::npos;
  });
}

bool is_multiplexed_on_request(const CountOptions& options) {
  return options.may_rotate && options.exact.empty();
}

}  // namespace

// The planner's remedy speaks of the command line's braces.
void EventSet::rethrow_with_papi_remedy(const Error& error, const CounterSet& counter_set) const {
  const Request& request = counter_set.request();
  if (error.cause() != Cause::conflict) throw;
  if (has_event_of_type(request, breakpoint_type))
    throw Error(error.cause(), error.problem(), "Watch fewer addresses at a time.");
  if (is_multiplexed_on_request(counter_set.options())) throw;
  const std::size_t turns = turn_count(make_plan(request, registry_->session().machine()));
  throw Error(
      error.cause(), error.problem(),
      formatted("Call PAPI_set_multiplex or set COUNTWISE_MULTIPLEX=1 to measure each for {}% of the time.",
                100 / std::max<std::size_t>(2, turns)));
}

// Nothing if the plan depends on the thread.
std::optional<TriedPlans::Key> EventSet::key_of(const SetWish& wish) const {
  const Session& session = registry_->session();
  const Target target = target_of(wish.options);
  if (target != Target{.modes = target.modes} || !wish.thresholds.empty() || !wish.forbidden.empty() ||
      wish.is_frugal || session.places_threads() || session.machine().core_pmus.size() > 1) {
    return std::nullopt;
  }
  return TriedPlans::Key(wish.events, target.modes, wish.options.may_rotate != 0);
}

// The counters that it replaces stay open, so that a failure leaves the set as it was. But the two must not
// need more descriptors than the new ones alone.
void EventSet::open(CounterSet& counter_set) const {
  const Target& target = counter_set.options().target;
  if (target.thread == Target::calling_thread && target.cpu == Target::any_cpu)
    registry_->session().place_thread(counter_set.request());
  const auto attempt = [&] {
    try {
      counter_set.plan();
    } catch (const Error& error) {
      rethrow_with_papi_remedy(error, counter_set);
    }
    counter_set.open();
  };
  const bool watches = setup_ && has_event_of_type(setup_->counter_set.request(), breakpoint_type);
  try {
    if (!watches) return attempt();
  } catch (const Error& error) {
    if (error.cause() != Cause::no_descriptors || !setup_) throw;
  }
  setup_->counter_set.close();
  try {
    attempt();
  } catch (const Error&) {
    reopen(setup_->counter_set);
    throw;
  }
}

// It may say so of a thread that some other thread started.
bool EventSet::has_heirs() const {
  if (!setup_ || !setup_->counter_set.options().target.inherit || adding_process_ != process_generation())
    return false;
  const int thread = wish_.options.thread > Target::calling_thread ? wish_.options.thread : adding_thread_;
  const std::vector<int> relatives = registry_->session().backend().relatives_of(thread);
  return relatives.empty() || !std::ranges::includes(relatives_, relatives);
}

// A program with many sets may need nearly all of its descriptors for their events alone.
bool EventSet::are_descriptors_scarce(const SetWish& wish) const {
  const Session& session = registry_->session();
  const countwise_set_options& options = wish.options;
  if (options.may_rotate == 0 && options.inherit == 0 && options.thread <= Target::calling_thread &&
      !session.rotates_by_default())
    return false;
  // Its own do not count. With their anchors they are three for each event at most.
  return session.backend().open_events() > session.backend().event_limit() / 4 + 3 * wish_.events.size();
}

void EventSet::change_to(SetWish wish, bool must_open) {
  // A child would find the set half changed.
  const DeferredFork until_changed;
  std::erase_if(wish.thresholds, [](const auto& entry) { return entry.second == 0; });
  wish.is_frugal = wish.is_frugal || are_descriptors_scarce(wish);
  Backend& backend = registry_->session().backend();
  std::optional<TriedPlans::Key> key = key_of(wish);
  const std::uint64_t now = backend.nanoseconds();
  const std::optional<TriedPlans::Tried> tried =
      key ? registry_->tried_plans().find(*key, now) : std::nullopt;
  auto setup = std::make_unique<Setup>(registry_->session(),
                                       tried ? tried->layout : lay_out_set(*registry_, wish), visitors_);
  if (tried) setup->counter_set.take_plan(tried->plan);
  const bool is_inherited = wish.options.inherit != 0;
  const bool loses_heirs = is_inherited && !relatives_.empty() && has_heirs();
  const int thread = wish.options.thread > Target::calling_thread ? wish.options.thread : backend.thread_id();
  std::vector<int> relatives = is_inherited ? backend.relatives_of(thread) : std::vector<int>();
  try {
    open(setup->counter_set);
    if (key && !tried)
      registry_->tried_plans().add(std::move(*key), {setup->layout, setup->counter_set.shared_plan(), now});
  } catch (const Error& error) {
    if (error.cause() == Cause::no_descriptors && !std::exchange(wish.is_frugal, true))
      return change_to(std::move(wish), must_open);
    if (!wish.thresholds.empty() && std::exchange(wish.samples_apart, false))
      return change_to(std::move(wish), must_open);
    if (must_open) throw;
  }
  if (setup_) {
    setup_->is_replaced = true;
    setup_->counter_set.close();
  }
  current_ = setup.get();
  if (setup_ && setup_->has_started) retired_.add(std::move(setup_), &visitors_);
  setup_ = std::move(setup);
  wish_ = std::move(wish);
  wish_.is_frugal = false;
  was_taken_over_ = was_taken_over_ && thread == adding_thread_;
  adding_thread_ = thread;
  adding_process_ = process_generation();
  relatives_ = std::move(relatives);
  static std::atomic<bool> has_warned = false;
  if (loses_heirs) {
    warn_once_of_heirs(
        has_warned,
        "An inherited set has changed, so it counts only the threads and children that start from now on.\n"
        "Add its events and set its thresholds before starting them.");
  }
}

void EventSet::check_target(const countwise_set_options& options) const {
  registry_->session().backend().check_target(target_of(options));
}

void EventSet::configure(const countwise_set_options& options) {
  const Target earlier = target_of(wish_.options);
  const Target target = target_of(options);
  if (target == earlier && options.may_rotate == wish_.options.may_rotate) return;
  Target in_earlier_domain = target;
  in_earlier_domain.modes = earlier.modes;
  // Linux cannot change an open event, and a new one would not count the heirs.
  const bool must_wait = in_earlier_domain == earlier && has_heirs();
  // PAPI lets the granularity change even while the set runs.
  if (!setup_ || must_wait || is_running_) {
    static std::atomic<bool> has_warned = false;
    if (must_wait && target.modes != earlier.modes) {
      warn_once_of_heirs(
          has_warned,
          "Threads or children have inherited the set, so it keeps its earlier domain until the next add.\n"
          "Set the domain before adding the events.");
    }
    wish_.options = options;
    return;
  }
  SetWish wish = wish_;
  wish.options = options;
  // A new domain, say, leaves the set with the thread that added to it, whoever asks.
  if (target.thread == Target::calling_thread && counts_another_thread() &&
      registry_->session().backend().is_alive(adding_thread_)) {
    wish.options.thread = adding_thread_;
  }
  change_to(std::move(wish), true);
  wish_.options = options;
}

bool EventSet::has_events(std::span<const int> events) const noexcept {
  return std::ranges::equal(events, wish_.events);
}

void EventSet::update(std::span<const int> events) {
  std::vector<int> added;
  std::ranges::copy_if(events, std::back_inserter(added), [&](int event) {
    return event != COUNTWISE_NO_EVENT && std::ranges::count(wish_.events, event) == 0;
  });
  SetWish wish = wish_;
  wish.events.assign(events.begin(), events.end());
  std::erase_if(wish.thresholds,
                [&](const auto& entry) { return std::ranges::count(events, entry.first) == 0; });
  std::erase_if(wish.forbidden,
                [&](const auto& entry) { return std::ranges::count(events, entry.first) == 0; });
  try {
    // Taking an event out never fails. If what is left cannot be opened, the start says so.
    change_to(wish, !added.empty());
  } catch (const Error& error) {
    if (error.cause() != Cause::permission || added.size() != 1 || wish.options.kernel != 0 ||
        !is_in_kernel_only_here(registry_->meaning(added.front()).quantity)) {
      throw;
    }
    wish.forbidden[added.front()] = error.problem() + "\n" + error.remedy();
    change_to(std::move(wish), true);
  }
  for (const int event : added) print_caution(registry_->meaning(event).quantity);
}

bool EventSet::change_thresholds(std::span<const int> thresholds) noexcept {
  for (std::size_t position = 0; position < thresholds.size(); ++position) {
    if (thresholds[position] != 0 && !wish_.thresholds.contains(wish_.events[position])) return false;
  }
  if (!setup_) return true;
  for (const SetLayout::Output& output : setup_->layout->outputs) {
    const auto found = wish_.thresholds.find(wish_.events[output.position]);
    if (found == wish_.thresholds.end()) continue;
    found->second = thresholds[output.position];
    setup_->counter_set.set_period(output.quantity, period_for(found->second, output.weight));
  }
  return true;
}

void EventSet::set_thresholds(std::span<const int> thresholds, int signal) {
  SetWish wish = wish_;
  wish.signal = signal;
  wish.samples_apart = true;
  wish.thresholds.clear();
  for (std::size_t position = 0; position < thresholds.size(); ++position) {
    if (thresholds[position] > 0) wish.thresholds[wish.events[position]] = thresholds[position];
  }
  change_to(std::move(wish), true);
}

bool EventSet::counts_another_thread() const noexcept {
  return wish_.options.thread == Target::calling_thread && adding_process_ == process_generation() &&
         adding_thread_ != registry_->session().backend().thread_id();
}

bool EventSet::is_with_its_adder() const noexcept {
  return !was_taken_over_ && registry_->session().backend().is_alive(adding_thread_);
}

bool EventSet::move_to_calling_thread() noexcept {
  const Session& session = registry_->session();
  const bool keeps_plan = !session.places_threads() && session.machine().core_pmus.size() <= 1;
  if (wish_.options.inherit != 0 || !keeps_plan || !counter_set().move_to_calling_thread()) return false;
  adding_thread_ = session.backend().thread_id();
  was_taken_over_ = true;
  return true;
}

void EventSet::count_calling_thread() {
  change_to(wish_, true);
  was_taken_over_ = true;
}

void EventSet::prepare() {
  Setup& current = setup();
  if (!current.has_started.load(std::memory_order_relaxed) && !current.has_started.exchange(true))
    warn_at_first_start(*current.layout);
  has_failed_this_run_.store(false, std::memory_order_relaxed);
  try {
    current.counter_set.prepare();
  } catch (const Error& error) {
    rethrow_with_papi_remedy(error, current.counter_set);
  }
}

void EventSet::begin() {
  is_running_.store(true, std::memory_order_relaxed);
  try {
    counter_set().begin();
  } catch (const Error& error) {
    rethrow_with_papi_remedy(error, counter_set());
  }
#ifdef _WIN32
  registry_->session().print_notes_once();
#endif
}

void EventSet::stop() noexcept {
  if (counter_set().has_stopped_event() && warning_mode() != WarningMode::off &&
      !has_warned_.exchange(true)) {
    print_lines(
        "A sampled event stood still for part of the run, so its count is too low.\n"
        "Keep its signal unblocked, and return from its handler, or count it in a set with no overflow.");
  }
  counter_set().stop();
  is_running_.store(false, std::memory_order_relaxed);
}

countwise_result EventSet::read_and_reset(long long* values) noexcept {
  const Visitors::Visit visit(visitors_);
  Setup& current = setup();
  if (current.is_plain && current.counter_set.read_plainly_and_reset(values)) return COUNTWISE_OK;
  const countwise_result result = read_and_publish(values, false);
  if (result == COUNTWISE_OK) reset();
  return result;
}

countwise_result EventSet::read_and_publish(long long* values, bool is_provisional) noexcept {
  const Visitors::Visit visit(visitors_);
  Setup& current = setup();
  COUNTWISE_STACK_ARRAY(Reading, readings, current.counter_set.request().quantities.size());
  current.counter_set.read_into(readings, is_provisional);
  // Another thread has stopped and changed the set meanwhile, which the caller finds out for itself.
  if (current.is_replaced) return COUNTWISE_OK;
  for (const SetLayout::Output& output : current.layout->outputs) {
    Reading& reading = readings[output.quantity];
    if (output.view == View::value && !output.is_whole && !fits_in_millionths(reading.value))
      reading = not_measured(Reason::too_large);
  }
  bool all_exact = true;
  for (const SetLayout::Output& output : current.layout->outputs) {
    const Reading& reading = readings[output.quantity];
    values[output.position] = papi_value(reading, output.view, output.is_whole);
    all_exact = all_exact && reading.status == Status::exact;
  }
  for (const SetLayout::Output& stray : current.layout->strays)
    values[stray.position] = papi_value(Reading(), stray.view, true);
  if (const std::optional<SetLayout::Output>& packed = current.layout->packed_topdown)
    values[packed->position] = packed_topdown(readings.subspan(packed->quantity));
  return all_exact ? COUNTWISE_OK : judge(current.counter_set, readings);
}

// PAPI cannot stop a set while its reads fail, so a run fails once, and gives -1 from then on.
countwise_result EventSet::judge(const CounterSet& counter_set, std::span<const Reading> readings) noexcept {
  const CountOptions& options = counter_set.options();
  const auto is_lost = [](const Reading& reading) {
    return reading.reason == Reason::counters_lost || reading.reason == Reason::read_failed;
  };
  const bool has_lost =
      options.may_rotate
          ? std::ranges::any_of(options.exact,
                                [&](std::size_t quantity) { return is_lost(readings[quantity]); })
          : std::ranges::any_of(readings, is_lost);
  const bool may_fail = !has_failed_this_run_ && (has_lost || warning_mode() == WarningMode::error);
  const bool may_warn = !has_warned_ && warning_mode() != WarningMode::off;
  if (!may_fail && !may_warn) return COUNTWISE_OK;

  FixedMessage message;
  describe_warnings(counter_set, readings, message);
  if (message.empty()) return COUNTWISE_OK;
  if (may_fail)
    message.next_line() << "This call fails. If it was PAPI_stop, call that again to stop the set.";
  if (!has_warned_.exchange(true) && may_warn) message.print();
  if (!may_fail) return COUNTWISE_OK;
  has_failed_this_run_ = true;
  message.keep_as_last_error();
  return COUNTWISE_LOST;
}

void EventSet::describe(const Overflow& found, countwise_overflow& overflow) const noexcept {
  overflow.position = static_cast<int>(setup().layout->outputs[found.event].position);
  overflow.address = reinterpret_cast<void*>(static_cast<std::uintptr_t>(found.address));
}

bool EventSet::pause(int source, countwise_overflow& overflow) noexcept {
  Overflow found{};
  if (!counter_set().pause(source, found)) return false;
  describe(found, overflow);
  return true;
}

bool EventSet::take_unhandled(countwise_overflow& overflow) noexcept {
  Overflow found{};
  if (!counter_set().take_unhandled(found)) return false;
  describe(found, overflow);
  return true;
}

}  // namespace countwise
