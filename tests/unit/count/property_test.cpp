// Seeded sessions of CounterSet, over the real planner and perf backend and the fake kernel.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "backend/perf/perf_backend.hpp"
#include "core/format.hpp"
#include "count/counter_set.hpp"
#include "unit/allocations.hpp"
#include "unit/count/random_case.hpp"
// Last, because Check's macros break the standard headers.
#include "core/settings.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// What a session showed, in the order of the case's own request.
struct Outcome {
  std::vector<std::tuple<Status, Reason, double, double>> readings;
  std::vector<Cause> refusals;

  bool operator==(const Outcome&) const = default;
};

class Playback {
 public:
  // Quantity i of the case is asked for at `positions[i]`.
  Playback(const RandomCase& plot, const std::vector<std::size_t>& positions)
      : plot_(plot), positions_(positions), kernel_(plot.machine), backend_(kernel_, plot.machine) {
    kernel_.set_call_time(plot.call_time);
    kernel_.set_user_access(plot.user_access);
    for (const Quantity& quantity : plot.request.quantities) {
      for (const Event& event : quantity.operands) kernel_.alias(event);
    }
  }

  Outcome play() {
    CountOptions options = plot_.options;
    if (plot_.attaches) options.target.thread = worker_ = kernel_.spawn_thread();
    counter_set_.emplace(backend_, plot_.machine, reordered_request(), options);
    for (const Step& step : plot_.steps) perform(step);
    counter_set_.reset();
    require(kernel_.open_descriptors() == 0 && kernel_.mappings() == 0, "a descriptor or a page leaked");
    require(kernel_.misuses() == 0, "a closed descriptor or a forbidden counter was used");
    return outcome_;
  }

 private:
  void require(bool holds, const char* problem) const {
    if (holds) return;
    ck_abort_msg("seed %u on %s: %s%s", plot_.seed, plot_.machine.name.c_str(), problem, subject().c_str());
  }

  std::string subject() const {
    if (reading_ == nullptr) return "";
    return formatted(": {} is {} ({}, coverage {}, {}), truly {}", quantity_->name, reading_->value,
                     name_of(reading_->status), reading_->coverage, describe(reading_->reason), truth_);
  }

  Request reordered_request() const {
    Request request = plot_.request;
    for (std::size_t index = 0; index < positions_.size(); ++index) {
      request.quantities[positions_[index]] = plot_.request.quantities[index];
    }
    for (Bond& bond : request.bonds) {
      for (std::size_t& quantity : bond.quantities) quantity = positions_[quantity];
      std::ranges::sort(bond.quantities);
    }
    return request;
  }

  void perform(const Step& step) {
    using enum Step::Kind;
    if (step.kind == start) return restart();
    if (step.kind == read) return check_readings();
    if (step.kind == reset && running_) {
      counter_set_->reset();
      return begin_interval();
    }
    if (step.kind == stop && std::exchange(running_, false)) return counter_set_->stop();
    if (step.kind == run_child) return work_as(kernel_.spawn_thread(), step);
    if (step.kind == run || step.kind == run_in_kernel || step.kind == sleep || step.kind == migrate) {
      return work_as(worker_, step);
    }
    disturb(kernel_, plot_, step);
  }

  void work_as(int thread, const Step& step) {
    const Target& target = plot_.options.target;
    const int cpu = thread == worker_ || !plot_.attaches ? worker_cpu_ : 0;
    const bool is_followed =
        thread == worker_ || target.thread == Target::every_thread || (target.inherit && !plot_.attaches);
    const bool is_counted = is_followed && (target.cpu == Target::any_cpu || target.cpu == cpu);
    if (!is_counted) add_truths(-1);
    if (thread != FakeKernel::first_thread) kernel_.switch_to_thread(thread);
    disturb(kernel_, plot_, step);
    if (step.kind == Step::Kind::migrate) worker_cpu_ = static_cast<int>(step.amount);
    if (thread != FakeKernel::first_thread) kernel_.switch_to_thread(FakeKernel::first_thread);
    if (!is_counted) add_truths(1);
  }

  // Into what the counts must leave out.
  void add_truths(double sign) {
    for (std::size_t index = 0; index < uncounted_.size(); ++index) {
      for (std::size_t operand = 0; operand < uncounted_[index].size(); ++operand) {
        uncounted_[index][operand] += sign * truth_of(plot_.request.quantities[index].operands[operand]);
      }
    }
  }

  double truth_of(Event event) {
    event.change_encodings([&](Encoding& encoding) { encoding.modes = plot_.options.target.modes; });
    return static_cast<double>(kernel_.truth(event));
  }

  void begin_interval() {
    uncounted_.clear();
    for (const Quantity& quantity : plot_.request.quantities)
      uncounted_.emplace_back(quantity.operands.size());
    add_truths(1);
    highest_.assign(positions_.size(), 0);
  }

  void restart() {
    if (std::exchange(running_, false)) counter_set_->stop();
    const std::uint64_t failures = kernel_.injected_failures();
    try {
      counter_set_->start();
      running_ = true;
      begin_interval();
    } catch (const Error& error) {
      outcome_.refusals.push_back(error.cause());
      const bool may_conflict = !plot_.options.may_rotate || !plot_.request.bonds.empty();
      const bool is_conflict = error.cause() == Cause::conflict || error.cause() == Cause::counters_taken;
      const bool has_excuse =
          kernel_.injected_failures() > failures || (is_conflict && (may_conflict || !plot_.is_undisturbed));
      require(has_excuse && !error.remedy().empty(), error.what());
    }
  }

