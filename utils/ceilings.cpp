#include "probe/ceilings.hpp"

#include "output_options.hpp"
#include "render/forms.hpp"
#include "store/result_file.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

int run_ceilings(CommandLine& line) {
  OutputOptions output(line);
  line.parse();
  // A file is for "report --ceilings", unless its name or a flag says otherwise.
  if (output.is_file() && output.form().empty()) output.json = true;
  const Ceilings ceilings = measure_ceilings(
      host_machine(), [](std::size_t done, std::size_t all) { show_progress("ceiling", done, all); });
  const Forms forms = forms_of(ceilings);
  if (output.is_file()) Output().write(forms);
  if (output.is_file()) move_other_kinds_aside(output.path, {"ceilings"});
  output.write(forms);
  return std::ranges::all_of(ceilings.ceilings, &std::string::empty, &Ceiling::doubt) ? exit_success
                                                                                      : exit_not_measured;
}

const Subcommand ceilings_command("ceilings",
                                  "Measure this machine's peak GFLOP/s and bandwidths, for a roofline",
                                  run_ceilings);

}  // namespace
}  // namespace countwise
