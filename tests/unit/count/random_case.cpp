#include "unit/count/random_case.hpp"

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <random>

#include "core/format.hpp"
#include "metric/formula_builder.hpp"

namespace countwise::test {
namespace {

using Kind = Step::Kind;

struct Code {
  std::uint64_t config;
  std::uint64_t config1 = 0;
  std::uint64_t alternative = 0;
};

// Between them they meet each of a family's rules.
std::vector<Code> codes_of(const Machine& machine) {
  const std::string& model = machine.core_pmus[0].model;
  if (model == "power10") {
    return {{0x100fe, 0, 0x500fa},
            {0x100f0, 0, 0x600f4},
            {0x100fc},
            {0x3e054, 0, 0x400f0},
            {0x4d05e},
            {0x45050},
            {0x4d052},
            {0x40b8},
            {0xe884},
            {0x2d010},
            {0x16080},
            {0x10000026080},
            {0x20000036080, 0, 0x46880},
            {0x2c240},
            {0x301e8},
            {0x67200301ea},
            {0x2},
            {0x1e}};
  }
  if (model == "power9") {
    return {{0x2},     {0x1e},    {0x100fc}, {0x3e054, 0, 0x400f0},
            {0x4d05e}, {0x400f6}, {0x2c04e}, {0x200f2},
            {0x40b8},  {0x46080}, {0x46882}, {0x301e8}};
  }
  if (machine.architecture == "arm64") {
    return {{0x11}, {0x08}, {0x01}, {0x03}, {0x04}, {0x05}, {0x10}, {0x21}, {0x23}, {0x24, 1}, {0x36, 1}};
  }
  if (model.starts_with("zen")) {
    return {{0x76}, {0xc0}, {0xc2}, {0xc3}, {0x0103}, {0x0203}, {0x0403}, {0xff03}, {0x40}, {0x0964}};
  }
  std::vector<Code> codes = {{0x3c},   {0xc0},   {0xc4},   {0xc5},   {0x01d1}, {0x02d1},
                             {0x08d1}, {0x81d0}, {0x0151}, {0x412e}, {0x14a3}};
  if (model.empty()) return codes;
  const std::uint64_t off_core = model.ends_with("rapids") || model == "alderlake-p" ? 0x012a : 0x01b7;
  codes.insert(codes.end(), {{0x0300},
                             {0x01c6, 0x12},
                             {0x01c6, 0x13},
                             {off_core, 0x10001},
                             {off_core, 0x10002},
                             {off_core, 0x10004}});
  if (model != "skylake" && model != "sierraforest")
    codes.insert(codes.end(), {{0x0400}, {0x8000}, {0x8300}, {0x08a4}});
  return codes;
}

Event generic_event(const Machine& machine, const char* name, perf_hw_id id) {
  Event event{name, {}};
  for (int pmu = 0; pmu < std::ssize(machine.core_pmus); ++pmu) {
    event.add(generic_encoding(machine, id, pmu));
  }
  return event;
}

struct Venue {
  Machine machine;
  std::vector<Event> events;  // instructions and cycles first
};

Venue venue_of(const Machine& machine) {
  Venue venue{machine,
              {generic_event(machine, "instructions", PERF_COUNT_HW_INSTRUCTIONS),
               generic_event(machine, "cycles", PERF_COUNT_HW_CPU_CYCLES),
               generic_event(machine, "branch-misses", PERF_COUNT_HW_BRANCH_MISSES),
               {"page-faults", {software_encoding(PERF_COUNT_SW_PAGE_FAULTS)}}}};
  venue.machine.pmu_files.clear();  // slow to copy, and only the catalog reads them
  for (const Code& code : codes_of(machine)) {
    Event& event = venue.events.emplace_back();
    event.name = formatted("r{:x}/{:x}", code.config, code.config1);
    event.parts = {raw_encoding(machine, code.config, code.config1)};
    if (code.alternative != 0) event.add(raw_encoding(machine, code.alternative));
    // The small cores of a hybrid machine have only some of the events.
    const bool is_everywhere =
        machine.core_pmus.size() > 1 && (code.config & 0xff) >= 0xc0 && code.config1 == 0;
    if (is_everywhere) event.add(raw_encoding(machine, code.config, 0, 1));
  }
  return venue;
}

const std::vector<Venue>& venues() {
  static const std::vector<Venue> all = [] {
    std::vector<Venue> found;
    for (const std::string& name : builtin_machine_names()) found.push_back(venue_of(builtin_machine(name)));
    for (const char* const twice : {"power10", "alderlake"})
      found.push_back(venue_of(builtin_machine(twice)));
    found.push_back(venue_of(unknown_machine(3)));
    return found;
  }();
  return all;
}

// Uses none of the standard distributions, whose results differ between libraries.
class Author {
 public:
  explicit Author(unsigned seed) : random_(seed), venue_(venues()[pick(venues().size())]) {
    plot_.seed = seed;
  }

