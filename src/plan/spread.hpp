#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "plan/rotation.hpp"

// Dividing a plan's turns among ranks, threads or runs, so that each counts its own all the time. Pure.
namespace countwise {

// One of the ranks or threads that do the same work. All but `index` must be the same in each of them.
struct Worker {
  std::size_t index = 0;
  std::size_t count = 1;
  std::size_t per_node = 0;  // 0 if unknown, or if all are on one node
  std::size_t places = 1;    // in a node: its packages, times its kinds of core
};

// The turns, from 0, that a worker counts: one, or several if there are fewer workers than turns. Every turn
// has a worker, and as far as numbers allow one in each place, whether workers fill places or alternate.
std::vector<std::size_t> turns_of(const Worker& worker, std::size_t turns);

// Some of a request, as a request of its own.
struct Subrequest {
  struct Position {
    std::size_t quantity;  // in `request`
    std::size_t operand;
  };

  // The quantities that it has in full, as they were, and single operands of the others as plain events.
  Request request;
  // For each operand of each quantity of the whole: where it is, or nothing if it is left to others.
  std::vector<std::vector<std::optional<Position>>> positions;
};

// The operands that `takes` accepts. Bonds hold between what is left of their members.
Subrequest subrequest_where(const Request& whole,
                            const std::function<bool(std::size_t quantity, std::size_t operand)>& takes);

// What is counted in those turns of the request's plan. A quantity that some turn has in full is counted only
// in such turns, so that its operands describe the same work.
Subrequest subrequest_in_turns(const Request& whole, const Plan& plan, const std::vector<std::size_t>& turns);

// The request with `anchors`, such as instructions and cycles, as further quantities at its end.
Request with_anchors(Request request, const std::vector<Event>& anchors);

// A request and its anchors, in turns. The anchors are in no group of the plan, and so in every subrequest.
struct Division {
  Request whole;  // with_anchors(request, anchors)
  Plan plan;
};
Division divide(const Request& request, const std::vector<Event>& anchors, const Machine& machine);

// What a worker counts of with_anchors(request, anchors): its turns, and the anchors.
Subrequest spread_subrequest(const Request& request, const std::vector<Event>& anchors,
                             const Machine& machine, const Worker& worker);

// Whether any operand is counted by a shared PMU.
bool has_shared_operands(const Request& request);

// Only the operands' parts whose best encodings `keeps` accepts. The rest is left to others.
Subrequest narrowed(Subrequest subrequest, const std::function<bool(const Encoding&)>& keeps);

// All of a request.
Subrequest whole_of(const Request& request);

}  // namespace countwise
