#pragma once

#include <string>
#include <string_view>

#include "core/json.hpp"

namespace countwise {

// The application in web/ with its data, as one file that loads nothing. web/src/data.d.ts describes the
// data.
std::string page_with(Json data);

// That application, which the build embeds, before and after the place for the data.
extern const std::string_view page_before_data, page_after_data;

}  // namespace countwise