  RandomCase write() {
    plot_.machine = venue_.machine;
    if (plot_.machine.architecture == "x86" && one_in(3)) plot_.machine.smt = false;
    plot_.machine.watchdog = one_in(4);
    plot_.is_steady = plot_.machine.core_pmus.size() == 1;
    choose_options();
    choose_request();
    choose_steps();
    return std::move(plot_);
  }

 private:
  std::uint64_t pick(std::uint64_t choices) { return random_() % choices; }
  bool one_in(std::uint64_t choices) { return pick(choices) == 0; }
  const Event& any_event() { return venue_.events[pick(venue_.events.size())]; }

  void choose_options() {
    CountOptions& options = plot_.options;
    options.may_rotate = !one_in(3);
    options.keep_armed = one_in(2);
    if (options.may_rotate && !one_in(4)) options.anchors = {venue_.events[0], venue_.events[1]};
    plot_.user_access = one_in(2);
    // A call's own time is in the kernel, where only the fake knows how much of it a counter saw.
    if (one_in(3)) plot_.call_time = 100 + pick(3000);
    if (plot_.call_time == 0 && one_in(3)) options.target.modes = user_mode | kernel_mode;
    if (plot_.call_time != 0) plot_.is_steady = false;

    const std::uint64_t target = pick(12);
    options.target.inherit = target == 0 || target == 1;
    plot_.attaches = target == 1 || target == 2;
    if (target == 3) options.target.thread = Target::every_thread;
    if (target == 3 || target == 4) {
      options.target.cpu = 0;
      plot_.is_steady = false;
    }
  }

  Quantity any_quantity() {
    Quantity quantity;
    const Event& first = any_event();
    quantity.name = first.name;
    quantity.operands = {first};
    if (!one_in(5)) return quantity;

    const Event& second = any_event();
    const std::uint64_t choice = pick(3);
    constexpr Operation operations[] = {Operation::add, Operation::subtract, Operation::divide};
    FormulaBuilder builder;
    const FormulaBuilder::Term left = builder.operand(first);
    builder.finish(builder.apply(operations[choice], left, builder.operand(second)), quantity);
    quantity.kind = QuantityKind::metric;
    quantity.name = formatted("{} {} {}", first.name, "+-/"[choice], second.name);
    return quantity;
  }

  void choose_request() {
    const std::size_t size = 1 + pick(plot_.options.may_rotate ? 12 : 4);
    while (plot_.request.quantities.size() < size) plot_.request.quantities.push_back(any_quantity());
    if (size > 2 && one_in(8)) plot_.request.bonds.push_back({{0, 1 + pick(size - 1)}, one_in(2)});
    plot_.other_order.resize(size);
    std::iota(plot_.other_order.begin(), plot_.other_order.end(), 0);
    if (!one_in(3)) return;
    for (std::size_t last = size - 1; last > 0; --last) {
      std::swap(plot_.other_order[last], plot_.other_order[pick(last + 1)]);
    }
  }

  // From a few instructions to several turns of the rotation.
  std::uint64_t any_time() { return 1 + pick(one_in(4) ? 2000 : one_in(2) ? 3'000'000 : 30'000'000); }

