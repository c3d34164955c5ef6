#include "analysis/time_findings.hpp"

#include <algorithm>

#include "analysis/number_text.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// A loss is told of if it takes an efficiency below the first, and costs the second as a share of the run.
constexpr double poor_efficiency = 0.9, notable_cost = 0.05;
constexpr double shortest_judged_run = 0.05;
constexpr std::uint64_t small_message_bytes = 1024;
constexpr double many_messages_a_second = 2000;

std::string in_seconds(double seconds) {
  return magnitude_text(seconds, "s");
}

class TimeJudge {
 public:
  explicit TimeJudge(const JobTime& time)
      : time_(time), ranks_(time.job.has_ranks() ? static_cast<double>(time.ranks.size()) : 1) {}

  std::vector<Finding> findings() {
    judge_balance();
    judge_communication();
    judge_openmp();
    judge_io_and_sleep();
    return std::move(findings_);
  }

 private:
  // Where it is poor.
  std::optional<double> loss_of(std::string_view efficiency) const {
    const std::optional<double> value = time_.number(efficiency);
    return value && *value < poor_efficiency ? std::optional(1 - *value) : std::nullopt;
  }

  void add(const char* code, double seconds, const std::string& text, const std::string& next) {
    if (seconds < notable_cost * time_.seconds) return;
    findings_.push_back(
        {code, formatted("{} That costs {} of {}.", text, in_seconds(seconds), in_seconds(time_.seconds)),
         seconds, next});
  }

  std::string sampling(const std::string& selection) const {
    const std::string folder = time_.job.facts.rank ? "hot-spots" : "hot-spots.cw";
    return formatted("{}countwise record -g -o {} -- {} && countwise report {}{}", time_.launch_prefix(),
                     folder, profiled_command(time_), folder, selection);
  }
  std::string of_rank(int rank) const { return time_.job.has_ranks() ? formatted(" --rank {}", rank) : ""; }
  std::string callers_of(const MpiSite& site) const {
    return sampling(of_rank(site.slowest_rank) + " --callers");
  }

  template <typename Weight>
  const MpiSite& costliest_site(Weight weight) const {
    return time_.mpi_sites.empty() ? no_site_ : *std::ranges::max_element(time_.mpi_sites, {}, weight);
  }
  const MpiSite& waiting_site() const {
    return costliest_site([](const MpiSite& site) { return site.seconds - site.transfer; });
  }
  static std::string where(const MpiSite& site) {
    if (site.site.function.starts_with('[')) return site.function;
    return formatted("{} {} {}", site.function, site.site.file.empty() ? "in" : "at", site.site.text());
  }

  void judge_balance() {
    const std::optional<double> loss = loss_of("mpi_load_balance");
    if (!loss) return;
    const RankTime& busiest = *std::ranges::max_element(time_.ranks, {}, &RankTime::outside_mpi);
    const RankTime& idlest = *std::ranges::min_element(time_.ranks, {}, &RankTime::outside_mpi);
    add("mpi-imbalance", *loss * busiest.outside_mpi,
        formatted(
            "The ranks' work is out of balance: rank {} on {} is busy for {}, and rank {} for only {}.{}",
            busiest.rank, busiest.process->host, in_seconds(busiest.outside_mpi), idlest.rank,
            in_seconds(idlest.outside_mpi),
            time_.uses_mpi ? formatted(" Most of the waiting is in {}.", where(waiting_site())) : ""),
        sampling(of_rank(busiest.rank)));
  }

  static double small_calls(const MpiSite& site) {
    double calls = 0;
    for (const auto& [bytes, count] : site.sizes) calls += bytes <= small_message_bytes ? count : 0;
    return calls;
  }

  // Each cause is named only for the time that is surely its own.
  void judge_communication() {
    const std::optional<double> loss = loss_of("mpi_communication");
    if (!loss) return;
    const double seconds = *loss * time_.seconds;
    double small = 0, all = 0;
    for (const MpiSite& site : time_.mpi_sites) {
      small += small_calls(site);
      for (const auto& [bytes, calls] : site.sizes) all += calls;
    }
    const bool are_small = small > 0.8 * all && small > many_messages_a_second * time_.seconds * ranks_;
    const std::size_t earlier = findings_.size();
    const double waiting = seconds - time_.most_transfer;
    if (waiting > (1 - poor_efficiency) * time_.seconds) {
      const MpiSite& site = costliest_site(&MpiSite::waiting);
      add("mpi-serialisation", waiting,
          formatted("The ranks wait for each other in turn, so even the busiest one waits. Most of that is "
                    "in {}, where rank {} spends {}.",
                    where(site), site.slowest_rank, in_seconds(site.slowest_seconds)),
          callers_of(site));
    }
    if (are_small) {
      const MpiSite& site = costliest_site(small_calls);
      add("small-messages", time_.most_transfer,
          formatted("The ranks send many small messages: {} a second each, of at most 1 kB. Most come from "
                    "{}. Fewer and larger ones would take less time.",
                    magnitude_text(small / ranks_ / time_.seconds, "", true), where(site)),
          callers_of(site));
    } else if (time_.least_transfer > (1 - poor_efficiency) * time_.seconds) {
      const MpiSite& site = costliest_site(&MpiSite::transfer);
      add("mpi-transfer", time_.least_transfer,
          formatted(
              "Moving data limits the job, most of all in {}{}. Send less, or overlap it with computing.",
              where(site),
              site.bytes
                  ? formatted(", which takes {} a call", magnitude_text(*site.bytes / site.calls, "B", true))
                  : ""),
          callers_of(site));
    }
    double named = 0;
    for (std::size_t index = earlier; index < findings_.size(); ++index)
      named += findings_[index].seconds.value_or(0);
    if (named > seconds / 2) return;
    findings_.resize(earlier);
    const MpiSite& site = costliest_site(&MpiSite::seconds);
    add("mpi-communication", seconds,
        formatted("Even the busiest rank is in MPI for {} of the run, and the calls do not show whether it "
                  "waits or moves data. The costliest is {}.",
                  share_text(*loss), where(site)),
        callers_of(site));
  }

