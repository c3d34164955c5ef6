#pragma once

#include "collect/samples.hpp"

namespace countwise {

// Samples a command's data addresses, and follows its allocations. Checks the options, and gives the dataset
// its process. The session and the dataset must outlive it. Each system has its own data_SYSTEM.cpp.
std::unique_ptr<Collector> data_collector(const Session& session, const RecordOptions& options,
                                          Dataset& dataset);

}  // namespace countwise