  Step any_work() {
    const std::uint64_t choice = pick(12);
    if (choice == 0) return {Kind::sleep, any_time()};
    if (choice == 1) return {Kind::run_child, any_time()};
    if (choice == 2 || choice == 3) return {Kind::migrate, one_in(2) ? 0 : plot_.machine.size.cpus - 1U};
    if (choice > 5) return {Kind::run, any_time()};
    plot_.is_steady = false;
    return choice == 4 ? Step{Kind::run_in_kernel, any_time()} : Step{Kind::change_rate, random_()};
  }

  Step any_trouble() {
    plot_.is_undisturbed = false;
    const std::uint64_t choice = pick(10);
    if (choice == 0) return {Kind::hold_counters, ~CounterMask{0}};
    if (choice < 3) return {Kind::hold_counters, counter_bit(static_cast<int>(pick(10)))};
    if (choice == 3) return {Kind::hold_event, random_()};
    if (choice == 4) return {Kind::start_watchdog};
    if (choice < 7) return {Kind::release};
    return {choice == 7 ? Kind::mend_calls : Kind::break_call, random_()};
  }

  void choose_steps() {
    std::vector<Step>& steps = plot_.steps;
    const bool has_trouble = !one_in(3);
    while (has_trouble && one_in(3)) steps.push_back(any_trouble());
    if (one_in(4)) steps.push_back(any_work());
    steps.push_back({Kind::start});
    for (std::uint64_t left = 3 + pick(14); left > 0; --left) {
      const std::uint64_t choice = pick(20);
      constexpr Kind calls[] = {Kind::start, Kind::reset, Kind::stop, Kind::read, Kind::read, Kind::read};
      if (choice < std::size(calls)) steps.push_back({calls[choice]});
      if (choice >= std::size(calls))
        steps.push_back(has_trouble && choice < 10 ? any_trouble() : any_work());
      if (steps.back().kind == Kind::stop) steps.insert(steps.end(), {any_work(), {Kind::start}});
    }
    steps.push_back({Kind::read});
  }

  std::mt19937_64 random_;
  const Venue& venue_;
  RandomCase plot_;
};

void break_call(FakeKernel& kernel, std::uint64_t random) {
  constexpr int errors[] = {EMFILE, EACCES, ENOENT, EINVAL, ENOMEM, EBUSY, EIO};
  const auto call = static_cast<FakeKernel::Call>(random % 4);
  const int error = errors[random / 4 % std::size(errors)];
  const std::uint64_t number = random / 1000 % 12;
  number == 0 ? kernel.fail_every(call, error) : kernel.fail_nth(call, number, error);
}

}  // namespace

RandomCase random_case(unsigned seed) {
  return Author(seed).write();
}

void disturb(FakeKernel& kernel, const RandomCase& plot, const Step& step) {
  const std::vector<Quantity>& quantities = plot.request.quantities;
  const Event& event = quantities[step.amount % quantities.size()].operands[0];
  const Encoding& encoding = event.best();
  if (step.kind == Kind::run || step.kind == Kind::run_child) kernel.run(step.amount);
  if (step.kind == Kind::run_in_kernel) kernel.run_in_kernel(step.amount);
  if (step.kind == Kind::sleep) kernel.sleep(step.amount);
  if (step.kind == Kind::migrate) kernel.move_to_cpu(static_cast<int>(step.amount));
  if (step.kind == Kind::change_rate) kernel.set_rate(event, static_cast<double>(step.amount / 100 % 8) / 2);
  if (step.kind == Kind::hold_counters) kernel.hold_counters(step.amount);
  if (step.kind == Kind::hold_event && encoding.type != software_type) kernel.hold_event(encoding);
  if (step.kind == Kind::start_watchdog) kernel.set_watchdog(true);
  if (step.kind == Kind::release) kernel.release_all();
  if (step.kind == Kind::break_call) break_call(kernel, step.amount);
  if (step.kind == Kind::mend_calls) kernel.stop_failing();
}

}  // namespace countwise::test
