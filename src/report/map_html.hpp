#pragma once

#include "result/merge.hpp"

namespace countwise {

// A tile for each rank, or for each subtotal, to be coloured by one value at a time. "" if there are none.
std::string map_html(const Report& report);

}  // namespace countwise
