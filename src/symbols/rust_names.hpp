#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace countwise {

// A symbol in either of Rust's manglings, as in "grid::Solver::relax", without the hashes that change with
// each build. Nothing for any other symbol.
std::optional<std::string> rust_name(std::string_view symbol);

}  // namespace countwise
