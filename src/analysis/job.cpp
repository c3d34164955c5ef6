#include "analysis/job.hpp"

#include <algorithm>
#include <utility>

#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"

namespace countwise {
namespace {

constexpr double balance_tolerance = 1.1;
// For launchers that start ranks one by one, and clocks that differ between nodes.
constexpr double start_slack_seconds = 2;
constexpr std::size_t most_notes = 20;

// "Rank 3", "Ranks 3-5,8".
std::string named(std::string_view noun, std::vector<int> numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return formatted("{}{}{} {}", upper_case(noun.substr(0, 1)), noun.substr(1), numbers.size() == 1 ? "" : "s",
                   cpu_list_text(numbers));
}

// Where the launcher names no job, only the times can tell that a file is an earlier job's.
std::vector<int> ended_before_the_last_began(const std::vector<JobMember>& ranks) {
  double last_start = 0;
  for (const JobMember& rank : ranks) last_start = std::max(last_start, rank.process->started);
  std::vector<int> early;
  for (const JobMember& rank : ranks) {
    if (rank.has_values && rank.process->started + rank.seconds + start_slack_seconds < last_start)
      early.push_back(rank.number);
  }
  return early;
}

std::string imbalance_in(std::string_view noun, const std::vector<std::pair<int, Work>>& workers,
                         WorkUnit measure, std::string_view unit) {
  const auto amount = [&](const auto& worker) { return worker.second.*measure; };
  const auto [least, most] =
      std::minmax_element(workers.begin(), workers.end(),
                          [&](const auto& left, const auto& right) { return amount(left) < amount(right); });
  if (amount(*least) <= 0) {
    return formatted(
        "With no count of {} from {} {}, nothing shows whether all did the same work, as spreading assumes.",
        unit, noun, least->first);
  }
  if (amount(*most) <= amount(*least) * balance_tolerance) return {};
  return formatted(
      "Imbalance: {} {} ran {:.0f}% more {} than {} {}. Spreading assumes that all do the same work, so "
      "the totals may be off.",
      noun, most->first, 100 * (amount(*most) / amount(*least) - 1), unit, noun, least->first);
}

// Sentences, each with the members that it is true of.
class MemberNotes {
 public:
  void add(const std::string& note, int number) {
    auto known = std::ranges::find(notes_, note, &Note::first);
    if (known == notes_.end() && notes_.size() <= most_notes) {
      notes_.push_back({notes_.size() < most_notes ? note : "Its own file has further notes.", {}});
      known = notes_.end();
    }
    std::vector<int>& numbers = (known == notes_.end() ? notes_.back() : *known).second;
    if (numbers.empty() || numbers.back() != number) numbers.push_back(number);
  }

  // They name the members, unless all have the note.
  void append_to(std::vector<std::string>& sentences, const Job& job, bool always_names = false) const {
    const auto all = std::ranges::count(job.members, true, &JobMember::has_values);
    for (const auto& [note, numbers] : notes_) {
      const bool is_of_all =
          !job.is_merged || (!always_names && std::ssize(numbers) == all + static_cast<int>(job.left_out));
      sentences.push_back(is_of_all ? note : formatted("{}: {}", named(job.noun(), numbers), note));
    }
  }

