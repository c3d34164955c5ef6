#pragma once

#include "metric/dictionary.hpp"

namespace countwise {

// See Library::parse_request.
Request build_request(Dictionary& dictionary, const std::vector<std::string>& event_lists,
                      const std::vector<std::string>& metric_lists);

}  // namespace countwise
