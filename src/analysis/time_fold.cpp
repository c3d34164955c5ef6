#include "analysis/time_fold.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/number_text.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/time_cells.hpp"

namespace countwise {

void TimeSplit::add(const TimeSplit& other, double factor) {
  computing += factor * other.computing;
  mpi += factor * other.mpi;
  openmp_wait += factor * other.openmp_wait;
  idle += factor * other.idle;
  io += factor * other.io;
}

std::string CodeSite::text() const {
  const std::string name(without_parameters(function));
  return file.empty() ? name : formatted("{}:{} in {}", file.substr(file.rfind('/') + 1), line, name);
}

std::optional<double> JobTime::number(std::string_view name) const {
  const Value* const value = sound_value(readings, name);
  return value == nullptr ? std::nullopt : std::optional(value->value);
}

std::string JobTime::launch_prefix() const {
  if (launcher.empty() || !job.facts.rank) return {};
  return formatted("{} -n {} ", launcher_as_typed.empty() ? launcher : launcher_as_typed,
                   std::max<std::size_t>(job.facts.rank->size, job.members.size() + job.missing.size()));
}

void SplitTimeline::add(double from, double to, const TimeSplit& split) {
  constexpr std::size_t most_bins = 64;
  if (to <= from) return;
  for (; to > width_ * most_bins; width_ *= 2) {
    std::vector<TimeSplit> wider((bins_.size() + 1) / 2);
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) wider[bin / 2].add(bins_[bin]);
    bins_ = std::move(wider);
  }
  bins_.resize(std::max(bins_.size(), static_cast<std::size_t>(std::ceil(to / width_))));
  for (auto bin = static_cast<std::size_t>(from / width_); bin < bins_.size(); ++bin) {
    const double start = static_cast<double>(bin) * width_;
    if (start >= to) break;
    bins_[bin].add(split, (std::min(start + width_, to) - std::max(start, from)) / (to - from));
  }
}

std::vector<TimeBin> SplitTimeline::bins(double seconds, double factor) const {
  std::vector<TimeBin> bins;
  for (const TimeSplit& split : bins_) {
    if (bins.empty() || bins.back().end < seconds)
      bins.push_back({std::min(static_cast<double>(bins.size() + 1) * width_, seconds)});
    bins.back().split.add(split, factor);
  }
  return bins;
}

TimeSplit TimeFold::split_in(const Row& row) {
  std::array<double, time_parts.size()> parts{};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const Cell* const cell = find_cell(*dataset_, row, time_parts[part]);
    if (cell != nullptr && !std::isnan(cell->number)) {
      parts[part] = std::max(cell->number, 0.0);
    } else if (unseen_[part].empty()) {
      unseen_[part] = cell == nullptr ? "a file lacks it" : cell->value().explanation();
    }
  }
  return {parts[0], parts[1], parts[2], parts[3], parts[4]};
}

void TimeFold::add_thread(Member& member, const Row& row) {
  member.time.threads.push_back(split_in(row));
  member.time.queued += number_in(*dataset_, row, TimeMeasure::queued);
  member.sleep += number_in(*dataset_, row, TimeMeasure::sleep);
  inferred_sleep_ += number_in(*dataset_, row, TimeMeasure::inferred_sleep);
  if (dataset_->locations[row.location].name != other_thread_name) ++member.team;
}

void TimeFold::add_parallel(Member& member, const Row& row) {
  const auto number = [&](TimeMeasure measure) { return number_in(*dataset_, row, measure); };
  const Frame& frame = dataset_->frame_of(row.context);
  auto& [sums, worst_imbalance] = parallel_[row.context];
  sums.site = {frame.name, frame.file, frame.line};
  sums.calls += row.number(Role::calls);
  sums.elapsed += row.number(Role::seconds);
  sums.threads = std::max(sums.threads, static_cast<int>(std::min(number(TimeMeasure::threads), 1e6)));
  sums.busy += number(TimeMeasure::busy);
  sums.imbalance += number(TimeMeasure::imbalance);
  sums.scheduling += number(TimeMeasure::scheduling);
  sums.idle_before += number(TimeMeasure::serial_before) * (static_cast<double>(member.team) - 1);
  if (number(TimeMeasure::imbalance) > worst_imbalance)
    std::tie(worst_imbalance, sums.worst_rank) = std::pair(number(TimeMeasure::imbalance), member.time.rank);
  member.imbalance += number(TimeMeasure::imbalance);
  member.mpi_inside += number(TimeMeasure::mpi_inside);
  member.beside_mpi += number(TimeMeasure::beside_mpi);
}

