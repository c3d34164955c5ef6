#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "count/session.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "plan/preview.hpp"
#include "render/forms.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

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

int run_plan(CommandLine& line) {
  const RequestOptions request_options(line);
  bool exact = false;
  line.flag("--exact", exact, "Report a conflict instead of multiplexing");
  bool requires_all = false;
  line.flag("--require-all", requires_all, "Exit with 3 if a value cannot be counted, as stat would");
  const MachineOptions machine_options(line);
  const DefinitionOptions definitions(line);
  const OutputOptions output(line);
  line.parse();
  if (request_options.empty()) throw nothing_to_plan({});

  const Machine machine = machine_options.machine();
  const Library library(machine, definitions.library_options());
  Request request;
  try {
    request = countable_request(request_options, library, machine);
  } catch (const Error& error) {
    if (!requires_all || error.cause() != Cause::no_pmu) throw;
    print_message(error.what());
    return exit_not_measured;
  }
  PlanOptions options;
  options.may_rotate = !exact;
  // As in a run, where they take spare counters.
  options.anchors = anchors_of(machine, library.catalog());
  const Plan plan = preview_plan(request, machine, options);
  output.write(forms_of(plan, request, machine));
  return requires_all && !request.unavailable.empty() ? exit_not_measured : exit_success;
}

const Subcommand plan("plan", "Show how events and metrics would share the counters; runs nothing", run_plan);

}  // namespace
}  // namespace countwise
