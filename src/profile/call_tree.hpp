#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace countwise {

struct Hits {
  std::uint64_t samples = 0;
  // The events that they stand for. Shares come from this, since at a set frequency the period varies.
  double weight = 0;

  Hits& operator+=(const Hits& other) {
    samples += other.samples;
    weight += other.weight;
    return *this;
  }
  // From 0 to 1.
  double share_of(const Hits& all) const { return all.weight > 0 ? weight / all.weight : 0; }
};

struct FunctionName {
  std::string module;  // a path, or a name in brackets such as "[kernel]"
  std::string name;    // or an address, or "" if the module is not divided

  bool operator<(const FunctionName& other) const {
    return module != other.module ? module < other.module : name < other.name;
  }
};

// The outermost frame of every stack that could not be followed to its root.
inline constexpr const char* cut_stack_module = "[stack cut]";

// Call stacks, with what they have in common kept once.
class CallTree {
 public:
  static constexpr std::size_t root = 0;
  static constexpr std::size_t max_depth = 4096;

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
  const FunctionName& name_of(std::size_t node) const { return functions_[nodes_[node].function]; }

  // These add it if it is new.
  std::size_t function(const FunctionName& name);
  std::size_t child(std::size_t parent, std::size_t function);
  void add_hits(std::size_t node, const Hits& hits) { nodes_[node].self += hits; }
  void add(const CallTree& other);

  // For each node: its own and its descendants'.
  std::vector<Hits> inclusive_hits() const;
  // For each node, the heaviest first.
  std::vector<std::vector<std::size_t>> children() const;
  // For each of functions().
  std::vector<FunctionHits> function_hits() const;
  // Its functions, the outermost first.
  std::vector<std::size_t> stack_of(std::size_t node) const;
  // Of the stacks that could not be followed to their root.
  Hits cut_hits() const;

  // With a function's calls of itself as one frame. If `inverts`, from each innermost frame to its callers.
  CallTree without_recursion(bool inverts) const;

 private:
  std::vector<FunctionName> functions_;
  std::map<FunctionName, std::size_t> function_named_;
  std::vector<Node> nodes_{Node()};
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> node_of_;  // by parent and function
};

}  // namespace countwise
