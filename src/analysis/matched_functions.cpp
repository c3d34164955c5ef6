#include "analysis/matched_functions.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/samples.hpp"

namespace countwise {
namespace {

// A namesake of another static function has this before its address.
constexpr std::string_view address_mark = " at 0x";
// Of a side's samples. A smaller function may well have none on the other side by chance.
constexpr double least_traced_share = 0.002;

std::string stem_of(const std::string& name) {
  return without_clone_suffixes(name.substr(0, name.rfind(address_mark)));
}

std::string main_file_of(const FunctionProfile& function) {
  std::map<std::string_view, double> weights;
  for (const auto& [line, profile] : function.lines) weights[file_name_of(line.first)] += profile.hits.weight;
  const auto most = std::ranges::max_element(weights, {}, [](const auto& each) { return each.second; });
  return most == weights.end() ? "" : std::string(most->first);
}

}  // namespace

std::string without_clone_suffixes(std::string name) {
  for (const std::string_view word : {".constprop", ".isra", ".part", ".cold", ".lto_priv", ".localalias",
                                      ".llvm", ".specialized", ".__uniq"}) {
    for (std::size_t at = 0; (at = name.find(word, at + 1)) != std::string::npos;) {
      std::size_t end = at + word.size();
      const auto is_digit = [&](std::size_t index) {
        return index < name.size() && name[index] >= '0' && name[index] <= '9';
      };
      if (is_digit(end + 1) && name[end] == '.') ++end;
      while (is_digit(end)) ++end;
      if (end < name.size() && std::string_view(".] ").find(name[end]) == std::string_view::npos) continue;
      name.erase(at, end - at);
      --at;
    }
  }
  constexpr std::string_view emptied = " [clone ]";
  for (std::size_t at = 0; (at = name.find(emptied)) != std::string::npos;) name.erase(at, emptied.size());
  return name;
}

MatchedFunctions::MatchedFunctions(const Sides& sides) {
  name_namesakes(sides);
  std::array<Functions, 2> functions;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    const auto runs = static_cast<double>(sides[side].size());
    for (const EventProfile* const run : sides[side]) {
      for (const auto& [name, profile] : run->functions) {
        Function& function = functions[side][name_of(side, name)];
        function.weight += profile.hits.weight / runs;
        function.module = name.module;
        for (const auto& [line, at] : profile.lines) {
          if (!line.first.empty()) function.lines[key_of(line, at)] += at.hits.weight / runs;
        }
      }
    }
  }
  find_inlined(functions[0], functions[1], 1);
  find_inlined(functions[1], functions[0], 0);
}

MatchedFunctions::LineKey MatchedFunctions::key_of(const LineName& line, const LineProfile& profile) {
  const std::string_view text = trimmed(profile.text);
  return {std::string(file_name_of(line.first)),
          text.empty() ? std::to_string(line.second) : std::string(text)};
}

// They are told apart by their files if both sides have the same ones, and otherwise added up.
void MatchedFunctions::name_namesakes(const Sides& sides) {
  std::map<std::string, std::array<std::set<std::string>, 2>> files_of;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const EventProfile* const run : sides[side]) {
      for (const auto& [name, profile] : run->functions) {
        if (name.name.find(address_mark) == std::string::npos) continue;
        const std::string& file =
            namesakes_[side].try_emplace(name.name, main_file_of(profile)).first->second;
        files_of[stem_of(name.name)][side].insert(file);
      }
    }
  }
  for (std::map<std::string, std::string>& names : namesakes_) {
    for (auto& [name, file] : names) {
      const std::string stem = stem_of(name);
      const auto& [one, other] = files_of[stem];
      file = one == other && !one.contains("") ? formatted("{} in {}", stem, file) : stem;
    }
  }
}

void MatchedFunctions::find_inlined(const Functions& own_side, const Functions& other_side,
                                    std::size_t other) {
  double all = 0;
  for (const auto& [name, function] : own_side) all += function.weight;
  for (const auto& [name, function] : own_side) {
    if (other_side.contains(name) || function.weight < least_traced_share * all) continue;
    double most_found = 0;
    for (const auto& [host, there] : other_side) {
      const auto here = own_side.find(host);
      const double growth = there.weight - (here == own_side.end() ? 0 : here->second.weight);
      const bool is_beside =
          here == own_side.end() ? there.lines.empty() : here->second.module == function.module;
      if (function.lines.empty() && is_beside && growth > function.weight / 2) untraced_.insert(name);
      double found = 0;
      for (const auto& [line, weight] : function.lines) {
        const bool is_the_hosts_own = here != own_side.end() && here->second.lines.contains(line) &&
                                      here->second.lines.at(line) > weight;
        if (is_the_hosts_own || !there.lines.contains(line) || inlined_.contains(host)) continue;
        owners_[other][{host, line}] = name;
        found += there.lines.at(line);
      }
      if (found > most_found) inlined_[name] = {other, host};
      most_found = std::max(most_found, found);
    }
  }
}

std::string MatchedFunctions::name_of(std::size_t side, const FunctionName& function) const {
  const auto found = namesakes_.at(side).find(function.name);
  if (found != namesakes_[side].end()) return found->second;
  return function.name.empty() || function.name.starts_with("0x") || function.name == unsampled_function
             ? frame_name(function)
             : stem_of(function.name);
}

std::map<std::string, Hits> MatchedFunctions::hits_of(std::size_t side, const EventProfile& run) const {
  std::map<std::string, Hits> hits;
  for (const auto& [function, profile] : run.functions) {
    const std::string name = name_of(side, function);
    for (const auto& [line, at] : profile.lines) {
      const auto owner = owners_.at(side).find({name, key_of(line, at)});
      hits[owner == owners_[side].end() ? name : owner->second] += at.hits;
    }
  }
  return hits;
}

const std::string& MatchedFunctions::host_of(const std::string& name) const {
  const auto found = inlined_.find(name);
  return found == inlined_.end() ? name : found->second.host;
}

std::string MatchedFunctions::note_on(const std::string& name) const {
  if (may_be_inlined(name))
    return "the other side may have inlined or renamed it, and there are no source lines to tell by";
  const auto found = inlined_.find(name);
  if (found == inlined_.end()) return {};
  return formatted("inlined into {} {}", found->second.host, found->second.side == 0 ? "before" : "after");
}

}  // namespace countwise
