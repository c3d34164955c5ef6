#pragma once

#include "api/event_registry.hpp"

namespace countwise {

// A preset or a user-defined event, as PAPI's tables hold it.
struct PapiPreset {
  int event = 0;
  std::string name{};
  bool is_derived = false;
  std::string note{};
  std::string short_description{};
  std::string long_description{};
};

// Those that can be counted here. Says on standard error which lines of the user's files were left out.
std::vector<PapiPreset> find_presets(EventRegistry& registry);

}  // namespace countwise
