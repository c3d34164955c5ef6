#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace countwise {

// host_machine(), with what only the backend can find out about its cores.
Machine counted_machine();
// The backend of the system that this was built for. Touches no counter. `machine` must outlive it.
std::unique_ptr<Backend> host_backend(const Machine& machine);
// Its capabilities, without making it.
Capabilities host_capabilities();

}  // namespace countwise
