#include "core/known_loop.hpp"
#include "diagnose/doctor.hpp"

namespace countwise {

Instruments host_instruments() {
  return {run_known_loop};
}

}  // namespace countwise
