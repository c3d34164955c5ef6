#include <map>

#include "core/format.hpp"
#include "core/text.hpp"
#include "probe/ceilings_file.hpp"

namespace countwise {

std::vector<std::string> notes_on(const Ceilings& ceilings) {
  std::map<std::string, std::vector<std::string>> names_by_doubt;
  for (const Ceiling& each : ceilings.ceilings) {
    if (!each.doubt.empty()) names_by_doubt[each.doubt].push_back(each.name);
  }
  std::vector<std::string> notes;
  notes.reserve(names_by_doubt.size() + 1);
  for (const auto& [doubt, names] : names_by_doubt)
    notes.push_back(
        formatted("Suspect, and not the machine's ceilings: {}, since {}.", listed(names), doubt));
  if (ceilings.cores < ceilings.node_cores) {
    notes.push_back(formatted("The ceilings were measured on only {} of the machine's {} cores.",
                              ceilings.cores, ceilings.node_cores));
  }
  return notes;
}

}  // namespace countwise
