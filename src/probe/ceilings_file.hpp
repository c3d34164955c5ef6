#pragma once

#include <algorithm>
#include <string>
#include <vector>

// What "countwise ceilings" measures, and its file.
namespace countwise {

struct Ceiling {
  std::string name;  // "flops_dp", "flops_sp", "matrix_dp", "matrix_sp", "l1" and so on, or "memory"
  std::string unit;  // "GFLOP/s" or "GB/s"
  std::string kernel;
  double one_core = 0;
  double all_cores = 0;
  std::string doubt{};  // why it is not the machine's, as a clause; "" if nothing disturbed it
};

struct Ceilings {
  std::string cpu_id;
  int cores = 0;  // that were measured
  std::vector<Ceiling> ceilings;
  int node_cores = 0;  // that the machine has; 0 in a file of 0.2.0

  // Null if there is none of that name.
  const Ceiling* find(std::string_view name) const {
    const auto found = std::ranges::find(ceilings, name, &Ceiling::name);
    return found == ceilings.end() ? nullptr : &*found;
  }
};

// Errors name the file and the field. Every rate in the result is above zero.
Ceilings load_ceilings(const std::string& path);
// What a reader must know before taking them for the machine's.
std::vector<std::string> notes_on(const Ceilings& ceilings);
std::string ceilings_json(const Ceilings& ceilings);

}  // namespace countwise
