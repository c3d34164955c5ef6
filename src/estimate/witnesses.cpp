#include "estimate/witnesses.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "metric/gaps.hpp"
#include "plan/rotation.hpp"

namespace countwise {

Witnesses::Witnesses(const Plan& plan, const Event& operand, std::size_t event,
                     const std::vector<std::size_t>& siblings) {
  for (const Event& witness : operand.witnesses) {
    const auto position = static_cast<std::size_t>(
        std::ranges::find(plan.events, witness.parts, &Event::parts) - plan.events.begin());
    for (std::size_t index = 0; index < plan.groups.size(); ++index) {
      const Group& group = plan.groups[index];
      const std::optional<std::size_t> member = group.position_of(position);
      if (!member) {
        if (group.position_of(event) && witness.part_on(group.pmu) != nullptr) are_all_counted_ = false;
        continue;
      }
      Sighting& sighting = sightings_.emplace_back(Sighting{index, *member, witness.doubt, {}});
      // The C library runs a few x87 instructions in most programs, to print a number or get the rounding
      // mode.
      if (witness.doubt != Reason::x87_work) continue;
      for (const std::size_t sibling : siblings) {
        if (const auto beside = group.position_of(sibling)) sighting.yardstick.push_back(*beside);
      }
    }
  }
}

Forecast forecast_of(const Request& request, const Plan& plan, std::size_t quantity) {
  const Quantity& asked = request.quantities[quantity];
  const std::vector<std::size_t>& events = plan.operands[quantity];
  const double share = planned_share(plan, quantity);
  bool is_witnessed = true;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const Event& operand = asked.operands[index];
    if (operand.doubt != Reason::none) return {share, Status::suspect, std::string(describe(operand.doubt))};
    // An event that is its own witness is in doubt as soon as it counts.
    const auto itself = std::ranges::find(operand.witnesses, operand.parts, &Event::parts);
    if (itself != operand.witnesses.end())
      return {share, Status::suspect, "if " + std::string(describe(itself->doubt))};
    is_witnessed = is_witnessed && Witnesses(plan, operand, events[index], events).are_all_counted();
  }
  std::vector<std::string> reasons;
  if (share < 1) {
    reasons.emplace_back("it is multiplexed with other events");
  } else if (!is_witnessed) {
    reasons.emplace_back(describe(Reason::unwitnessed));
  }
  if (!asked.approximation.empty()) reasons.push_back(approximation_reason(asked.approximation));
  return {share, reasons.empty() ? Status::exact : Status::estimated, joined(reasons, "; ")};
}

}  // namespace countwise
