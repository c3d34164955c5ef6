#include "metric/self_test.hpp"

#include <algorithm>

#include "catalog/catalog.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/tables.hpp"
#include "core/text.hpp"

namespace countwise {

std::string model_key_of(const Pmu& core) {
  return core.model.empty() ? core.cpu_id : core.model;
}

std::string self_test_path() {
  const std::string chosen = text_setting("COUNTWISE_SELF_TEST");
  return chosen.empty() ? installed_data_folder() + "/self-test.tsv" : chosen;
}

std::vector<SelfTestFailure> read_self_test(const std::string& path) {
  if (!file_exists(path)) return {};
  const std::string text = read_file(path);
  std::vector<SelfTestFailure> failures;
  for (const TableRow& row : table_rows(text)) {
    const std::vector<std::string_view>& fields = row.fields;
    if (fields.size() == 2 && fields[0] == "format" && fields[1] == "1") continue;
    if (fields.size() != 3) {
      throw Error(Cause::bad_request,
                  formatted("{}:{} is neither format 1 nor a model, a name and a reason.", path, row.line),
                  "Remove the file, and run \"countwise doctor --install\" again.");
    }
    failures.push_back(
        {.model = std::string(fields[0]),
         .name = upper_case(fields[1]).starts_with("PAPI_") ? upper_case(fields[1]) : lower_case(fields[1]),
         .reason = printable(fields[2])});
  }
  return failures;
}

void install_self_test(const std::string& path, const Machine& machine,
                       const std::vector<SelfTestFailure>& failures) {
  std::vector<SelfTestFailure> all = read_self_test(path);
  std::erase_if(all, [&](const SelfTestFailure& each) {
    return std::ranges::count(machine.core_pmus, each.model, model_key_of) > 0;
  });
  all.insert(all.end(), failures.begin(), failures.end());
  std::string text =
      "# What failed \"countwise doctor\", and so is suspect. Remove a line to trust it again.\nformat\t1\n";
  for (const auto& [model, name, reason] : all) text += formatted("{}\t{}\t{}\n", model, name, reason);
  write_file(path, text);
}

}  // namespace countwise
