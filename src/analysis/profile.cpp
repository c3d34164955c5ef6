#include "analysis/profile.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

constexpr double notable_kernel_share = 0.05;

void add_sampling(EventProfile& sum, const Sampling& event) {
  sum.unit = event.unit.empty() ? sum.unit : event.unit;
  if (!event.not_measured.empty()) {
    if (sum.members == 0) sum.not_measured = event.not_measured;
    return;
  }
  sum.not_measured.clear();
  sum.rate = sum.members++ == 0 || sum.rate == event.rate ? event.rate : SampleRate();
  sum.losses.lost += event.losses.lost;
  sum.losses.throttles += event.losses.throttles;
  sum.losses.coverage = std::min(sum.losses.coverage, event.losses.coverage);
  for (const std::string& flaw : event.losses.flaws) {
    if (std::ranges::count(sum.losses.flaws, flaw) == 0) sum.losses.flaws.push_back(flaw);
  }
}

void complete(SampleSpread& spread, const EventProfile& event, const Job& job) {
  if (spread.members < event.members) spread.fewest = 0;
  spread.mean /= static_cast<double>(std::max<std::size_t>(event.members, 1));
  spread.busiest_member = job.members[job.member_of.at(spread.busiest_process)].number;
}

}  // namespace

std::vector<const NamedFunction*> EventProfile::hottest_first() const {
  std::vector<const NamedFunction*> order;
  order.reserve(functions.size());
  for (const NamedFunction& function : functions) order.push_back(&function);
  std::stable_sort(order.begin(), order.end(), [](const NamedFunction* left, const NamedFunction* right) {
    return left->second.hits.weight > right->second.hits.weight;
  });
  return order;
}

std::vector<std::size_t> EventProfile::hottest_in_stacks(
    const std::vector<CallTree::FunctionHits>& hits) const {
  std::vector<std::size_t> ranked;
  for (const std::size_t function : calls.functions_by_name()) {
    const auto keeps_it = [&](const Selection& cut) {
      return order == ProfileOrder::module || is_function_kept(cut, calls.functions()[function].name);
    };
    if (std::ranges::all_of(cuts, keeps_it)) ranked.push_back(function);
  }
  std::ranges::stable_sort(ranked, std::greater(), [&](std::size_t function) {
    const auto& [self, inclusive] = hits[function];
    return order == ProfileOrder::inclusive ? std::pair(inclusive.weight, self.weight)
                                            : std::pair(self.weight, inclusive.weight);
  });
  return ranked;
}

std::optional<double> EventProfile::share_left_out() const {
  // The system accounts time in ticks of up to 10 ms.
  constexpr double least_seconds = 0.05;
  const auto is_kernels = [](const NamedFunction& function) {
    return function.first.module == kernel_module;
  };
  const auto is_cut = [](const Selection& cut) { return cut.divides_processes(); };
  if (kernel_seconds < least_seconds || unit == "ns" || std::ranges::any_of(functions, is_kernels) ||
      std::ranges::any_of(cuts, is_cut))
    return std::nullopt;
  const double share = kernel_seconds / (user_seconds + kernel_seconds);
  return share >= notable_kernel_share ? std::optional(share) : std::nullopt;
}

Status EventProfile::status() const {
  if (!not_measured.empty()) return Status::not_measured;
  const bool is_whole = losses.lost == 0 && losses.throttles == 0 && losses.coverage >= 1;
  return is_whole && losses.flaws.empty() ? Status::exact : Status::estimated;
}

std::string EventProfile::reason() const {
  if (!not_measured.empty()) return not_measured;
  std::vector<std::string> causes;
  if (losses.lost > 0) {
    const auto lost = static_cast<double>(losses.lost);
    causes.push_back(formatted("a full buffer lost {} of its samples ({:.3g}%)", losses.lost,
                               100 * lost / (lost + static_cast<double>(total.samples))));
  }
  if (losses.throttles > 0) {
    causes.push_back(
        formatted("the kernel throttled it {} time{}", losses.throttles, losses.throttles == 1 ? "" : "s"));
  }
  if (!losses.flaws.empty()) {
    causes.insert(causes.end(), losses.flaws.begin(), losses.flaws.end());
    if (losses.coverage < 1) {
      causes.push_back(formatted("as few as {:.3g}% of the samples that were due{} may be here",
                                 100 * losses.coverage, members > 1 ? " in one rank" : ""));
    }
    return joined(causes, "; ");
  }
  if (losses.coverage < 1) {
    causes.push_back(formatted("it had a counter for only {:.3g}% of {}", 100 * losses.coverage,
                               members > 1 ? "one rank's run" : "the run"));
  }
  return listed(causes);
}

