#pragma once

#include <array>

#include "analysis/profile.hpp"

namespace countwise {

// Finds a function of one build in another. Two builds lie in different folders, put a function at different
// addresses, and clone and inline it as they please.
class MatchedFunctions {
 public:
  // The runs of one event on each of two sides.
  using Sides = std::array<std::vector<const EventProfile*>, 2>;

  explicit MatchedFunctions(const Sides& sides);

  // The same on both sides.
  std::string name_of(std::size_t side, const FunctionName& function) const;
  // With the lines that a side has inlined given back to their function.
  std::map<std::string, Hits> hits_of(std::size_t side, const EventProfile& run) const;
  // The function that has all of it on one side, or else itself.
  const std::string& host_of(const std::string& name) const;
  // That it was inlined, or that one side lacks it and nothing tells why; or else "".
  std::string note_on(const std::string& name) const;
  bool may_be_inlined(const std::string& name) const { return untraced_.contains(name); }

 private:
  // A file without its folder, and the line's text or else its number. Both outlast an edit above the line.
  using LineKey = std::pair<std::string, std::string>;
  struct Function {
    double weight = 0;  // in a mean run
    std::string module{};
    std::map<LineKey, double> lines{};
  };
  using Functions = std::map<std::string, Function>;
  struct Inlining {
    std::size_t side = 0;
    std::string host{};
  };

  static LineKey key_of(const LineName& line, const LineProfile& profile);
  void name_namesakes(const Sides& sides);
  void find_inlined(const Functions& own_side, const Functions& other_side, std::size_t other);

  std::array<std::map<std::string, std::string>, 2> namesakes_;
  std::array<std::map<std::pair<std::string, LineKey>, std::string>, 2> owners_;  // by host and line
  std::map<std::string, Inlining> inlined_;
  std::set<std::string> untraced_;
};

// "relax" for "relax.constprop.0", "relax.part.0.cold" and "relax(int) [clone .isra.0]".
std::string without_clone_suffixes(std::string name);

}  // namespace countwise
