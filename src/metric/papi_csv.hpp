#pragma once

#include <string>
#include <string_view>
#include <vector>

// The format of PAPI's papi_events.csv, which the manual page PAPI_derived_event_files describes.
namespace countwise {

// One PRESET or EVENT line.
struct PapiLine {
  std::size_t number = 0;
  std::string name{};        // "" if the line has none
  std::string derivation{};  // such as "DERIVED_ADD"
  std::string postfix{};     // for DERIVED_POSTFIX
  std::vector<std::string> events{};
  std::string short_description{};
  std::string long_description{};
  std::string note{};
  std::string formula{};  // the same in our own syntax
  std::string fault{};    // why there is no formula, as a clause
};

// The lines for any of the PMUs, in their order. Fields may be quoted, and separated by commas, semicolons or
// tabs.
std::vector<PapiLine> read_papi_csv(std::string_view text, const std::vector<std::string>& pmus);

}  // namespace countwise