SampleSpread spread_of(const EventProfile& event, std::size_t function) {
  const auto found = event.call_spreads.find(function);
  return found == event.call_spreads.end() ? SampleSpread() : found->second;
}

std::string thread_name(const std::pair<int, std::string>& thread) {
  return thread.first < 0 ? thread.second : formatted("{} {}", thread.second, thread.first);
}

std::vector<std::string> notes_on(const Profile& profile, const Job& job) {
  std::vector<std::string> notes;
  for (const EventProfile& event : profile) {
    if (event.members > 0 && event.members + job.left_out < job.members.size()) {
      notes.push_back(formatted("{} has the samples of only {} of the {}.", event.name, event.members,
                                counted(job.members.size(), job.noun())));
    }
    if (const Hits cut = event.calls.hits_through(cut_stack_module); cut.samples > 0) {
      notes.push_back(
          formatted("{} of the stacks of {} ({:.1f}%) could not be followed to their root, and begin with "
                    "{}. If they are deep, "
                    "try record's --call-graph dwarf,61440.",
                    cut.samples, event.name, 100 * cut.share_of(event.total), cut_stack_module));
    }
    if (const Hits bare = event.calls.hits_through(no_stack_module); bare.samples > 0) {
      notes.push_back(formatted(
          "{:.1f}% of {} was sampled with no stacks, and is below {}. Its callers' inclusive shares lack it.",
          100 * bare.share_of(event.total), event.name, no_stack_module));
    }
    if (const Hits rare = event.calls.hits_through(rare_paths_module); rare.samples > 0) {
      notes.push_back(formatted(
          "{} had too many different stacks to keep, so in {:.1f}% of its samples {} stands for the inner "
          "callers. "
          "Each function's own share is right, and its inclusive share may be up to that much too low.",
          event.name, 100 * rare.share_of(event.total), rare_paths_module));
    }
    const auto unsampled = event.functions.find({kernel_module, unsampled_function});
    if (const std::optional<double> share = event.share_left_out()) {
      notes.push_back(
          formatted("The shares of {} are those of user mode. {:.1f}% of the CPU time was in the kernel, "
                    "which -k samples.",
                    event.name, 100 * *share));
    } else if (unsampled != event.functions.end() &&
               unsampled->second.hits.share_of(event.total) >= notable_kernel_share) {
      notes.push_back(
          formatted("{} is the time of {} in the kernel, which -k samples. No caller's share includes it.",
                    unsampled_function, event.name));
    }
    if (event.status() == Status::exact) continue;
    notes.push_back(formatted("{} {}: {}.", event.name,
                              event.status() == Status::estimated ? "is estimated" : "was not measured",
                              event.reason()));
  }
  return notes;
}

FunctionName ProfileFold::name_of(const Frame& frame) const {
  const bool is_merged = order_ == ProfileOrder::module && frame.name != unsampled_function;
  return {frame.file, is_merged ? "" : frame.name};
}

std::size_t ProfileFold::node_for(Sums& sums, Id context) const {
  std::vector<Id> unknown;
  for (; !sums.node_of.contains(context); context = dataset_->contexts[context].parent)
    unknown.push_back(context);
  std::size_t node = sums.node_of[context];
  CallTree& calls = sums.event.calls;
  for (auto each = unknown.rbegin(); each != unknown.rend(); ++each) {
    const Frame& frame = dataset_->frame_of(*each);
    node = sums.node_of[*each] = calls.child(node, calls.function(name_of(frame)));
  }
  return node;
}

