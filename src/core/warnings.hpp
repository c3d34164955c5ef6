#pragma once

namespace countwise {

// COUNTWISE_WARNINGS.
enum class WarningMode { on, off, all, error };

// Throws for a bad value.
void read_warning_setting();
WarningMode warning_mode() noexcept;

}  // namespace countwise
