#include "plan/spread.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/error.hpp"

namespace countwise {
namespace {

using Turns = std::set<std::size_t>;

// Each run of `turns` workers has every turn once, and begins `stride` turns later than the run before.
std::size_t turn_at(std::size_t index, std::size_t turns, std::size_t stride) {
  return (index + index / turns * stride) % turns;
}

// How many pairs of a turn and a place get a worker. No worker knows where the others are, so this adds up
// the two usual layouts: one place filled after another, and places taken in turn.
std::size_t pairs_reached(const Worker& worker, std::size_t turns, std::size_t stride) {
  const std::size_t per_node = worker.per_node == 0 ? worker.count : worker.per_node;
  const std::size_t workers = std::min(worker.count, std::max(per_node, 4 * turns * worker.places));
  std::vector<bool> reached(2 * turns * worker.places);
  for (std::size_t index = 0; index < workers; ++index) {
    const std::size_t first = 2 * worker.places * turn_at(index, turns, stride);
    reached[first + index % per_node * worker.places / per_node] = true;
    reached[first + worker.places + index % per_node % worker.places] = true;
  }
  return static_cast<std::size_t>(std::count(reached.begin(), reached.end(), true));
}

// The longest first, and then the one with the narrowest groups, since those are the likeliest to fit on
// another kind of core.
std::vector<Rotation> tightest_rotations_first(const Plan& plan) {
  std::vector<Rotation> rotations = rotations_of(plan);
  const auto tightness = [&](const Rotation& rotation) {
    std::ptrdiff_t widest = 0;
    for (const std::size_t group : rotation)
      widest = std::max(widest, std::ssize(plan.groups[group].members));
    return std::pair(rotation.size(), -widest);
  };
  std::stable_sort(rotations.begin(), rotations.end(), [&](const Rotation& left, const Rotation& right) {
    return tightness(left) > tightness(right);
  });
  return rotations;
}

// An event that several kinds of core have goes by the first of them, and is then counted on all.
std::vector<Turns> turns_of_events(const Plan& plan) {
  const std::size_t turns = turn_count(plan);
  std::vector<Turns> found(plan.events.size());
  for (const Rotation& rotation : tightest_rotations_first(plan)) {
    const std::vector<Turns> earlier = found;
    for (std::size_t turn = 0; turn < turns; ++turn) {
      for (const Member& member : plan.groups[rotation[turn % rotation.size()]].members) {
        if (earlier[member.event].empty()) found[member.event].insert(turn);
      }
    }
  }
  for (Turns& of_event : found) {
    if (!of_event.empty()) continue;
    for (std::size_t turn = 0; turn < turns; ++turn) of_event.insert(turn);
  }
  return found;
}

Turns turns_with_all(const std::vector<std::size_t>& events, const std::vector<Turns>& of_event) {
  Turns common = events.empty() ? Turns() : of_event[events.front()];
  for (const std::size_t event : events) {
    std::erase_if(common, [&](std::size_t turn) { return !of_event[event].contains(turn); });
  }
  return common;
}

Quantity plain_quantity(const Event& event) {
  Quantity quantity;
  quantity.name = event.name;
  quantity.operands = {event};
  return quantity;
}

// An operand that counts the same saves a counter: Power's PM_RUN_INST_CMPL for instructions.
Event stand_in(const Request& request, const Event& anchor) {
  const Encoding& best = anchor.best();
  const bool on_one_kind = anchor.parts.size() == 1;
  for (const Quantity& quantity : request.quantities) {
    for (const Event& operand : quantity.operands) {
      if (on_one_kind && operand.best() == best) return operand;
    }
  }
  return anchor;
}

}  // namespace

std::vector<std::size_t> turns_of(const Worker& worker, std::size_t turns) {
  if (worker.count < turns) {
    std::vector<std::size_t> several;
    for (std::size_t turn = worker.index; turn < turns; turn += worker.count) several.push_back(turn);
    return several;
  }
  std::vector<std::size_t> reached(worker.places > 1 ? turns : 1);
  for (std::size_t stride = 0; stride < reached.size(); ++stride) {
    reached[stride] = pairs_reached(worker, turns, stride);
  }
  const auto best = std::max_element(reached.begin(), reached.end());
  return {turn_at(worker.index, turns, static_cast<std::size_t>(best - reached.begin()))};
}

Subrequest subrequest_where(const Request& whole,
                            const std::function<bool(std::size_t, std::size_t)>& takes) {
  Subrequest part;
  std::vector<Quantity>& taken = part.request.quantities;
  for (std::size_t position = 0; position < whole.quantities.size(); ++position) {
    const Quantity& quantity = whole.quantities[position];
    std::vector<std::size_t> operands(quantity.operands.size());
    std::iota(operands.begin(), operands.end(), 0);
    const bool in_full =
        std::erase_if(operands, [&](std::size_t each) { return !takes(position, each); }) == 0;
    if (in_full && !operands.empty()) taken.push_back(quantity);
    auto& sources = part.positions.emplace_back(quantity.operands.size());
    for (const std::size_t operand : operands) {
      if (!in_full) taken.push_back(plain_quantity(quantity.operands[operand]));
      sources[operand] = {taken.size() - 1, in_full ? operand : 0};
    }
  }
  for (const Bond& bond : whole.bonds) {
    std::set<std::size_t> left;
    for (const std::size_t quantity : bond.quantities) {
      for (const std::optional<Subrequest::Position>& source : part.positions[quantity]) {
        if (source) left.insert(source->quantity);
      }
    }
    if (!left.empty()) part.request.bonds.push_back({{left.begin(), left.end()}, bond.weak});
  }
  return part;
}

Subrequest subrequest_in_turns(const Request& whole, const Plan& plan,
                               const std::vector<std::size_t>& turns) {
  const std::vector<Turns> of_event = turns_of_events(plan);
  std::vector<std::vector<std::size_t>> companions = plan.operands;
  for (const Bond& bond : whole.bonds) {
    std::vector<std::size_t> events;
    for (const std::size_t quantity : bond.quantities) {
      events.insert(events.end(), plan.operands[quantity].begin(), plan.operands[quantity].end());
    }
    if (turns_with_all(events, of_event).empty()) continue;
    for (const std::size_t quantity : bond.quantities) companions[quantity] = events;
  }
  return subrequest_where(whole, [&](std::size_t quantity, std::size_t operand) {
    Turns home = turns_with_all(companions[quantity], of_event);
    if (home.empty()) home = of_event[plan.operands[quantity][operand]];
    return std::any_of(turns.begin(), turns.end(), [&](std::size_t turn) { return home.contains(turn); });
  });
}

Request with_anchors(Request request, const std::vector<Event>& anchors) {
  for (const Event& anchor : anchors) request.quantities.push_back(plain_quantity(stand_in(request, anchor)));
  return request;
}

Division divide(const Request& request, const std::vector<Event>& anchors, const Machine& machine) {
  const Request whole = with_anchors(request, anchors);
  PlanOptions options;
  options.resident.resize(anchors.size());
  std::iota(options.resident.begin(), options.resident.end(), request.quantities.size());
  const Plan plan = [&] {
    try {
      return make_plan(whole, machine, options);
    } catch (const Error&) {
      // Some event leaves no room for the anchors, so its worker will have to rotate them.
      return make_plan(whole, machine);
    }
  }();
  Plan anchored = plan;
  for (Group& group : anchored.groups) {
    std::erase_if(group.members, [&](const Member& member) {
      return std::any_of(options.resident.begin(), options.resident.end(),
                         [&](std::size_t anchor) { return plan.operands[anchor][0] == member.event; });
    });
  }
  std::erase_if(anchored.groups, [](const Group& group) { return group.members.empty(); });
  return {whole, anchored};
}

Subrequest spread_subrequest(const Request& request, const std::vector<Event>& anchors,
                             const Machine& machine, const Worker& worker) {
  const auto [whole, plan] = divide(request, anchors, machine);
  return subrequest_in_turns(whole, plan, turns_of(worker, turn_count(plan)));
}

bool has_shared_operands(const Request& request) {
  return std::ranges::any_of(request.quantities, [](const Quantity& quantity) {
    return std::ranges::any_of(quantity.operands,
                               [](const Event& event) { return event.best().is_shared(); });
  });
}

Subrequest narrowed(Subrequest part, const std::function<bool(const Encoding&)>& keeps) {
  for (Quantity& quantity : part.request.quantities) {
    for (Event& operand : quantity.operands)
      std::erase_if(operand.parts, [&](const EventPart& each) { return !keeps(each.alternatives.front()); });
  }
  Subrequest rest = subrequest_where(part.request, [&](std::size_t quantity, std::size_t operand) {
    return !part.request.quantities[quantity].operands[operand].parts.empty();
  });
  for (auto& sources : part.positions) {
    for (std::optional<Subrequest::Position>& source : sources) {
      if (source) source = rest.positions[source->quantity][source->operand];
    }
  }
  return {.request = std::move(rest.request), .positions = std::move(part.positions)};
}

Subrequest whole_of(const Request& request) {
  return subrequest_where(request, [](std::size_t, std::size_t) { return true; });
}

}  // namespace countwise
