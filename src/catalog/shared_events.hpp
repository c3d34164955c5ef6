#pragma once

#include <optional>
#include <string_view>

#include "catalog/catalog.hpp"
#include "catalog/pmus.hpp"
#include "catalog/provider.hpp"

// The events of PMUs outside the cores, and of energy sensors.
namespace countwise::catalog {

// The event of that name in sysfs, or that raw code, on each of `owners` that has it. The name may hold '*'.
std::optional<Codes> find_outside_cores(Pmus& pmus, const std::vector<Pmu>& owners, std::string_view name);

// Gives an event of shared PMUs a part for each package or chip that each of them counts. Throws if a
// parameter other than the chip has no value.
void add_instances(Pmus& pmus, const Codes& codes, const CatalogOptions& options, Event& event);

// "powercap/energy-pkg/" and the like, on this machine.
std::optional<Event> find_sensor(std::string_view name);
std::vector<EventListing> list_sensors();

}  // namespace countwise::catalog
