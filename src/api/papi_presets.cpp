#include "api/papi_presets.hpp"

#include <algorithm>

#include <utility>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "core/warnings.hpp"
#include "metric/gaps.hpp"
#include "metric/preset_table.hpp"

namespace countwise {
namespace {

void report_users_faults(const Library& library) {
  constexpr std::size_t most_shown = 10;
  std::vector<std::string> faults = library.preset_table().faults();
  for (const auto& [name, place] : library.preset_table().users_events()) {
    try {
      library.resolve(name);
    } catch (const Error& error) {
      faults.push_back(formatted("{}: {} is left out. {}", place, printable(name), error.problem()));
    }
  }
  if (faults.size() > most_shown) {
    faults[most_shown] = formatted("{} more are left out.", faults.size() - most_shown);
    faults.resize(most_shown + 1);
  }
  if (!faults.empty()) print_message(joined(faults, "\n"));
}

}  // namespace

std::vector<PapiPreset> find_presets(EventRegistry& registry) {
  const Library& library = registry.session().library();
  std::vector<PapiPreset> presets;
  for (MetricListing& listing : library.presets()) {
    PapiPreset& preset = presets.emplace_back();
    preset.event = registry.enter(listing.name);
    if (const PapiLine* const line = library.preset_table().line_of(listing.name, listing.formula)) {
      preset.note = line->note;
      preset.short_description = line->short_description;
      preset.long_description = line->long_description;
    }
    preset.name = std::move(listing.name);
  }
  if (warning_mode() != WarningMode::off) report_users_faults(library);
  return presets;
}

bool has_preset(const Library& library, std::string_view name) {
  try {
    if (library.preset_table().candidates(name).empty()) return false;
    library.line_in_use(name);
    return true;
  } catch (const Error&) {
    return false;
  }
}

const std::string& whole_note(PapiPreset& preset, EventRegistry& registry) {
  if (std::exchange(preset.is_note_whole, true)) return preset.note;
  const Quantity& quantity = registry.meaning(preset.event).quantity;
  const auto add = [&](const std::string& sentences) {
    if (!sentences.empty()) preset.note += (preset.note.empty() ? "" : " ") + sentences;
  };
  add(gaps_text(quantity));
  if (needs_rotation(quantity, registry.session().machine())) add("An estimate: its events are multiplexed.");
  return preset.note;
}

bool has_users_files() {
  const LibraryOptions options = LibraryOptions::from_environment();
  return !options.catalog.event_files.empty() || !options.metric_files.empty() ||
         !options.preset_file.empty() || !options.user_preset_file.empty();
}

}  // namespace countwise
