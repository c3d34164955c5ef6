// The planner's results and costs. Usage: COUNTWISE_TEST_DATA=FOLDER plan_bench
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "core/error.hpp"
#include "metric/library.hpp"
#include "plan/rotation.hpp"
#include "unit/plan/cases.hpp"
#include "unit/plan/requests.hpp"

namespace countwise::test {
namespace {

template <typename Action>
double cpu_seconds(Action action) {
  const std::clock_t start = std::clock();
  action();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void report(const Case& test) {
  Plan plan;
  const double seconds = cpu_seconds([&] { plan = make_plan(test.request, test.machine); });
  std::printf("%-28s %10zu %6zu %6zu %6zu %8.3f %8.1f\n", test.title.c_str(), test.request.quantities.size(),
              turn_count(plan), test.target, plan.lower_bound, seconds, peak_megabytes());
}

// Metrics of up to three events, from a stock that grows with their number.
void report_scaling() {
  const Machine machine = builtin_machine("power10");
  const Catalog catalog(machine, {});
  std::vector<Event> events;
  for (const EventListing& listing : catalog.list(EventSource::native)) {
    events.push_back(catalog.resolve(listing.name));
  }
  for (const std::size_t count : {50, 500, 5000}) {
    std::mt19937 random(1);
    const std::vector<Event> stock = pick(random, events, std::min(count, events.size()));
    report({"power10, random metrics", machine, random_metrics(random, stock, count, 3), 0});
  }
}

// What each PAPI_add_named_event costs the planner, for the last of these events.
void report_add(const char* machine_name, const std::string& events, bool may_rotate) {
  constexpr int repeats = 2000;
  const Machine machine = builtin_machine(machine_name);
  const Request request = Library(machine, {}).parse_request({events}, {});
  PlanOptions options;
  options.may_rotate = may_rotate;
  const char* outcome = may_rotate ? "may rotate" : "exact";
  const double seconds = cpu_seconds([&] {
    for (int i = 0; i < repeats; ++i) {
      try {
        check_plannable(request, machine, options);
      } catch (const Error&) {
        outcome = "conflict";
      }
    }
  });
  std::printf("%-12s add number %zu, %-10s %6.1f us\n", machine_name, request.quantities.size(), outcome,
              seconds / repeats * 1e6);
}

void run(const std::string& data) {
  std::printf("%-28s %10s %6s %6s %6s %8s %8s\n", "request", "quantities", "groups", "target", "bound",
              "CPU s", "peak MB");
  for (const int free_counters : {6, 2, 1}) report(neoverse_metrics(free_counters));
  for (const auto make : {ice_lake_tree, power10_cpi_group, power10_metrics, ice_lake_metrics})
    report(make(data));
  report_scaling();
  const std::string presets = "PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_L1_DCM,PAPI_L2_DCM";
  const std::string more = presets + ",PAPI_BR_INS,PAPI_BR_MSP,PAPI_L3_DCM,PAPI_L1_ICM";
  report_add("power10", presets, false);
  report_add("power10", more, false);
  report_add("power10", more, true);
  report_add("icelakex", "cycles,instructions,rc4,rc5,r1d1,r2d1,r4d1,r8d1", false);
  report_add("neoverse-n1", "r1,r2,r3,r4,r5,r8,r11", false);
}

}  // namespace
}  // namespace countwise::test

int main() {
  const char* const data = std::getenv("COUNTWISE_TEST_DATA");
  try {
    if (data == nullptr) throw std::runtime_error("Set COUNTWISE_TEST_DATA to the folder of test data.");
    countwise::test::run(std::string(data) + "/");
  } catch (const std::exception& error) {
    countwise::print_message(error.what());
    return 1;
  }
}
