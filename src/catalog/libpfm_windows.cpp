// Windows has no libpfm4. Its Arm events are in the built-in tables.
#include "catalog/provider.hpp"

namespace countwise::catalog {

std::unique_ptr<EventProvider> libpfm_events(Pmus& /*pmus*/) {
  return nullptr;
}

}  // namespace countwise::catalog

void countwise::enable_libpfm_for_other_machines() {}