 private:
  using Note = std::pair<std::string, std::vector<int>>;
  std::vector<Note> notes_;
};

// Returns the processes, in order.
std::vector<Id> add_members(Job& job, const Dataset& dataset, const JobKey& key, const Selection& selection) {
  std::vector<Id> processes;
  for (Id id = 0; id < dataset.processes.size(); ++id) {
    if (job_key_of(dataset.processes[id]) == key && is_kept(selection, dataset.processes[id]))
      processes.push_back(id);
  }
  std::ranges::sort(processes, [&](Id one, Id other) {
    return comes_before(dataset.processes[one], dataset.processes[other]);
  });
  std::map<std::pair<int, std::string>, std::size_t> position_of;
  for (const Id id : processes) {
    const Process& process = dataset.processes[id];
    const int number = process.rank ? process.rank->number : static_cast<int>(job.members.size());
    const auto [entry, is_new] = position_of.try_emplace(
        {process.rank ? number : 0, process.rank ? "" : process.run}, job.members.size());
    if (is_new) job.members.push_back({.number = number, .process = &process});
    JobMember& member = job.members[job.member_of[id] = entry->second];
    ++member.processes;
    member.seconds = std::max(member.seconds, process.started - member.process->started + process.seconds);
    member.has_values = member.has_values || process.cut_off.empty() || !process.sampled.empty();
  }
  for (const Id id : processes) {
    const Process& process = dataset.processes[id];
    JobMember& member = job.members[job.member_of[id]];
    if (process.cut_off.empty()) continue;
    member.cut_off += member.processes == 1 ? process.cut_off
                                            : formatted("{}{}, {}", member.cut_off.empty() ? "in " : "; in ",
                                                        process.subject, process.cut_off);
  }
  for (const Row& row : dataset.rows) {
    const auto found = job.member_of.find(dataset.locations[row.location].process);
    if (found == job.member_of.end() || row.is_timed()) continue;
    job.members[found->second].has_values = true;
    if (dataset.is_whole_run(row)) job.members[found->second].work = row.work();
  }
  return processes;
}

// A rank is not missing from a result that was cut to others.
std::vector<int> missing_ranks(const Job& job, const Selection& selection) {
  std::vector<std::vector<Selection>> parts;
  for (const JobMember& member : job.members) {
    if (std::ranges::count(parts, member.process->cuts) == 0) parts.push_back(member.process->cuts);
  }
  const auto is_expected = [&](int number) {
    const auto allows = [&](const Selection& cut) { return cut.ranks.allows(number); };
    return allows(selection) && std::ranges::any_of(parts, [&](const std::vector<Selection>& cuts) {
             return std::ranges::all_of(cuts, allows);
           });
  };
  std::vector<int> missing;
  auto next = job.members.begin();
  const int size = std::max(job.facts.rank.value_or(Rank()).size, job.members.back().number + 1);
  for (int number = 0; number < size; ++number) {
    if (next != job.members.end() && next->number == number) {
      ++next;
    } else if (is_expected(number)) {
      missing.push_back(number);
    }
  }
  return missing;
}

// A run that ended early would lower the mean. If all did, there is no better one to give.
std::vector<int> leave_out_failed_runs(Job& job) {
  const auto is_sound = [](const JobMember& run) {
    return run.cut_off.empty() && !run.process->has_failed();
  };
  if (!job.is_mean() || job.facts.kind != ResultKind::counts || std::ranges::none_of(job.members, is_sound))
    return {};
  std::vector<int> numbers;
  for (JobMember& run : job.members) {
    if (!is_sound(run) && std::exchange(run.has_values, false)) numbers.push_back(run.number);
  }
  job.left_out = numbers.size();
  return numbers;
}

void add_up_times(Job& job, const Dataset& dataset, const std::vector<Id>& processes) {
  Process& facts = job.facts;
  const double runs = job.runs();
  facts.seconds = 0;
  for (const JobMember& member : job.members) {
    if (!job.is_mean()) facts.seconds = std::max(facts.seconds, member.seconds);
    if (job.is_mean() && member.has_values) facts.seconds += member.seconds / runs;
  }
  facts.cut_off = job.is_merged ? "" : job.members.front().cut_off;
  facts.user_seconds = facts.system_seconds = std::nullopt;
  for (const Id id : processes) {
    const Process& process = dataset.processes[id];
    facts.started = std::min(facts.started, process.started);
    if (facts.exit_status.value_or(0) == 0) facts.exit_status = process.exit_status;
    facts.has_thread_seconds = facts.has_thread_seconds && process.has_thread_seconds;
    if (facts.platform.version.empty()) facts.platform = process.platform;
    facts.is_repeat = facts.is_repeat && process.is_repeat;
    if (job.is_mean() && !job.members[job.member_of[id]].has_values) continue;
    for (const auto time : {&Process::user_seconds, &Process::system_seconds}) {
      if (process.*time) facts.*time = (facts.*time).value_or(0) + (process.*time).value_or(0) / runs;
    }
  }
}

void add_notes(Job& job, const Dataset& dataset, const std::vector<Id>& processes) {
  MemberNotes gaps, warnings, own;
  for (const int number : job.missing) gaps.add("missing, with no file that can be read.", number);
  std::vector<std::pair<int, Work>> workers;
  for (const JobMember& member : job.members) {
    if (member.has_values) workers.emplace_back(member.number, member.work);
    if (member.cut_off.empty()) continue;
    gaps.add(formatted("{}cut off: {}.", job.is_merged ? "" : "The run was ", member.cut_off), member.number);
  }
  for (const Id id : processes) {
    const Process& process = dataset.processes[id];
    const JobMember& member = job.members[job.member_of[id]];
    if (process.has_failed() && process.cut_off.empty())
      warnings.add(formatted("The command ended with the error status {}.", process.exit_status.value_or(0)),
                   member.number);
    if (!process.platform.version.empty() && process.platform.cpu_id != job.facts.platform.cpu_id)
      warnings.add("The CPU differs from the one shown.", member.number);
    if (member.process->subject != job.facts.subject)
      warnings.add("The command differs from the one shown.", member.number);
    for (const Selection& cut : process.inner_cuts())
      warnings.add(formatted("This holds only {}.", selection_text(cut)), member.number);
    for (const std::string& note : process.notes) own.add(note, member.number);
    job.is_whole = job.is_whole && process.inner_cuts() == job.facts.inner_cuts();
    job.is_whole = job.is_whole && !process.has_failed() && process.cut_off.empty();
  }
  job.is_whole = job.is_whole && job.missing.empty();
  if (job.facts.rank && job.facts.rank->job.empty()) {
    for (const int number : ended_before_the_last_began(job.members))
      gaps.add("ended before the last rank began, and so may be left from an earlier job.", number);
  }
  const auto size = static_cast<std::size_t>(job.facts.rank.value_or(Rank()).size);
  if (job.is_merged && !job.facts.cuts.empty() && job.members.size() + job.missing.size() < size)
    job.notes.push_back(formatted("This holds only some of the job's {} ranks.", size));
  gaps.append_to(job.notes, job, true);
  warnings.append_to(job.warnings, job);
  job.notes.insert(job.notes.end(), job.warnings.begin(), job.warnings.end());
  if (job.facts.spread && job.facts.kind == ResultKind::counts)
    job.notes.push_back(imbalance_note(job.noun(), workers));
  own.append_to(job.notes, job);
  std::erase(job.notes, "");
}

}  // namespace

std::string imbalance_note(std::string_view noun, const std::vector<std::pair<int, Work>>& workers) {
  if (workers.size() < 2) return {};
  const std::string note = imbalance_in(noun, workers, &Work::instructions, "instructions");
  return note.empty() ? imbalance_in(noun, workers, &Work::cycles, "cycles") : note;
}

std::string selection_text(const Selection& selection) {
  std::vector<std::string> parts;
  for (const auto& [noun, numbers] :
       {std::pair("rank", &selection.ranks), std::pair("thread", &selection.threads)}) {
    std::vector<std::string> ranges;
    for (const auto& [first, last] : numbers->ranges)
      ranges.push_back(first == last ? std::to_string(first) : formatted("{}-{}", first, last));
    if (!ranges.empty()) parts.push_back(formatted("{} {}", noun, joined(ranges, ",")));
  }
  if (!selection.regions.empty()) parts.push_back("region " + listed(selection.regions));
  if (!selection.functions.empty()) parts.push_back("function " + listed(selection.functions));
  return joined(parts, ", ");
}

std::string Job::caveat() const {
  return silent == 0 ? "" : formatted(" That is without {} that wrote no result.", counted(silent, noun()));
}

std::size_t Job::hosts() const {
  std::set<std::string_view> names;
  for (const JobMember& member : members) names.insert(member.process->host);
  names.erase("");
  return names.size();
}

bool Job::has_seconds() const {
  return facts.seconds > 0 || members.empty() || std::ranges::any_of(members, &JobMember::has_values);
}

const JobMember* Job::member_with(const Dataset& dataset, const Row& row) const {
  const auto found = member_of.find(dataset.locations[row.location].process);
  return found == member_of.end() ? nullptr : &members[found->second];
}

Job job_of(const Dataset& dataset, const JobKey& key, const Selection& selection, bool is_one_file) {
  Job job;
  const std::vector<Id> processes = add_members(job, dataset, key, selection);
  if (processes.empty()) return job;
  job.facts = *job.members.front().process;
  if (job.facts.rank) job.missing = missing_ranks(job, selection);
  const bool is_alone = job.members.size() == 1 && ((is_one_file && !job.facts.is_from_merge) ||
                                                    (!selection.ranks.empty() && job.missing.empty()));
  if (is_alone) job.missing.clear();
  job.is_merged = job.members.size() > 1 || (job.facts.rank && !is_alone);
  if (job.is_merged)
    job.silent = job.missing.size() +
                 static_cast<std::size_t>(std::ranges::count(job.members, false, &JobMember::has_values));
  const std::vector<int> left_out = leave_out_failed_runs(job);
  add_up_times(job, dataset, processes);
  add_notes(job, dataset, processes);
  if (left_out.empty()) return job;
  std::erase_if(job.member_of, [&](const auto& entry) { return !job.members[entry.second].has_values; });
  job.warnings.push_back(
      formatted("{}: left out of the mean, for ending early or with an error.", named("run", left_out)));
  job.notes.insert(job.notes.begin(), job.warnings.back());
  return job;
}

}  // namespace countwise