  void judge_openmp() {
    const std::vector<ParallelRegion>& regions = time_.parallel_regions;
    const std::optional<double> efficiency = time_.number("openmp_efficiency"),
                                parallel = time_.number("parallel_efficiency");
    if (regions.empty() || !efficiency || *efficiency <= 0) return;
    // The elapsed time outside MPI, and what is left of it after each loss in turn.
    const TimeSplit& split = time_.split;
    double left =
        (parallel ? *parallel * time_.seconds : (split.computing + split.io) / time_.threads) / *efficiency;
    const auto cost_of = [&](std::string_view name) {
      const double before = std::exchange(left, left * time_.number(name).value_or(1));
      return loss_of(name) ? before - left : 0;
    };
    const auto in_rank = [this](const ParallelRegion& region) {
      return time_.job.has_ranks() ? formatted(", most of all in rank {}", region.worst_rank) : "";
    };
    const ParallelRegion& scheduled = *std::ranges::max_element(regions, {}, &ParallelRegion::scheduling);
    add("openmp-scheduling", cost_of("openmp_scheduling"),
        formatted(
            "Even the busiest OpenMP thread waits, most of all in the parallel region at {} ({} of {} each). "
            "Its loops may be uneven in turn, its locks contended, or its calls too short.",
            scheduled.site.text(), counted(static_cast<std::size_t>(scheduled.calls), "call"),
            in_seconds(scheduled.elapsed / std::max(scheduled.calls, 1.0))),
        sampling(of_rank(scheduled.worst_rank) + " --callers"));
    const ParallelRegion& uneven = *std::ranges::max_element(regions, {}, &ParallelRegion::imbalance);
    add("openmp-imbalance", cost_of("openmp_load_balance"),
        formatted("The threads have unequal work in the parallel region at {}, and wait for {} of it{}.",
                  uneven.site.text(),
                  share_text(uneven.imbalance /
                             std::max(uneven.busy + uneven.imbalance + uneven.scheduling, 1e-12)),
                  in_rank(uneven)),
        sampling(of_rank(uneven.worst_rank) + " --threads"));
    const ParallelRegion& late = *std::ranges::max_element(regions, {}, &ParallelRegion::idle_before);
    add("openmp-serial", cost_of("openmp_serialisation"),
        formatted("Serial sections leave all threads but one idle, most of all {}.",
                  late.idle_before >= time_.idle_after
                      ? formatted("before the parallel region at {}", late.site.text())
                      : "after the last parallel region, or beside teams of fewer threads"),
        sampling(of_rank(late.worst_rank) + " --thread 0"));
  }

  void judge_io_and_sleep() {
    if (!time_.number("io_seconds")) return;
    const auto longest = [](const RankTime& rank) {
      return std::ranges::max(rank.threads, {}, &TimeSplit::io).io;
    };
    const RankTime& worst = *std::ranges::max_element(time_.ranks, {}, longest);
    if (longest(worst) > (1 - poor_efficiency) * time_.seconds) {
      add("io", longest(worst),
          formatted("Input and output take {} of {} time.", share_text(longest(worst) / time_.seconds),
                    time_.job.has_ranks() ? formatted("rank {}'s", worst.rank) : "the program's"),
          formatted("{}strace -ff -T -y -e trace=%file,%desc -o io-calls {}", time_.launch_prefix(),
                    profiled_command(time_)));
    }
    // With one thread, nothing but the program itself leaves it idle.
    if (time_.number("idle_seconds") && time_.threads == ranks_ && (time_.uses_mpi || ranks_ == 1) &&
        time_.job.is_whole && time_.split.idle > 2 * (1 - poor_efficiency) * time_.split.total()) {
      add("waiting", time_.split.idle / ranks_,
          formatted("The program sleeps or is blocked for {} of its time, outside MPI and I/O.",
                    share_text(time_.split.idle / time_.split.total())),
          formatted("{}strace -ff -T -o system-calls {}", time_.launch_prefix(), profiled_command(time_)));
    }
  }

  const JobTime& time_;
  const double ranks_;
  const MpiSite no_site_{.function = "MPI", .site = {"[no known line]"}};
  std::vector<Finding> findings_;
};

}  // namespace

std::string profiled_command(const JobTime& time) {
  return time.job.facts.command.empty() ? "COMMAND" : time.job.facts.command;
}

std::vector<Finding> time_findings(const JobTime& time) {
  return time.seconds < shortest_judged_run ? std::vector<Finding>() : TimeJudge(time).findings();
}

}  // namespace countwise
