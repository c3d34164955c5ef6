#include "core/error.hpp"
#include "diagnose/checkup.hpp"
#include "output_options.hpp"
#include "report/forms.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

int run_doctor(CommandLine& line) {
  bool installs = false;
  std::string replayed;
  line.flag("--install", installs,
            "Mark the presets and metrics that fail as suspect, for every user of this CPU model");
  line.option("--replay", "FILE", replayed, "Judge the counts in another machine's file, and count nothing");
  const OutputOptions output(line);
  line.parse();
  const auto show = [](std::size_t done, std::size_t all) { show_progress("workload", done, all); };
  const Checkup checkup = replayed.empty() ? check_host(show) : replay_checkup(replayed);
  output.write(forms_of(checkup));
  if (!output.path.empty()) print_message(checkup.summary());
  if (installs) print_message(install_failures(checkup));
  return checkup.count_of(Verdict::failed) > 0 ? exit_not_measured : exit_success;
}

const Subcommand doctor("doctor", "Find out why counting fails here, and whether presets mean what they say",
                        run_doctor);

}  // namespace
}  // namespace countwise
