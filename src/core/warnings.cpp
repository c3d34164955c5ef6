#include "core/warnings.hpp"

#include <array>
#include <atomic>

#include "core/settings.hpp"

namespace countwise {
namespace {

std::atomic<WarningMode> mode = WarningMode::on;

}  // namespace

void read_warning_setting() {
  constexpr std::array modes{WarningMode::on,    WarningMode::off, WarningMode::all,
                             WarningMode::error, WarningMode::on,  WarningMode::off};
  mode = modes.at(choice_setting("COUNTWISE_WARNINGS", {"on", "off", "all", "error", "1", "0"}));
}

WarningMode warning_mode() noexcept {
  return mode;
}

}  // namespace countwise
