#pragma once

#include <optional>

#include "count/session.hpp"
#include "region/stat_link.hpp"
#include "result/result.hpp"

namespace countwise {

// stat's side of the link to the regions of its command.
class CommandRegions {
 public:
  // Offers the request, as it was typed, to the commands that start from now on. With no room for a
  // temporary folder it offers nothing.
  CommandRegions(const std::vector<std::string>& events, const std::vector<std::string>& metrics,
                 bool competes);
  CommandRegions(const CommandRegions&) = delete;
  ~CommandRegions();

  // Calls `hand_over` once, when regions first want the counters.
  void serve(const std::function<void()>& hand_over);
  // Adds their regions, and what they counted in stat's place, to the result of the request.
  void collect(const Machine& machine, const Request& request, Result& result) const;

 private:
  std::string folder_;
  std::optional<StatLink> link_;
  bool has_handed_over_ = false;
};

// Whether the counters lack the room to count a plan twice at once.
bool competes_with_itself(Backend& backend, const Plan& plan, const Target& target);

}  // namespace countwise