void TimeFold::add(Id process, const std::vector<const Row*>& rows) {
  const Dataset& dataset = *dataset_;
  const std::optional<Rank>& rank = dataset.processes[process].rank;
  const auto position = static_cast<std::uint32_t>(members_.size());
  Member& member =
      members_.emplace_back(Member{.process = process, .time = {.rank = rank ? rank->number : 0}});
  double bin_start = 0;
  for (const Row* const row : rows) {
    const Frame& frame = dataset.frame_of(row->context);
    const Id parent = dataset.contexts[row->context].parent;
    const Location& location = dataset.locations[row->location];
    if (frame.kind == Frame::Kind::site && dataset.frame_of(parent).kind == Frame::Kind::parallel) {
      add_parallel(member, *row);
    } else if (frame.kind != Frame::Kind::time) {
      mpi_.add(position, *row);
      if (frame.kind == Frame::Kind::site)
        between_polls_ += number_in(dataset, *row, TimeMeasure::between_polls);
    } else if (parent != root_context) {
      regions_[parent].add(split_in(*row));
    } else if (row->is_timed()) {
      const double end = static_cast<double>(row->end) / 1e6;
      timeline_.add(std::exchange(bin_start, end), end, split_in(*row));
    } else if (location.kind == Location::Kind::thread) {
      add_thread(member, *row);
    } else {
      const auto whole_number = [&](TimeMeasure measure) {
        return find_cell(dataset, *row, measure) == nullptr
                   ? std::nullopt
                   : std::optional(static_cast<int>(std::min(number_in(dataset, *row, measure), 1e9)));
      };
      launcher_ = frame.name;
      launcher_as_typed_ = std::max(launcher_as_typed_, frame.file);
      member.collective_io = number_in(dataset, *row, TimeMeasure::collective_io);
      member.time.seconds = std::min(number_in(dataset, *row, TimeMeasure::profiled), 1e9);
      member.time.cpus = location.name;
      member.time.core = whole_number(TimeMeasure::core);
      member.mpi_ranks = whole_number(TimeMeasure::mpi_ranks);
    }
  }
}

Losses TimeFold::reasons_for(const JobTime& time) const {
  const Job& job = time.job;
  Losses losses;
  std::size_t expected = job.has_ranks() ? job.members.size() + job.missing.size() : 1;
  for (const Member& member : members_) {
    const Process& process = dataset_->processes[member.process];
    expected = std::max<std::size_t>({expected, static_cast<std::size_t>(member.mpi_ranks.value_or(0)),
                                      process.rank ? static_cast<std::size_t>(process.rank->size) : 0});
    if (member.team < member.time.threads.size())
      losses.no_openmp =
          "some threads are not in the first thread's OpenMP team, and their waiting is not seen";
    if (process.cut_off.empty()) continue;
    losses.doubt = "the run was cut off";
    if (job.has_ranks() && member.time.seconds < 0.9 * time.seconds)
      losses.no_mpi = formatted("rank {} ended early", member.time.rank);
  }
  if (!losses.no_openmp.empty())
    losses.doubt =
        "several threads of a rank work apart, and spinning that is not MPI's or OpenMP's counts as "
        "computing";
  if (losses.doubt.empty() && between_polls_ > 0.1 * time.seconds * static_cast<double>(members_.size()))
    losses.doubt =
        formatted("{} between polls that found nothing count as computing, though they may be waiting",
                  magnitude_text(between_polls_, "s"));
  if (losses.doubt.empty() && inferred_sleep_ > 0.01 * time.seconds * time.threads * job.runs())
    losses.doubt =
        "a thread blocked outside any call that is followed, and that time is inferred from its CPU time";
  const std::size_t present = job.is_mean() ? 1 : members_.size();
  if (present < expected)
    losses.no_mpi = formatted("it needs every rank, and this has {} of {}", present, expected);
  if (!unseen_[1].empty()) losses.no_mpi = losses.no_openmp = unseen_[1];
  if (!unseen_[2].empty()) losses.no_openmp = unseen_[2];
  losses.no_whole = !losses.no_mpi.empty() ? losses.no_mpi : losses.no_openmp;
  if (losses.no_mpi.empty() && !time.uses_mpi && !job.has_ranks())
    losses.no_mpi = "the program does not use MPI";
  if (losses.no_openmp.empty() && !time.uses_openmp)
    losses.no_openmp = "the program has no parallel region of OpenMP";
  return losses;
}

// A collective call on a file waits for the last rank. So what a rank spends there beyond the quickest is
// MPI's.
MpiSite TimeFold::move_collective_io() {
  MpiSite moved{.function = "MPI_File_*", .site = {"[collective I/O, beyond the quickest rank's]"}};
  const double least = std::ranges::min_element(members_, {}, &Member::collective_io)->collective_io;
  for (Member& member : members_) {
    TimeSplit& first = member.time.threads.front();
    const double waiting = std::min(member.collective_io - least, first.io);
    first.add({.mpi = waiting, .io = -waiting});
    moved.waiting = moved.seconds += waiting;
    moved.calls = ++moved.ranks;
    if (waiting > moved.slowest_seconds)
      std::tie(moved.slowest_rank, moved.slowest_seconds) = std::pair(member.time.rank, waiting);
  }
  return moved;
}

