#pragma once

#include "analysis/gate.hpp"

// What a comparison says, which is the same in every form.
namespace countwise {

// The time, the gate's outcome, where the time went, and then the other values that changed.
std::vector<Finding> findings_of(const Comparison& comparison, const std::optional<Gate>& gate);
std::string gate_text(const Comparison& comparison, const Gate& gate);

// "region solve", and "" for the whole run.
std::string scope_text(const ChangeScope& scope);
// As a percentage, unless the value was 0 before.
std::string relative_text(const Change& change, double amount);
// The same with a sign.
std::string signed_text(const Change& change, double amount);
// "within noise", "worse".
std::string_view verdict_words(Judgement judgement);
// "+12.0 ms".
std::string signed_seconds_text(double seconds);

}  // namespace countwise
