#pragma once

#include "backend/data_sampling.hpp"

// Which events give data addresses on a machine.
namespace countwise {

// The CPU's own, loads before stores, as its sysfs describes them. None if it has none. `rate` may be unset.
std::vector<DataEvent> memory_events_of(const Machine& machine, SampleRate rate);

// One that the user named, with what its PMU needs to give addresses. Throws if it never gives any.
DataEvent data_event_from(const Machine& machine, const Event& event, SampleRate rate);

DataEvent first_touch_event();
// Shows which threads use an object, where the CPU cannot.
DataEvent register_event();

}  // namespace countwise