void TimeFold::add_member(Member& member, JobTime& time, Losses& losses) {
  RankTime& rank = member.time;
  const auto threads = static_cast<double>(rank.threads.size());
  // A rank that was cut off is not waiting for the others.
  const double early = time.job.is_mean() ? 0 : time.seconds - rank.seconds;
  const bool waits_in_mpi = member.mpi_ranks && rank.process->cut_off.empty();
  TimeSplit rest;
  for (TimeSplit& thread : rank.threads) {
    const TimeSplit more =
        waits_in_mpi && &thread == &rank.threads.front() ? TimeSplit{.mpi = early} : TimeSplit{.idle = early};
    thread.add(more);
    rest.add(more);
    rank.split.add(thread);
  }
  timeline_.add(rank.seconds, rank.seconds + early, rest);
  time.split.add(rank.split, 1 / time.job.runs());

  const TimeSplit& split = rank.split;
  const double useful = split.computing + split.io + member.sleep;
  // The rest of the team idles while the first thread is in MPI, and that is MPI's doing.
  const double beside_mpi = (threads - 1) * std::max(rank.threads.front().mpi - member.mpi_inside, 0.0) +
                            (waits_in_mpi ? 0 : threads * early);
  // Of threads that work apart, one may do nothing but wait for messages.
  const TimeSplit& busiest = *std::ranges::max_element(
      rank.threads, {}, [](const TimeSplit& thread) { return thread.computing + thread.io; });
  rank.outside_mpi =
      rank.seconds + early -
      (member.team == rank.threads.size() ? (split.mpi + beside_mpi + member.beside_mpi) / threads
                                          : busiest.mpi);
  rank.outside_mpi = std::max(rank.outside_mpi, 0.0);
  losses.useful += useful;
  losses.serial += std::max(split.idle - member.sleep - beside_mpi, 0.0);
  losses.imbalance += std::min(member.imbalance, split.openmp_wait);
  losses.scheduling += std::max(split.openmp_wait - member.imbalance - member.beside_mpi, 0.0);
}

void TimeFold::add_sites(JobTime& time, const std::vector<MpiSite>& without_lines) {
  time.has_all_ranks = std::cmp_greater_equal(members_.size(), members_.front().mpi_ranks.value_or(0));
  const std::vector<MpiFold::Transfer> transfers =
      mpi_.finish(members_.size(), time.has_all_ranks, time.mpi_sites);
  time.least_transfer = std::ranges::min(transfers, {}, &MpiFold::Transfer::least).least;
  time.most_transfer = std::ranges::max(transfers, {}, &MpiFold::Transfer::most).most;
  const double runs = time.job.runs();
  for (MpiSite& site : time.mpi_sites) {
    site.slowest_rank = members_[static_cast<std::size_t>(site.slowest_rank)].time.rank;
    for (double* const number : {&site.calls, &site.seconds, &site.waiting, &site.transfer}) *number /= runs;
    if (site.bytes) *site.bytes /= runs;
    for (auto& [size, calls] : site.sizes) calls /= runs;
  }
  std::ranges::copy_if(without_lines, std::back_inserter(time.mpi_sites),
                       [](const MpiSite& site) { return site.seconds > 0; });
  std::ranges::stable_sort(time.mpi_sites, std::greater(), &MpiSite::seconds);
  time.mpi_functions = by_function(time.mpi_sites);
  for (auto& [context, parallel] : parallel_) {
    ParallelRegion& region = time.parallel_regions.emplace_back(std::move(parallel.sums));
    for (double* const number : {&region.calls, &region.elapsed, &region.busy, &region.imbalance,
                                 &region.scheduling, &region.idle_before})
      *number /= runs;
    time.idle_after -= region.idle_before;
  }
  std::ranges::stable_sort(time.parallel_regions, std::greater(), [](const ParallelRegion& region) {
    return region.busy + region.imbalance + region.scheduling + region.idle_before;
  });
}

