#include "collect/passes.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "estimate/status.hpp"

namespace countwise {
namespace {

constexpr double instruction_tolerance = 1.02;
// The same work can take very different times, so only a gross difference means anything.
constexpr double time_tolerance = 1.5;
constexpr double time_slack_ns = 10e6;

bool is_measured(const Reading& reading) {
  return reading.status != Status::not_measured;
}

bool is_counted_throughout(const Plan& plan, std::size_t quantity) {
  const auto has_it = [&](const Group& group) { return group.position_of(plan.operands[quantity].front()); };
  return std::any_of(plan.groups.begin(), plan.groups.end(), has_it) && planned_share(plan, quantity) == 1;
}

}  // namespace

Passes::Passes(const Session& session, const Request& request, const Target& target)
    : asked_(request.quantities.size()), request_(request) {
  if (session.backend().capabilities().software_events) {
    cpu_time_ = request_.quantities.size();
    request_ = with_anchors(std::move(request_), {session.library().catalog().resolve("task-clock")});
  }
  plan_ = plan_countable(session, request_, target);
  // They come free with the plan's groups, or are not worth a further pass.
  if (!session.anchors().empty()) {
    const Request counted = with_anchors(request_, {session.anchors().front()});
    Plan plan = plan_countable(session, counted, target);
    if (turn_count(plan) == count() && is_counted_throughout(plan, request_.quantities.size())) {
      instructions_ = request_.quantities.size();
      request_ = counted;
      plan_ = std::move(plan);
    }
  }
  definitions_ = definitions_of(request_);
}

Subrequest Passes::next_subrequest() const {
  return subrequest_in_turns(request_, plan_, {target_counts_.size()});
}

void Passes::record(TargetCount target_count) {
  target_count.finish();
  target_counts_.push_back(std::move(target_count));
}

std::vector<double> Passes::measure_of_work(std::size_t quantity) const {
  std::vector<double> work;
  for (const TargetCount& target_count : target_counts_) {
    const Reading reading = target_count.operands(quantity, TargetCount::Span::whole_run).front();
    if (!is_measured(reading)) return {};
    work.push_back(reading.value);
  }
  return work;
}

std::string Passes::warning() const {
  std::vector<double> work = instructions_ ? measure_of_work(*instructions_) : std::vector<double>();
  const bool by_time = work.empty();
  if (by_time && cpu_time_) work = measure_of_work(*cpu_time_);
  if (work.empty())
    return count() > 1 ? "Nothing could be counted in every pass, to compare their work." : "";
  const auto [least, most] = std::minmax_element(work.begin(), work.end());
  if (*most <= (by_time ? *least * time_tolerance + time_slack_ns : *least * instruction_tolerance))
    return {};
  const auto amount = [&](double number) {
    return by_time ? formatted("{:.0f} ms of CPU time", number / 1e6)
                   : formatted("{:.0f} instructions", number);
  };
  return formatted(
      "The passes differ in work: pass {} took {}, and pass {} took {}. Values from different passes "
      "cannot be compared.",
      least - work.begin() + 1, amount(*least), most - work.begin() + 1, amount(*most));
}

Value Passes::value_at(std::size_t quantity, bool work_differs) const {
  const ValueDefinition& definition = definitions_[quantity];
  std::vector<Reading> operands(definition.shared.size(), not_measured(Reason::elsewhere));
  for (const TargetCount& target_count : target_counts_) {
    Value whole = target_count.value(quantity, definition, TargetCount::Span::whole_run);
    if (!whole.is_elsewhere()) return whole;
    const std::vector<Reading> counted = target_count.operands(quantity, TargetCount::Span::whole_run);
    for (std::size_t index = 0; index < operands.size(); ++index) {
      if (!is_measured(operands[index])) operands[index] = counted[index];
    }
  }
  Value value = value_of(definition, operands);
  if (value.is_elsewhere())
    return missing_value(Reason::never_scheduled, "the passes were interrupted before its own");
  if (work_differs) demote(value, Status::suspect, Reason::passes_differ);
  return value;
}

Values Passes::values() const {
  const bool work_differs = !warning().empty();
  Values values;
  for (std::size_t quantity = 0; quantity < asked_; ++quantity)
    values.push_back(value_at(quantity, work_differs));
  return values;
}

}  // namespace countwise
