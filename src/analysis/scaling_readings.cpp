#include <algorithm>

#include "analysis/scaling_steps.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

using ReadingIn = std::function<ScalingReading(const Report&)>;

ScalingReading reading_from(const Value& value) {
  return {.name = {},
          .value = value.status == Status::not_measured ? std::nullopt : std::optional(value.value),
          .status = value.status,
          .reason = value.status == Status::exact ? "" : value.explanation()};
}

ScalingReading unmeasured_reading(std::string reason) {
  return {.name = {}, .status = Status::not_measured, .reason = std::move(reason)};
}

// With the worse of their statuses.
ScalingReading combined(const ScalingReading& one, const ScalingReading& other,
                        double (*operation)(double, double)) {
  ScalingReading result = other.status > one.status ? other : one;
  if (one.value && other.value) result.value = operation(*one.value, *other.value);
  return result;
}

ScalingReading quotient(const ScalingReading& one, const ScalingReading& other, double factor = 1) {
  if (one.value && other.value == 0)
    return unmeasured_reading(std::string(describe(Reason::division_by_zero)));
  ScalingReading result = combined(one, other, [](double left, double right) { return left / right; });
  if (result.value) *result.value *= factor;
  return result;
}

ScalingReading mean_reading(const ScalingSize& size, const ReadingIn& reading_in) {
  const std::vector<const Report*> runs = size.study.timed_runs();
  ScalingReading sum{.name = {}, .value = 0};
  for (const Report* const run : runs)
    sum = combined(sum, reading_in(*run), [](double left, double right) { return left + right; });
  if (sum.value) *sum.value /= static_cast<double>(runs.size());
  return sum;
}

ReadingIn time_reading(const std::string& name) {
  return [name](const Report& run) {
    const NamedValue* const named = value_named(run.time.readings, name);
    return named != nullptr
               ? reading_from(named->value)
               : unmeasured_reading(run.time ? "a run does not have it" : "it takes \"countwise profile\"");
  };
}

// "countwise profile" leaves the waits out of its counts.
bool counts_spinning(const Report& run) {
  return !run.time && (ranks_of(run) > 1 || threads_of(run) > 1);
}

// `names` are the spellings of one event, the usual one first.
ScalingReading count_in(const Report& run, std::string_view names, double Work::*anchor) {
  ScalingReading count = unmeasured_reading("the runs did not count instructions and cycles");
  double sum = 0;
  for (const JobMember& member : run.job.members) sum += member.work.*anchor;
  if (sum > 0) count = {.name = {}, .value = sum};
  for (const std::string_view name : split(names, ' ')) {
    if (const Value* const value = sound_value(run.values, name)) count = reading_from(*value);
  }
  if (count.status != Status::exact || !counts_spinning(run)) return count;
  count.status = Status::estimated;
  count.reason = "the counts include what waiting ranks and threads spin through";
  return count;
}

ScalingReading instructions_in(const Report& run) {
  return count_in(run, "instructions papi_tot_ins", &Work::instructions);
}

ScalingReading cycles_in(const Report& run) {
  return count_in(run, "cycles cpu-cycles papi_tot_cyc", &Work::cycles);
}

ScalingReading ipc_in(const Report& run) {
  return quotient(instructions_in(run), cycles_in(run));
}

// The cycles and the seconds must be of the same work, in the same modes.
ScalingReading clock_rate_in(const Report& run) {
  std::optional<double> seconds =
      run.job.facts.modes == "uk" ? cpu_seconds_of(run) : run.job.facts.user_seconds;
  if (run.time) seconds = run.time.number("compute_seconds");
  return quotient(
      cycles_in(run),
      seconds ? ScalingReading{.name = {}, .value = seconds} : unmeasured_reading("a run has no CPU time"),
      1e-9);
}

void add_readings_of(ScalingSize& size, const ScalingSize& base, ScalingKind kind) {
  const auto add = [&](const std::string& name, const std::string& title, const std::string& parent,
                       ScalingReading reading, const std::string& unit = "") {
    reading.name = name;
    reading.title = title;
    reading.parent = parent;
    reading.unit = unit;
    size.readings.push_back(std::move(reading));
  };
  const double more_work = kind == ScalingKind::weak ? size.ideal_speedup : 1;
  const auto fall_in = [&](const ReadingIn& work) {
    return quotient(mean_reading(base, work), mean_reading(size, work), more_work);
  };
  const auto rise_in = [&](const ReadingIn& rate) {
    return quotient(mean_reading(size, rate), mean_reading(base, rate));
  };
  const ScalingReading parallel = mean_reading(size, time_reading("parallel_efficiency"));
  const ScalingReading computation = fall_in(time_reading("compute_seconds"));
  add("global_efficiency", "Global efficiency", "",
      combined(parallel, computation, [](double left, double right) { return left * right; }));
  const JobTime& time = size.study.timed_runs().front()->time;
  if (time.efficiencies.empty())
    add("parallel_efficiency", "Parallel efficiency", "global_efficiency", parallel);
  std::vector<std::string> outer{"global_efficiency"};
  for (const Efficiency& efficiency : time.efficiencies) {
    outer.resize(efficiency.depth + 1, outer.back());
    const auto same_in = [&](const Report& run) {
      const auto found = std::ranges::find(run.time.efficiencies, efficiency.name, &Efficiency::name);
      return found == run.time.efficiencies.end() ? time_reading(efficiency.name)(run)
                                                  : reading_from(found->value);
    };
    add(efficiency.name, efficiency.title, outer.back(), mean_reading(size, same_in));
    outer.push_back(efficiency.name);
  }
  add("computation_scalability", "Computation scalability", "global_efficiency", computation);
  add("instruction_scalability", "Instructions", "computation_scalability", fall_in(instructions_in));
  add("ipc_scalability", "IPC", "computation_scalability", rise_in(ipc_in));
  add("frequency_scalability", "Clock rate", "computation_scalability", rise_in(clock_rate_in));
  add("instruction_growth", "Growth in instructions", "", rise_in(instructions_in), "times");
  add("ipc", "Instructions per cycle", "", mean_reading(size, ipc_in), "per cycle");
  add("clock_rate", "Clock rate", "", mean_reading(size, clock_rate_in), "GHz");
  if (!time) return;
  add("thread_seconds", "All threads' time", "", mean_reading(size, time_reading("thread_seconds")), "s");
  for (std::size_t part = 0; part < TimeSplit::names.size(); ++part) {
    add(TimeSplit::names.at(part), TimeSplit::titles.at(part), "thread_seconds",
        mean_reading(size, time_reading(TimeSplit::names.at(part))), "s");
  }
}

}  // namespace

std::optional<double> mean_over(const ScalingSize& size,
                                const std::function<std::optional<double>(const Report&)>& number_in) {
  return mean_reading(size,
                      [&](const Report& run) {
                        const std::optional<double> number = number_in(run);
                        return number ? ScalingReading{.name = {}, .value = number} : unmeasured_reading("");
                      })
      .value;
}

std::optional<double> useful_instructions_in(const Report& run) {
  return counts_spinning(run) ? std::nullopt : instructions_in(run).value;
}

void add_readings(Scaling& scaling) {
  for (ScalingSize& size : scaling.sizes) add_readings_of(size, scaling.sizes.front(), scaling.kind);
}

}  // namespace countwise
