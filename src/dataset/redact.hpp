#pragma once

#include "dataset/dataset.hpp"

namespace countwise {

// Removes what may be private from a result that is to be sent on: each command's folder and arguments, and
// the text of source lines. The names of hosts, files and functions stay.
void redact(Dataset& dataset);

}  // namespace countwise
