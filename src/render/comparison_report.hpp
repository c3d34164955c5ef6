#pragma once

#include "analysis/gate.hpp"
#include "render/output.hpp"

namespace countwise {

// The comparison, and the gate if there is one, must outlive them.
Forms forms_of(const Comparison& comparison, const std::optional<Gate>& gate);
std::string comparison_markdown(const Comparison& comparison, const std::optional<Gate>& gate);

}  // namespace countwise
