#pragma once

#include "analysis/scaling.hpp"
#include "core/json.hpp"
#include "render/output.hpp"

namespace countwise {

Json scaling_document(const Scaling& scaling);
// The study must outlive them.
Forms forms_of(const Scaling& scaling);

}  // namespace countwise
