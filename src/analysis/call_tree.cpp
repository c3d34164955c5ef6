#include "analysis/call_tree.hpp"

#include <algorithm>

namespace countwise {

std::size_t CallTree::function(const FunctionName& name) {
  const auto [entry, is_new] = function_named_.try_emplace(name, functions_.size());
  if (is_new) functions_.push_back(name);
  return entry->second;
}

std::vector<std::size_t> CallTree::functions_by_name() const {
  std::vector<std::size_t> positions;
  positions.reserve(functions_.size());
  for (const auto& [name, position] : function_named_) positions.push_back(position);
  return positions;
}

std::size_t CallTree::child(std::size_t parent, std::size_t function) {
  const auto [entry, is_new] = node_of_.try_emplace({parent, function}, nodes_.size());
  if (is_new) nodes_.push_back({.parent = parent, .function = function});
  return entry->second;
}

std::vector<Hits> CallTree::inclusive_hits() const {
  std::vector<Hits> hits(nodes_.size());
  for (std::size_t node = nodes_.size(); node-- > 1;) {
    hits[node] += nodes_[node].self;
    hits[nodes_[node].parent] += hits[node];
  }
  return hits;
}

std::vector<std::vector<std::size_t>> CallTree::children() const {
  const std::vector<Hits> hits = inclusive_hits();
  std::vector<std::vector<std::size_t>> children(nodes_.size());
  for (std::size_t node = 1; node < nodes_.size(); ++node) children[nodes_[node].parent].push_back(node);
  for (std::vector<std::size_t>& siblings : children) {
    std::ranges::sort(siblings, [&](std::size_t one, std::size_t other) {
      if (hits[one].weight != hits[other].weight) return hits[one].weight > hits[other].weight;
      return name_of(one) < name_of(other);
    });
  }
  return children;
}

std::vector<std::size_t> CallTree::stack_of(std::size_t node) const {
  std::vector<std::size_t> stack;
  for (; node != root; node = nodes_[node].parent) stack.push_back(nodes_[node].function);
  std::ranges::reverse(stack);
  return stack;
}

std::vector<CallTree::FunctionHits> CallTree::function_hits() const {
  std::vector<FunctionHits> hits(functions_.size());
  std::vector<std::size_t> last_counted_for(functions_.size(), root);
  for (std::size_t leaf = 1; leaf < nodes_.size(); ++leaf) {
    const Hits& self = nodes_[leaf].self;
    if (self.samples == 0 && self.weight == 0) continue;
    hits[nodes_[leaf].function].self += self;
    for (const std::size_t function : stack_of(leaf)) {
      if (last_counted_for[function] != leaf) hits[function].inclusive += self;
      last_counted_for[function] = leaf;
    }
  }
  return hits;
}

Hits CallTree::hits_through(const char* module) const {
  const auto marker = function_named_.find({.module = module, .name = {}});
  return marker == function_named_.end() ? Hits() : function_hits()[marker->second].inclusive;
}

CallTree CallTree::without_recursion(bool inverts) const {
  CallTree tree;
  tree.functions_ = functions_;
  tree.function_named_ = function_named_;
  for (std::size_t leaf = 1; leaf < nodes_.size(); ++leaf) {
    if (nodes_[leaf].self.samples == 0 && nodes_[leaf].self.weight == 0) continue;
    std::vector<std::size_t> stack = stack_of(leaf);
    stack.erase(std::unique(stack.begin(), stack.end()), stack.end());
    if (inverts) std::ranges::reverse(stack);
    std::size_t node = root;
    for (const std::size_t function : stack) node = tree.child(node, function);
    tree.add_hits(node, nodes_[leaf].self);
  }
  return tree;
}

CallTree CallTree::callers_of(std::size_t function) const {
  CallTree tree;
  tree.functions_ = functions_;
  tree.function_named_ = function_named_;
  const std::vector<Hits> hits = inclusive_hits();
  for (std::size_t node = 1; node < nodes_.size(); ++node) {
    if (nodes_[node].function != function) continue;
    const std::vector<std::size_t> stack = stack_of(node);
    if (std::ranges::count(stack, function) > 1) continue;
    std::size_t inverted = root;
    for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
      if (inverted == root || tree.nodes_[inverted].function != *frame)
        inverted = tree.child(inverted, *frame);
    }
    tree.add_hits(inverted, hits[node]);
  }
  return tree;
}

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string frame_name(const FunctionName& function) {
  const std::string module(file_name_of(function.module));
  if (function.name == unsampled_function) return "[kernel, not sampled]";
  if (function.name.starts_with("0x")) return module + '+' + function.name;
  return function.name.empty() ? module : function.name;
}

std::vector<CallRow> call_rows(const CallTree& tree, double least_share, std::size_t most_depth) {
  const std::vector<Hits> hits = tree.inclusive_hits();
  const std::vector<std::vector<std::size_t>> children = tree.children();
  std::vector<CallRow> rows;
  std::vector<std::pair<std::size_t, std::size_t>> waiting{{CallTree::root, 0}};
  while (!waiting.empty()) {
    const auto [node, depth] = waiting.back();
    waiting.pop_back();
    if (depth > most_depth || hits[node].share_of(hits[CallTree::root]) < least_share) continue;
    if (node != CallTree::root) {
      rows.push_back({.depth = depth - 1,
                      .function = &tree.name_of(node),
                      .hits = hits[node],
                      .share_of_parent = hits[node].share_of(hits[tree.nodes()[node].parent])});
    }
    for (auto child = children[node].rbegin(); child != children[node].rend(); ++child)
      waiting.emplace_back(*child, depth + 1);
  }
  return rows;
}

}  // namespace countwise
