#pragma once

#include <span>

#include "api/messages.hpp"
#include "count/counter_set.hpp"

namespace countwise {

// Names the values that were not measured, are suspect or partial, or had under half their planned share of
// the time, each with its cause and remedy. Adds nothing if there are none. Neither allocates nor locks.
void describe_warnings(const CounterSet& counter_set, std::span<const Reading> readings,
                       FixedMessage& message) noexcept;

}  // namespace countwise
