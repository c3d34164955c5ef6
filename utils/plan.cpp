#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "count/session.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "plan/spread.hpp"
#include "report/machine_report.hpp"
#include "report/plan_report.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

Error nothing_to_plan(const Request& request) {
  if (request.unavailable.empty()) {
    return {Cause::bad_request, "There is nothing to plan.",
            "Name events with -e or metrics with -M. \"countwise list\" shows them."};
  }
  std::string problem = "None of the requested values can be counted.";
  for (const auto& [name, reason] : request.unavailable) problem += formatted("\n{}: {}", name, reason);
  return {Cause::unsupported, problem};
}

void check_countable(const Request& request) {
  if (request.quantities.empty()) throw nothing_to_plan(request);
  for (const Quantity& quantity : request.quantities) {
    for (const Event& event : quantity.operands) {
      if (event.best().pmu.empty()) {
        throw Error(Cause::no_pmu, formatted("{} needs a hardware counter.", quantity.name));
      }
    }
  }
}

// With no PMU, an unknown name is most often one that was meant for another machine.
Request countable_request(const RequestOptions& options, const Library& library, const Machine& machine) {
  try {
    Request request = options.request(library);
    check_countable(request);
    return request;
  } catch (const Error& error) {
    if (!machine.core_pmus.empty() || error.cause() == Cause::bad_request) throw;
    throw Error(error.cause(), formatted("{}\n{}", error.what(), machine_notes(machine).front()),
                formatted("To plan for another, add --machine with a saved file or one of {}.",
                          joined(builtin_machine_names(), ", ")));
  }
}

// As in stat, what the CPU lacks and a metric whose counters are all held are reported, and the rest go on.
Request without_the_uncountable(const Request& whole, const Machine& machine) {
  std::vector<Unavailable> unavailable = whole.unavailable;
  std::vector<bool> is_kept;
  for (const Quantity& quantity : whole.quantities) {
    is_kept.push_back(true);
    try {
      check_plannable({{quantity}, {}, {}}, machine);
    } catch (const Error& error) {
      const bool is_starved = error.cause() == Cause::counters_taken && quantity.kind != QuantityKind::event;
      if (!is_starved && error.cause() != Cause::unsupported) throw;
      is_kept.back() = false;
      unavailable.push_back({quantity.name, error.problem()});
    }
  }
  Request rest =
      subrequest_where(whole, [&](std::size_t quantity, std::size_t) { return is_kept[quantity]; }).request;
  rest.unavailable = std::move(unavailable);
  if (rest.quantities.empty()) throw nothing_to_plan(rest);
  return rest;
}

int run_plan(CommandLine& line) {
  const RequestOptions request_options(line);
  bool exact = false;
  line.flag("--exact", exact, "Report a conflict instead of letting groups take turns");
  bool requires_all = false;
  line.flag("--require-all", requires_all, "Exit with 3 if a value cannot be counted, as stat would");
  const MachineOptions machine_options(line);
  const DefinitionOptions definitions(line);
  const OutputOptions output(line);
  line.parse();
  if (request_options.empty()) throw nothing_to_plan({});

  const Machine machine = machine_options.machine();
  const Library library(machine, definitions.library_options());
  Request request = countable_request(request_options, library, machine);
  PlanOptions options;
  options.may_rotate = !exact;
  // As in a run, where they take spare counters.
  options.anchors = anchors_of(machine, library.catalog());
  Plan plan;
  try {
    plan = make_plan(request, machine, options);
  } catch (const Error& error) {
    if (error.cause() != Cause::counters_taken && error.cause() != Cause::unsupported) throw;
    request = without_the_uncountable(request, machine);
    plan = make_plan(request, machine, options);
  }
  plan = without_anchors(std::move(plan));
  output.write({[&](const Screen& screen) { return plan_text(machine, request, plan, screen); },
                [&] { return plan_json(machine, request, plan); }, [&] { return plan_table(request, plan); },
                machine_notes(machine)});
  return requires_all && !request.unavailable.empty() ? exit_not_measured : exit_success;
}

const Subcommand plan("plan", "Show how events and metrics would share the counters; runs nothing", run_plan);

}  // namespace
}  // namespace countwise