void ProfileFold::add(Id process, const std::vector<const Row*>& rows) {
  std::map<SampleSpread*, std::uint64_t> own_samples;
  std::map<const EventProfile*, std::pair<Hits, std::map<FunctionProfile*, Hits>>> own_hits;
  const auto add_to_stacks = [&](EventProfile& event, std::size_t node, const Hits& hits) {
    event.calls.add_hits(node, hits);
    own_samples[&event.call_spreads[event.calls.nodes()[node].function]] += hits.samples;
  };
  const bool has_stacks = std::ranges::any_of(
      rows, [&](const Row* row) { return dataset_->frame_of(row->context).kind == Frame::Kind::call; });
  for (const Row* const row : rows) {
    Sums& sums = sums_[dataset_->measures[row->cells[0].measure].definition.name];
    EventProfile& event = sums.event;
    const Hits hits{static_cast<std::uint64_t>(row->cells[0].number), row->cells[1].number};
    const Frame& frame = dataset_->frame_of(row->context);
    const bool is_line = frame.kind == Frame::Kind::line;
    // Format 1 has lines only for a whole process, and beside them each thread's functions.
    const bool is_counted = is_line || (frame.kind == Frame::Kind::function && !selection_->threads.empty());
    if (is_counted) event.total += hits;
    if (is_counted) own_hits[&event].first += hits;
    if (!is_context_kept(*selection_, *dataset_, *row)) continue;
    if (frame.kind == Frame::Kind::call) {
      sums.has_stacks = true;
      add_to_stacks(event, node_for(sums, row->context), hits);
      continue;
    }
    const Frame& function = is_line ? dataset_->frame_of(dataset_->contexts[row->context].parent) : frame;
    const FunctionName name = name_of(function);
    if (const Location& thread = dataset_->locations[row->location]; thread.kind == Location::Kind::thread)
      event.threads[{thread.number, thread.name}][name] += hits;
    if (!is_counted) continue;
    if (CallTree& calls = event.calls; !has_stacks) {
      const std::size_t outer = calls.child(CallTree::root, calls.function({no_stack_module, ""}));
      add_to_stacks(event, calls.child(outer, calls.function(name)), hits);
    }
    FunctionProfile& sum = event.functions[name];
    sum.hits += hits;
    own_samples[&sum.spread] += hits.samples;
    own_hits[&event].second[&sum] += hits;
    LineProfile& line = sum.lines[is_line ? LineName(frame.file, frame.line) : LineName()];
    line.hits += hits;
    if (is_line) line.text = std::max(line.text, frame.name);
  }
  for (const auto& [event, own] : own_hits) {
    for (const auto& [function, hits] : own.second) {
      if (const double share = hits.share_of(own.first); share >= 0.01)
        function->large_shares.emplace_back(process, static_cast<float>(share));
    }
  }
  for (const auto& [spread, samples] : own_samples) {
    const bool is_first = spread->members++ == 0;
    const bool wins_tie =
        samples == spread->most &&
        comes_before(dataset_->processes[process], dataset_->processes[spread->busiest_process]);
    if (is_first || samples > spread->most || wins_tie) spread->busiest_process = process;
    spread->fewest = is_first ? samples : std::min(spread->fewest, samples);
    spread->most = std::max(spread->most, samples);
    spread->mean += static_cast<double>(samples);
  }
}

Profile ProfileFold::finish(const Job& job) && {
  Profile profile;
  for (const JobMember& member : job.members) {
    if (!member.has_values) continue;
    for (const Sampling& sampling : member.process->sampled) {
      auto same = std::ranges::find(profile, sampling.name, &EventProfile::name);
      if (same == profile.end()) same = profile.insert(same, std::move(sums_[sampling.name].event));
      same->name = sampling.name;
      add_sampling(*same, sampling);
      if (const Process& process = *member.process; process.modes == "u" && sampling.not_measured.empty()) {
        same->user_seconds += process.user_seconds.value_or(0);
        same->kernel_seconds += process.system_seconds.value_or(0);
      }
      for (const Selection& cut : member.process->inner_cuts()) {
        if (std::ranges::count(same->cuts, cut) == 0) same->cuts.push_back(cut);
      }
    }
  }
  for (EventProfile& event : profile) {
    event.cuts.push_back(*selection_);
    event.order = order_;
    if (!sums_[event.name].has_stacks) {
      event.calls = {};
      event.call_spreads.clear();
    }
    for (auto& [name, function] : event.functions) complete(function.spread, event, job);
    for (auto& [function, spread] : event.call_spreads) complete(spread, event, job);
    if (event.threads.size() == 1 && selection_->threads.empty()) event.threads.clear();
  }
  return profile;
}

}  // namespace countwise
