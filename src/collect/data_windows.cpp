#include "collect/data.hpp"
#include "core/error.hpp"

namespace countwise {

std::unique_ptr<Collector> data_collector(const Session& /*session*/, const RecordOptions& /*options*/,
                                          Dataset& /*dataset*/) {
  throw Error(Cause::unsupported, "countwise samples data addresses only on Linux.", "Leave out --data.");
}

}  // namespace countwise