  void check_readings() {
    if (!running_) return;
    const std::size_t earlier_allocations = allocations;
    const std::span<const Reading> readings = counter_set_->read();
    require(allocations == earlier_allocations, "read() allocated");
    for (std::size_t index = 0; index < positions_.size(); ++index) {
      quantity_ = &plot_.request.quantities[index];
      reading_ = &readings[positions_[index]];
      std::vector<double> operands;
      for (const Event& event : quantity_->operands) {
        operands.push_back(truth_of(event) - uncounted_[index][operands.size()]);
      }
      truth_ = quantity_->formula.evaluate(operands);
      check_status(*reading_);
      if (reading_->status != Status::not_measured) check_value(*reading_, highest_[index]);
      outcome_.readings.emplace_back(reading_->status, reading_->reason, reading_->coverage, reading_->value);
    }
    reading_ = nullptr;
  }

  void check_status(const Reading& reading) const {
    const bool is_exact = reading.status == Status::exact;
    require(is_exact == (reading.reason == Reason::none), "the reason does not go with the status");
    require(reading.coverage >= 0 && reading.coverage <= 1, "the coverage is out of range");
    require(!is_exact || reading.coverage == 1, "an exact value has partial coverage");
    require(reading.status != Status::estimated || reading.coverage > 0, "an estimate has no coverage");
    require(
        plot_.options.may_rotate || reading.status != Status::estimated || reading.reason == Reason::partial,
        "an exact set gave an estimate");
    if (!plot_.is_undisturbed) return;
    require(reading.reason != Reason::counters_taken && reading.reason != Reason::counters_lost &&
                reading.reason != Reason::read_failed,
            "a fault that never happened was blamed");
  }

  void check_value(const Reading& reading, double& highest) const {
    require(std::isfinite(reading.value), "the value is not a number");
    if (reading.status == Status::exact) {
      require(reading.value == truth_, "an exact value is not the truth");
      require(!quantity_->is_count || reading.count == std::llround(truth_), "the count is not the value");
    }
    if (reading.status == Status::suspect) return require(reading.value < 0, "a possible value is suspect");
    if (!quantity_->is_monotonic) return;
    require(reading.value >= highest, "a count went down");
    highest = reading.value;
    // Counts are whole, and scaling multiplies what they were rounded by.
    const double rounding = 4 / reading.coverage + truth_ * 1e-3;
    require(!plot_.is_steady || std::abs(reading.value - truth_) <= rounding, "a steady rate was misjudged");
  }

  const RandomCase& plot_;
  const std::vector<std::size_t>& positions_;
  FakeKernel kernel_;
  perf::PerfBackend backend_;
  std::optional<CounterSet> counter_set_;
  bool running_ = false;
  int worker_ = FakeKernel::first_thread;
  int worker_cpu_ = 0;
  std::vector<std::vector<double>> uncounted_;
  std::vector<double> highest_;
  Outcome outcome_;
  // What is being checked, for the message.
  const Quantity* quantity_ = nullptr;
  const Reading* reading_ = nullptr;
  double truth_ = 0;
};

// A quarter of the 10,000, which keeps each test well inside its time limit under the sanitizers.
void check_sessions(unsigned quarter) {
  // For the builds that only repeat the native one's tests.
  const bool is_sample = flag_setting("TEST_FEW_SEEDS", false);
  const unsigned sessions = is_sample ? 250 : 2500;
  std::map<Status, unsigned> statuses;
  std::map<Reason, unsigned> reasons;
  for (unsigned seed = quarter * sessions + 1; seed <= (quarter + 1) * sessions; ++seed) {
    const RandomCase plot = random_case(seed);
    std::vector<std::size_t> positions(plot.request.quantities.size());
    std::iota(positions.begin(), positions.end(), 0);
    const Outcome outcome = Playback(plot, positions).play();
    if (plot.other_order != positions && Playback(plot, plot.other_order).play() != outcome) {
      ck_abort_msg("seed %u on %s: the order of the request changed the outcome", seed,
                   plot.machine.name.c_str());
    }
    for (const auto& [status, reason, coverage, value] : outcome.readings) {
      ++statuses[status];
      ++reasons[reason];
    }
  }
  if (is_sample) return;
  // The sessions must reach what they are meant to check.
  ck_assert_uint_gt(statuses[Status::exact], sessions);
  ck_assert_uint_gt(statuses[Status::estimated], sessions);
  for (const Reason reason : {Reason::rotated, Reason::counters_taken, Reason::never_scheduled,
                              Reason::counters_lost, Reason::never_ran, Reason::division_by_zero,
                              Reason::negative, Reason::partial, Reason::read_failed}) {
    ck_assert_msg(reasons[reason] >= 20, "too rare: %s", std::string(describe(reason)).c_str());
  }
}

}  // namespace

TEST(random_sessions_keep_the_promise_first_quarter) {
  check_sessions(0);
}

TEST(random_sessions_keep_the_promise_second_quarter) {
  check_sessions(1);
}

TEST(random_sessions_keep_the_promise_third_quarter) {
  check_sessions(2);
}

TEST(random_sessions_keep_the_promise_fourth_quarter) {
  check_sessions(3);
}
