#include "diagnose/ceilings.hpp"

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "output_options.hpp"
#include "report/section.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

Table ceilings_table(const Ceilings& ceilings, bool is_for_people) {
  Table table{{{"name"}, {"one_core", Content::number}, {"all_cores", Content::number}, {"unit"}, {"kernel"}},
              {}};
  if (is_for_people)
    table.columns = {{"Ceiling"},
                     {"One core", Content::number},
                     {"All " + counted(ceilings.cores, "core"), Content::number},
                     {"Unit"},
                     {"Kernel"}};
  const auto text_of = [&](double rate) {
    return is_for_people ? number_text(rate, false) : formatted("{}", rate);
  };
  for (const Ceiling& each : ceilings.ceilings)
    table.rows.push_back(
        {each.name, text_of(each.one_core), text_of(each.all_cores), each.unit, each.kernel});
  return table;
}

int run_ceilings(CommandLine& line) {
  OutputOptions output(line);
  line.parse();
  // A file is for "report --ceilings", unless its name or a flag says otherwise.
  if (output.is_file()) output.redirect(output.path);
  const Ceilings ceilings = measure_ceilings(
      host_machine(), [](std::size_t done, std::size_t all) { show_progress("ceiling", done, all); });
  const Forms forms{
      .text = [&](const Screen& screen) { return table_text(ceilings_table(ceilings, true), screen); },
      .json = [&] { return ceilings_json(ceilings); },
      .csv = [&] { return ceilings_table(ceilings, false); },
      .notes = {}};
  if (output.is_file()) Output().write(forms);
  output.write(forms);
  return exit_success;
}

const Subcommand ceilings_command("ceilings",
                                  "Measure this machine's peak GFLOP/s and bandwidths, for a roofline",
                                  run_ceilings);

}  // namespace
}  // namespace countwise
