#pragma once

#include "dataset/dataset.hpp"

// How the exports name a cell and its keys.
namespace countwise {

// A cell that stands by itself: its name tells it from the others of its row, and its number is in its unit.
struct ExportedCell {
  std::string name, unit;
  Value value;
  bool is_whole_number = false;  // so the value's count has every digit
};
ExportedCell exported_cell(const Dataset& dataset, const Row& row, const Cell& cell);

// "solve", "relax", "grid.c:41".
std::string exported_name(const Frame& frame);
// The names of its frames from the outermost on, with semicolons between them.
std::string exported_path(const Dataset& dataset, Id context);
// The allocating line or the variable that the context is below, or "".
std::string exported_object(const Dataset& dataset, Id context);

}  // namespace countwise
