#include "run/run_loop.hpp"

#include <algorithm>

#include "store/this_process.hpp"

namespace countwise {
namespace {

Ending wait_for_end(Run& run, const RunOptions& options, const std::vector<Collector*>& collectors,
                    std::vector<Chore> chores, Run::Time start) {
  const auto now = Run::Time::clock::now;
  const Run::Time limit = options.timeout ? start + *options.timeout : Run::Time::max();
  const auto schedule = [&](Chore& chore) {
    chore.due = start + ((now() - start) / chore.period + 1) * chore.period;
  };
  std::erase_if(chores, [](const Chore& chore) { return chore.period.count() == 0; });
  std::ranges::for_each(chores, schedule);
  while (true) {
    const auto next = std::ranges::min_element(chores, {}, &Chore::due);
    const Run::Time due = next == chores.end() ? limit : std::min(next->due, limit);
    Run::Time until = due;
    for (Collector* const collector : collectors) until = std::min(until, collector->work_until(until));
    if (const std::optional<Ending> ending = run.wait_until(until)) return *ending;
    if (until < due) continue;
    if (due == limit) break;
    next->action();
    schedule(*next);
  }
  Ending ending = run.end();
  if (!options.command.empty()) ending.cut_off = "--timeout ended it";
  return ending;
}

std::optional<int> status_of_commands;

void note_ending(const Ending& ending) {
  if (status_of_commands.value_or(0) == 0) status_of_commands = ending.status;
}

}  // namespace

std::optional<int> commands_status() {
  return status_of_commands;
}

Outcome run_once(const RunOptions& options, const std::vector<Collector*>& collectors, Process& process) {
  const std::unique_ptr<Run> run =
      !options.command.empty() ? run_of_command(options.command)
                               : run_beside(options.threads.empty() ? options.processes : options.threads);
  if (options.timeout) run->adopt_orphans();
  for (Collector* const collector : collectors) collector->open(*run);
  std::vector<Chore> chores;
  for (Collector* const collector : collectors)
    std::ranges::move(collector->start(), std::back_inserter(chores));
  process.started = seconds_since_1970();
  const Run::Time start = Run::Time::clock::now();
  if (const std::optional<Ending> failure = run->release()) return {*failure, false};
  Ending ending;
  try {
    ending = wait_for_end(*run, options, collectors, std::move(chores), start);
  } catch (const std::exception&) {
    // A collector's failure must not end the command.
    if (!options.command.empty()) note_ending(wait_for_end(*run, options, {}, {}, start));
    throw;
  }
  if (!options.command.empty()) note_ending(ending);
  process.seconds = std::chrono::duration<double>(Run::Time::clock::now() - start).count();
  process.cut_off = ending.cut_off;
  if (!options.command.empty()) process.exit_status = ending.status;
  // There the command only sets the duration.
  if (!options.is_attached() && !options.counts_cpus()) {
    process.user_seconds = ending.user_seconds;
    process.system_seconds = ending.system_seconds;
    process.preemptions = ending.preemptions;
    process.peak_bytes = ending.peak_bytes;
  }
  for (Collector* const collector : collectors) collector->finish();
  return {ending};
}

}  // namespace countwise
