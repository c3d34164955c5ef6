#include "analysis/efficiency.hpp"

#include <algorithm>

#include "core/format.hpp"

namespace countwise {
namespace {

struct EfficiencyKind {
  const char *name, *title;
  std::size_t depth;
  const char* meaning;
};

constexpr std::array<EfficiencyKind, 10> efficiency_kinds{{
    {"parallel_efficiency", "Parallel efficiency", 0,
     "The share of the threads' time that goes to the program's own work."},
    {"mpi_efficiency", "MPI", 1, "The share that is left after the time in MPI."},
    {"mpi_load_balance", "Load balance", 2,
     "How much work the mean rank has, as a share of the busiest rank's."},
    {"mpi_communication", "Communication", 2,
     "The share of the run in which even the busiest rank is outside MPI."},
    {"mpi_serialisation", "Serialisation", 3,
     "It falls when ranks wait for each other in turn, however fast the network is."},
    {"mpi_transfer", "Transfer", 3, "The share of the run that would be left if messages took no time."},
    {"openmp_efficiency", "OpenMP", 1, "The share of the time outside MPI in which the threads work."},
    {"openmp_serialisation", "Serialisation", 2,
     "It falls when one thread works outside parallel regions and the others idle."},
    {"openmp_load_balance", "Load balance", 2,
     "It falls when the threads of a parallel region have unequal work."},
    {"openmp_scheduling", "Scheduling", 2,
     "It falls with the time that even the busiest thread loses to barriers and locks."},
}};

const ValueDefinition& efficiency_definition(std::size_t index) {
  static const auto& definitions = *new auto([] {
    std::vector<ValueDefinition> all;
    all.reserve(efficiency_kinds.size());
    for (const EfficiencyKind& kind : efficiency_kinds)
      all.push_back({.name = kind.name,
                     .is_count = false,
                     .shared = {false},
                     .better = Better::higher,
                     .description = kind.meaning});
    return all;
  }());
  return definitions[index];
}

Value ratio_or_reason(double part, double whole, const std::string& why_not, const std::string& doubt) {
  if (!why_not.empty()) return missing_value(Reason::unavailable, why_not);
  if (whole <= 0) return missing_value(Reason::division_by_zero, "no time was spent outside MPI");
  Value value = Cell{.number = std::min(part / whole, 1.0)}.value();
  if (doubt.empty()) return value;
  demote(value, Status::estimated, Reason::approximate);
  value.wording = doubt;
  return value;
}

}  // namespace

void add_efficiencies(JobTime& time, const Losses& losses) {
  const double runs = time.job.runs(), seconds = time.seconds;
  double mean = 0, longest = 0;
  for (const RankTime& rank : time.ranks) {
    mean += rank.outside_mpi * static_cast<double>(rank.threads.size()) / time.threads / runs;
    longest = std::max(longest, rank.outside_mpi);
  }
  if (time.job.is_mean()) longest = mean;
  time.most_transfer = std::clamp(time.most_transfer, 0.0, std::max(seconds - longest, 0.0));
  time.least_transfer = std::min(time.least_transfer, time.most_transfer);
  const double ideal = seconds - time.least_transfer, undivided = time.most_transfer - time.least_transfer;
  std::string no_division = losses.no_mpi;
  if (no_division.empty() && undivided > 0.1 * seconds && undivided > time.least_transfer)
    no_division = "most of the time in MPI is in calls whose waiting cannot be told from their transfer";
  const std::string by_least = losses.doubt + (losses.doubt.empty() ? "" : "; ") +
                               "the transfer time is the least that the calls show";

  const auto mpi = [&](double part, double whole) {
    return ratio_or_reason(part, whole, losses.no_mpi, losses.doubt);
  };
  const auto divided = [&](double part, double whole) {
    Value value = ratio_or_reason(part, whole, no_division, by_least);
    if (value.status == Status::estimated && undivided > 0.005 * seconds) value.error = undivided / seconds;
    return value;
  };
  const auto openmp = [&](double part, double whole) {
    return ratio_or_reason(part, whole, losses.no_openmp, losses.doubt);
  };
  const double with_serial = losses.useful + losses.serial, with_imbalance = with_serial + losses.imbalance;
  const double outside_mpi = with_imbalance + losses.scheduling;
  const std::array<Value, efficiency_kinds.size()> values{
      ratio_or_reason(losses.useful / runs, seconds * time.threads, losses.no_whole, losses.doubt),
      mpi(mean, seconds),
      mpi(mean, longest),
      mpi(longest, seconds),
      divided(longest, ideal),
      divided(ideal, seconds),
      openmp(losses.useful, outside_mpi),
      openmp(losses.useful, with_serial),
      openmp(with_serial, with_imbalance),
      openmp(with_imbalance, outside_mpi)};
  for (std::size_t index = 0; index < values.size(); ++index) {
    const EfficiencyKind& kind = efficiency_kinds[index];
    time.readings.push_back({&efficiency_definition(index), values[index]});
    const std::string_view name = kind.name;
    const bool applies = name.starts_with("mpi") ? time.uses_mpi || time.job.has_ranks()
                                                 : !name.starts_with("openmp") || time.uses_openmp;
    if (applies)
      time.efficiencies.push_back({kind.name, kind.title, kind.meaning, kind.depth, values[index]});
  }
}

}  // namespace countwise
