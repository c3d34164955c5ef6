#include <algorithm>
#include <cmath>

#include "analysis/measurements.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// Of both sides together, as for functions.
constexpr double least_object_share = 0.0025;

struct ObjectAmount {
  double amount = 0;
  double samples = 0;  // that it rests on
};

struct ObjectMeasure {
  const char *name, *unit;
  std::function<ObjectAmount(const DataObject&)> amount_of;
};

std::vector<ObjectMeasure> object_measures() {
  const auto weight_of = [](Access access) {
    return [=](const DataObject& object) {
      return ObjectAmount{object.accesses[access].weight,
                          static_cast<double>(object.accesses[access].samples)};
    };
  };
  const auto latency = [](const DataObject& object) {
    ObjectAmount sum;
    for (const Accesses& some : object.accesses) {
      sum.amount += some.latency;
      // Latencies differ about as much as their mean, which doubles the variance.
      if (some.latency > 0) sum.samples += static_cast<double>(some.samples) * some.timed / some.weight / 2;
    }
    return sum;
  };
  const auto from_memory = [](const DataObject& object) {
    const Accesses& loads = object.accesses[Access::load];
    return ObjectAmount{
        loads.from_memory(),
        loads.weight > 0 ? static_cast<double>(loads.samples) * loads.from_memory() / loads.weight : 0};
  };
  return {{"latency", "cycles", latency},
          {"loads from memory", "", from_memory},
          {"loads", "", weight_of(Access::load)},
          {"stores", "", weight_of(Access::store)},
          {"accesses", "", weight_of(Access::other)},
          {"first touches", "B", weight_of(Access::fault)}};
}

// An edit moves lines and addresses. So an object keeps its own only if both sides have the same ones.
class MatchedObjects {
 public:
  MatchedObjects(const Measurements& before, const Measurements& after) {
    for (const Measurements* const side : {&before, &after}) {
      for (const Report* const run : side->runs) {
        for (const DataObject& object : run->data.objects)
          labels_[without_line(object)][side == &before ? 0 : 1].insert(object.label());
      }
    }
  }

  std::string name_of(const DataObject& object) const {
    const auto& [earlier, later] = labels_.at(without_line(object));
    return earlier == later || earlier.empty() || later.empty() ? object.label() : without_line(object);
  }

 private:
  static std::string without_line(const DataObject& object) {
    if (object.line == 0) return object.name.substr(0, object.name.rfind(" at 0x"));
    return formatted("{} ({})", object.variable.empty() ? "blocks" : object.variable,
                     file_name_of(object.file));
  }

  std::map<std::string, std::array<std::set<std::string>, 2>> labels_;
};

void add_object_measure(const ObjectMeasure& measure, const MatchedObjects& matched,
                        const std::vector<std::pair<Measurements*, const Report*>>& runs) {
  std::map<std::string, std::vector<ObjectAmount>> by_run;
  std::vector<ObjectAmount> totals(runs.size());
  double all = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const DataObject& object : runs[run].second->data.objects) {
      const ObjectAmount own = measure.amount_of(object);
      for (ObjectAmount* const sum :
           {&by_run.try_emplace(matched.name_of(object), runs.size()).first->second[run], &totals[run]})
        *sum = {sum->amount + own.amount, sum->samples + own.samples};
      all += own.amount;
    }
  }
  // A run with no such sample may have had no way to take one.
  if (std::ranges::count(totals, 0.0, &ObjectAmount::samples) > 0) return;
  for (const auto& [name, amounts] : by_run) {
    double sum = 0;
    for (const ObjectAmount& each : amounts) sum += each.amount;
    if (sum < least_object_share * all) continue;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const auto& [side, report] = runs[run];
      Measurement& measurement = side->of({ChangeScope::Kind::objects, measure.name},
                                          {.name = name, .unit = measure.unit, .better = Better::lower});
      measurement.runs.push_back(amounts[run].amount);
      const ObjectAmount& basis = amounts[run].samples > 0 ? amounts[run] : totals[run];
      measurement.variance += std::pow(basis.amount / basis.samples, 2) * (amounts[run].samples + 1);
      if (report->data.status != Status::exact) measurement.objection = "some of its samples are missing";
    }
  }
}

}  // namespace

void add_data_objects(Measurements& before, Measurements& after) {
  std::vector<std::pair<Measurements*, const Report*>> runs;
  for (Measurements* const side : {&before, &after}) {
    for (const Report* const run : side->runs) {
      if (!run->data.objects.empty()) runs.emplace_back(side, run);
    }
  }
  if (runs.empty()) return;
  if (runs.front().first == runs.back().first) {
    Measurements& lacking = runs.front().first == &before ? after : before;
    lacking.warnings.push_back(formatted(
        "{} has no data objects, so those are not compared. Record it with --data.", lacking.study->path));
    return;
  }
  const MatchedObjects matched(before, after);
  for (const ObjectMeasure& measure : object_measures()) add_object_measure(measure, matched, runs);
}

}  // namespace countwise
