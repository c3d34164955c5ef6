#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dataset/samples.hpp"

namespace countwise {

struct FunctionName {
  std::string module;  // a path, or a name in brackets such as "[kernel]"
  std::string name;    // or an address, or "" if the module is not divided

  bool operator<(const FunctionName& other) const {
    return module != other.module ? module < other.module : name < other.name;
  }
};

// Call stacks, with what they have in common kept once.
class CallTree {
 public:
  static constexpr std::size_t root = 0;

  // A node comes after its parent.
  struct Node {
    std::size_t parent = root;
    std::size_t function = 0;  // position in functions(). The root has none
    Hits self{};
  };
  struct FunctionHits {
    Hits self;
    Hits inclusive;  // once for a sample, however often it is on the stack
  };

  bool empty() const { return nodes_.size() == 1; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<FunctionName>& functions() const { return functions_; }
  // Rankings start from these positions, since the order of functions() depends on how stacks were stored.
  std::vector<std::size_t> functions_by_name() const;
  const FunctionName& name_of(std::size_t node) const { return functions_[nodes_[node].function]; }

  // These add it if it is new.
  std::size_t function(const FunctionName& name);
  std::size_t child(std::size_t parent, std::size_t function);
  void add_hits(std::size_t node, const Hits& hits) { nodes_[node].self += hits; }

  // For each node: its own and its descendants'.
  std::vector<Hits> inclusive_hits() const;
  // For each node, the heaviest first, and equals by name.
  std::vector<std::vector<std::size_t>> children() const;
  // For each of functions().
  std::vector<FunctionHits> function_hits() const;
  // Its functions, the outermost first.
  std::vector<std::size_t> stack_of(std::size_t node) const;
  // Of the stacks that have such a frame as "[stack cut]".
  Hits hits_through(const char* module) const;

  // With a function's calls of itself as one frame. If `inverts`, from each innermost frame to its callers.
  CallTree without_recursion(bool inverts) const;
  // From one function to its callers, with all that ran below it. A stack counts once, at its outermost call.
  CallTree callers_of(std::size_t function) const;

 private:
  std::vector<FunctionName> functions_;
  std::map<FunctionName, std::size_t> function_named_;
  std::vector<Node> nodes_{Node()};
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> node_of_;  // by parent and function
};

// Without its folder.
std::string_view file_name_of(std::string_view path);
// "relax", or "libc.so.6+0x1130" and "[signal]" for frames that have no name.
std::string frame_name(const FunctionName& function);

struct CallRow {
  std::size_t depth = 0;
  const FunctionName* function = nullptr;
  Hits hits;
  double share_of_parent = 0;
};

// Each below its parent, the heaviest first, without those under that share of all. They point into the tree.
std::vector<CallRow> call_rows(const CallTree& tree, double least_share, std::size_t most_depth = SIZE_MAX);

}  // namespace countwise
