#pragma once

#include <optional>
#include <string>

#include "catalog/catalog.hpp"
#include "dataset/dataset.hpp"
#include "plan/spread.hpp"
#include "store/ranks.hpp"

// What a process knows of itself and its job.
namespace countwise {

// With its identity, host, start and rank, from here and now.
Process begin_process(ResultKind kind);
// For one more run of the same.
void renew_identity(Process& process);
double seconds_since_1970();

Platform platform_of(const Machine& machine);
// Gives each definition that has no description that of the event of its name, if there is one.
void describe_events(const Catalog& catalog, std::vector<ValueDefinition>& definitions);

// A rank's position among those that spread the groups.
Worker worker_of(const Rank& rank, const Machine& machine);
// Fills in where the rank is bound.
void locate_rank(Rank& rank, const Machine& machine);

}  // namespace countwise