void TimeFold::add_readings(JobTime& time, const Losses& losses) const {
  static const auto& whole =
      *new ValueDefinition{.name = "thread_seconds",
                           .unit = "s",
                           .is_count = false,
                           .shared = {false},
                           .better = Better::lower,
                           .description = "The time that was profiled, times the threads of all ranks."};
  const auto reading = [&](double seconds) {
    Value value = value_from_members(seconds, time.job);
    if (losses.doubt.empty() || value.status != Status::exact) return value;
    demote(value, Status::estimated, Reason::approximate);
    value.wording = losses.doubt;
    return value;
  };
  // Threads that were not seen were not counted either.
  const std::string& no_threads = unseen_[2];
  time.readings.push_back({&whole, no_threads.empty() ? reading(time.seconds * time.threads)
                                                      : missing_value(Reason::unavailable, no_threads)});
  for (std::size_t part = 0; part < time_parts.size(); ++part) {
    time.readings.push_back({&definition_of(time_parts[part]),
                             unseen_[part].empty() ? reading(time.split.parts()[part])
                                                   : missing_value(Reason::unavailable, unseen_[part])});
  }
}

JobTime TimeFold::finish(const Job& job) && {
  JobTime time;
  time.job = job;
  time.launcher = launcher_;
  time.launcher_as_typed = launcher_as_typed_;
  for (const auto& [context, split] : regions_) time.regions[context].add(split, 1 / job.runs());
  const auto is_whole = [&](const Member& member) {
    return job.member_of.contains(member.process) && !member.time.threads.empty() && member.time.seconds > 0;
  };
  if (members_.empty() || !std::ranges::all_of(members_, is_whole)) return time;
  for (Member& member : members_) {
    RankTime& rank = member.time;
    rank.process = &dataset_->processes[member.process];
    rank.rank = job.members[job.member_of.at(member.process)].number;
    time.seconds =
        job.is_mean() ? time.seconds + rank.seconds / job.runs() : std::max(time.seconds, rank.seconds);
    const auto threads = static_cast<int>(rank.threads.size());
    time.threads = job.is_mean() ? std::max(time.threads, threads) : time.threads + threads;
    time.uses_mpi = time.uses_mpi || member.mpi_ranks;
  }
  time.uses_mpi = time.uses_mpi || !unseen_[1].empty();
  time.uses_openmp = !parallel_.empty() || !unseen_[2].empty() ||
                     std::ranges::any_of(members_, [](const Member& member) { return member.team > 1; });
  time.start_and_end = std::max(job.facts.seconds - time.seconds, 0.0);
  Losses losses = reasons_for(time);
  const MpiSite in_files = job.has_ranks() ? move_collective_io() : MpiSite();
  if (losses.doubt.empty() && in_files.seconds > 0.01 * time.seconds * time.threads)
    losses.doubt = "a rank's collective I/O beyond the quickest rank's is taken for waiting in MPI";
  MpiSite early_finish{.function = "MPI_Finalize", .site = {"[ranks that finished early]"}};
  for (Member& member : members_) {
    const double before = member.time.threads.front().mpi;
    add_member(member, time, losses);
    const double early = member.time.threads.front().mpi - before;
    early_finish.waiting = early_finish.seconds += early;
    early_finish.calls = ++early_finish.ranks;
    if (early > early_finish.slowest_seconds)
      std::tie(early_finish.slowest_rank, early_finish.slowest_seconds) = std::pair(member.time.rank, early);
  }
  time.idle_after = losses.serial / job.runs();
  add_sites(time, {early_finish, in_files});
  time.idle_after = std::max(time.idle_after, 0.0);
  for (Member& member : members_) time.ranks.push_back(std::move(member.time));
  std::ranges::stable_sort(time.ranks, {}, &RankTime::rank);
  add_readings(time, losses);
  add_efficiencies(time, losses);
  if (time.number("compute_seconds")) time.timeline = timeline_.bins(time.seconds, 1 / job.runs());
  for (TimeBin& bin : time.timeline) {
    const double moved =
        in_files.seconds > 0 ? bin.split.io * in_files.seconds / (time.split.io + in_files.seconds) : 0;
    bin.split.add({.mpi = moved, .io = -moved});
  }
  if (time.uses_mpi && time.number("mpi_seconds") && time.start_and_end > 0.1 + 0.1 * job.facts.seconds) {
    time.notes.push_back(
        formatted("Another {} passed before MPI_Init had returned or after MPI_Finalize was called.",
                  magnitude_text(time.start_and_end, "s")));
  }
  return time;
}

void rate_by_computing_time(NamedValues& values, double seconds) {
  for (NamedValue& named : values) {
    const ValueDefinition& definition = *named.definition;
    const auto duration =
        static_cast<std::size_t>(std::ranges::find(definition.shared, true) - definition.shared.begin());
    Value& value = named.value;
    if (!definition.node_wide.empty() || duration >= value.operands.size() ||
        value.status == Status::not_measured)
      continue;
    value.operands[duration] = seconds * 1e9;
    apply_formula(definition, value);
  }
}

}  // namespace countwise
