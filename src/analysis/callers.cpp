#include "analysis/callers.hpp"

#include <algorithm>

namespace countwise {

std::vector<std::vector<Caller>> direct_callers(const CallTree& tree) {
  std::vector<std::map<std::size_t, Hits>> sums(tree.functions().size());
  std::vector<std::size_t> stack, times_on_stack(sums.size());
  for (const CallRow& row : call_rows(tree, 0)) {
    for (; stack.size() > row.depth; stack.pop_back()) --times_on_stack[stack.back()];
    const auto function = static_cast<std::size_t>(row.function - tree.functions().data());
    if (times_on_stack[function]++ == 0 && !stack.empty()) sums[function][stack.back()] += row.hits;
    stack.push_back(function);
  }
  std::vector<std::vector<Caller>> callers;
  for (const std::map<std::size_t, Hits>& sum : sums) {
    std::ranges::sort(callers.emplace_back(sum.begin(), sum.end()),
                      [&](const Caller& one, const Caller& other) {
                        if (one.second.weight != other.second.weight)
                          return one.second.weight > other.second.weight;
                        return tree.functions()[one.first] < tree.functions()[other.first];
                      });
  }
  return callers;
}

}  // namespace countwise
