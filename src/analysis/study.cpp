#include "analysis/study.hpp"

#include <algorithm>
#include <cmath>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// As in "env OMP_NUM_THREADS=4 ./solver", which the command that measures does not inherit.
int threads_set_in(std::string_view command) {
  constexpr std::string_view setting = "OMP_NUM_THREADS=";
  const std::size_t at = command.rfind(setting);
  if (at == std::string_view::npos) return 0;
  command.remove_prefix(at + setting.size());
  const std::uint64_t number =
      parse_unsigned(command.substr(0, command.find_first_not_of("0123456789"))).value_or(0);
  return number <= max_ranks ? static_cast<int>(number) : 0;
}

}  // namespace

const Job& Study::first_job() const {
  const auto order = [](const Report& run) { return std::pair(run.job.facts.kind, !run.job.is_whole); };
  return std::ranges::min_element(runs, {}, order)->job;
}

ResultKind Study::kind() const {
  return first_job().facts.kind;
}

std::vector<const Report*> Study::timed_runs() const {
  const ResultKind timed = kind();
  std::vector<const Report*> found;
  for (const Report& run : runs) {
    if (run.job.facts.kind == timed) found.push_back(&run);
  }
  return found;
}

std::size_t Study::ranks() const {
  return first_job().members.size() + first_job().missing.size();
}

bool Study::is_whole() const {
  return std::ranges::all_of(runs, [](const Report& run) {
    const auto lacks_ranks = [&](const EventProfile& event) {
      return event.members > 0 && event.members < run.profile_job.members.size();
    };
    return run.is_whole && std::ranges::none_of(run.profile, lacks_ranks);
  });
}

std::size_t ranks_of(const Report& run) {
  return run.job.members.size() + run.job.missing.size();
}

int threads_of(const Report& run) {
  const int in_command = threads_set_in(run.job.facts.subject);
  const int asked = in_command > 0 ? in_command : run.job.facts.omp_threads;
  if (!run.time.number("thread_seconds") || run.time.ranks.empty()) return asked;
  const auto seen =
      static_cast<int>(std::lround(run.time.threads / static_cast<double>(run.time.ranks.size())));
  // Without OpenMP, a library's helper may be among those that were seen.
  return run.time.uses_openmp ? seen : std::min(asked, seen);
}

std::optional<double> cpu_seconds_of(const Report& run) {
  const Process& facts = run.job.facts;
  if (!facts.user_seconds) return std::nullopt;
  return *facts.user_seconds + facts.system_seconds.value_or(0);
}

std::string flaw_of(const Report& run) {
  const Job& job = run.job;
  if (job.is_whole) return {};
  if (!job.missing.empty()) return formatted("lacks {}", counted(job.missing.size(), "rank"));
  for (const JobMember& member : job.members) {
    if (!member.cut_off.empty()) return "was cut off: " + member.cut_off;
  }
  return job.facts.has_failed()
             ? formatted("ended with the error status {}", job.facts.exit_status.value_or(0))
             : "has ranks that were saved with different cuts";
}

}  // namespace countwise
