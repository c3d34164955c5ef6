// estimate_bench FOLDER
// Replays the traces in FOLDER through the fake kernel, and prints the mean error of countwise's estimates
// beside that of stock PAPI's method. See docs/estimation.md.
#include <algorithm>
#include <cstdio>
#include <map>

#include "backend/perf/perf_backend.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "count/counter_set.hpp"
#include "fakes/trace.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

constexpr const char* machines[] = {"power10", "skylake", "icelakex", "zen4", "neoverse-n1"};
constexpr int ticks_ms[] = {1, 4};
constexpr std::size_t repeats = 7;
constexpr std::uint64_t millisecond = 1'000'000;
constexpr std::uint64_t read_period = 10 * millisecond;
constexpr double rare_rate = 1e-4;  // an instruction

enum Method { stock, read_once, read_often, methods };
using Values = std::vector<double>;

// One program on one machine. Repeats differ in the events' order and in when the first tick comes.
struct Run {
  const Trace& trace;
  Machine machine;
  std::size_t repeat;
  std::vector<Event> events = events_for(trace, machine, repeat * 2);

  void wait_to_start(FakeKernel& kernel) const {
    const std::uint64_t tick = machine.core_pmus[0].rotation_interval_ms * millisecond;
    kernel.run(tick * repeat / repeats);
  }
};

// Each event is a flexible group of its own, and is scaled by its own times. One that never ran reads 0.
Values stock_values(const Run& run) {
  FakeKernel kernel(run.machine);
  run.wait_to_start(kernel);
  std::vector<int> descriptors(run.events.size());
  for (std::size_t turn = 0; turn < descriptors.size(); ++turn) {
    const std::size_t event = (turn + run.repeat * 2) % descriptors.size();
    perf_event_attr attributes{};
    attributes.type = run.events[event].best().type;
    attributes.config = run.events[event].best().config;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    descriptors[event] = kernel.open(attributes, 0, -1, -1);
  }
  replay(kernel, run.trace, run.events);
  Values values;
  for (const int descriptor : descriptors) {
    std::uint64_t reply[3] = {};
    kernel.read(descriptor, reply, sizeof reply);
    const Values fields(std::begin(reply), std::end(reply));
    values.push_back(reply[2] == 0 ? 0 : fields[0] * fields[1] / fields[2]);
  }
  return values;
}

// A value that was not measured is scored as 0 too.
Values countwise_values(const Run& run, std::uint64_t period) {
  FakeKernel kernel(run.machine);
  perf::PerfBackend backend(kernel, run.machine);
  Request request;
  for (const Event& event : run.events) {
    request.quantities.emplace_back().name = event.name;
    request.quantities.back().operands = {event};
  }
  CountOptions options;
  options.may_rotate = true;
  options.anchors = {run.events.front(), run.events.back()};
  CounterSet counter_set(backend, run.machine, request, options);
  run.wait_to_start(kernel);
  counter_set.start();
  replay(kernel, run.trace, run.events, period, [&] { counter_set.read(true); });
  Values values;
  for (const Reading& reading : counter_set.read()) {
    values.push_back(reading.status == Status::not_measured ? 0 : reading.value);
  }
  return values;
}

struct Score {
  double errors[methods] = {};
  int values = 0;
  int worse = 0;  // where one read of countwise is further from the truth than stock

  void add(const double (&error)[methods]) {
    for (int method = 0; method < methods; ++method) errors[method] += error[method];
    ++values;
    if (error[read_once] > error[stock] + 1e-6) ++worse;
  }
};
using Scores = std::map<std::string, Score>;

void score(const Run& run, const std::string& program, Scores& scores) {
  const Values values[methods] = {stock_values(run), countwise_values(run, 0),
                                  countwise_values(run, read_period)};
  Values truths(run.events.size());
  for (const Trace::Interval& interval : run.trace.intervals) {
    std::ranges::transform(truths, interval.counts, truths.begin(), std::plus());
  }
  // Without instructions and cycles, which countwise has exactly wherever they have counters of their own.
  for (std::size_t event = 1; event + 1 < truths.size(); ++event) {
    double error[methods];
    for (int method = 0; method < methods; ++method) {
      error[method] = std::abs(values[method][event] - truths[event]) / truths[event];
    }
    const bool is_rare = truths[event] < rare_rate * truths[0];
    scores["all events"].add(error);
    scores[is_rare ? "all rare events" : "all frequent events"].add(error);
    if (is_rare) continue;
    for (const std::string& row :
         {"event " + run.events[event].name, "machine " + run.machine.name, "program " + program,
          formatted("tick {} ms", run.machine.core_pmus[0].rotation_interval_ms)}) {
      scores[row].add(error);
    }
  }
}

void print(const Scores& scores) {
  std::puts("Mean error, in per cent. The rows after the first three are of frequent events.");
  std::printf("%-22s %7s %7s %10s %6s %12s %6s %8s\n", "", "values", "stock", "one read", "ratio",
              "every 10 ms", "ratio", "worse in");
  for (const auto& [name, row] : scores) {
    const double percent = 100.0 / row.values;
    std::printf("%-22s %7d %7.2f %10.2f %6.2f %12.2f %6.2f %7.0f%%\n", name.c_str(), row.values,
                row.errors[stock] * percent, row.errors[read_once] * percent,
                row.errors[read_once] / row.errors[stock], row.errors[read_often] * percent,
                row.errors[read_often] / row.errors[stock], row.worse * percent);
  }
}

void score_trace(const std::string& folder, const std::string& file, Scores& scores) {
  const Trace trace = load_trace(folder + '/' + file);
  for (const char* const name : machines) {
    Machine machine = builtin_machine(name);
    for (const int tick : ticks_ms) {
      machine.core_pmus[0].rotation_interval_ms = tick;
      for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
        score({trace, machine, repeat}, file.substr(0, file.rfind('.')), scores);
      }
    }
  }
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> files = list_folder(count == 2 ? arguments[1] : "");
  if (files.empty()) {
    std::fputs("usage: estimate_bench FOLDER, such as tests/bench/traces/held-out\n", stderr);
    return 2;
  }
  Scores scores;
  for (const std::string& file : files) score_trace(arguments[1], file, scores);
  print(scores);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "estimate_bench: %s\n", error.what());
  return 1;
}
