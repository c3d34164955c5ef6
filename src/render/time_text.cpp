#include <algorithm>
#include <cmath>

#include "core/format.hpp"
#include "core/text.hpp"
#include "render/section.hpp"
#include "render/time_report.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_time_rows = 6;

std::string fixed_seconds(double seconds) {
  return formatted("{:.3f}", seconds);
}

std::string sizes_text(const MpiSite& site) {
  if (site.sizes.empty()) return {};
  const auto& [bytes, calls] =
      *std::ranges::max_element(site.sizes, {}, [](const auto& each) { return each.second; });
  const std::string size = bytes < 1024        ? formatted("{} B", bytes)
                           : bytes < (1 << 20) ? formatted("{} KiB", bytes >> 10)
                                               : formatted("{} MiB", bytes >> 20);
  return site.sizes.size() == 1 ? "up to " + size
                                : formatted("up to {} ({:.0f}%)", size, 100 * calls / site.calls);
}

class TimeText {
 public:
  TimeText(const Report& report, const Screen& screen, std::set<std::string>& left_out)
      : report_(report), time_(report.time), screen_(screen), left_out_(left_out) {
    // A part that the job lacks gets no column.
    for (std::size_t part = 0; part < TimeSplit::names.size(); ++part) {
      if (time_ ? time_.number(TimeSplit::names[part]).value_or(0) >= 0.0005 : true) parts_.push_back(part);
    }
  }

  std::string text() {
    if (time_) {
      add_split();
      add_efficiencies();
      add_ranks_and_threads();
      add_mpi(time_.mpi_functions, false);
      add_mpi(time_.mpi_sites, true);
      add_parallel_regions();
      add_timeline();
    }
    add_regions();
    return std::move(text_);
  }

 private:
  void add_table(const std::string& title, const Table& table) {
    text_ += '\n' + (title.empty() ? "" : styled(title, Style::heading, screen_) + '\n') +
             table_text(table, screen_);
  }

  std::size_t rows_for(std::size_t all, const char* what) {
    if (report_.view.shows_all || all <= most_time_rows + 1) return all;
    left_out_.insert(what);
    return most_time_rows;
  }

  Table table_of_splits(std::vector<Column> columns) const {
    for (const std::size_t part : parts_) columns.push_back({TimeSplit::titles[part], Content::number});
    return {std::move(columns), {}};
  }

  void add_parts(std::vector<TableCell>& row, const TimeSplit& split) const {
    for (const std::size_t part : parts_) row.emplace_back(fixed_seconds(split.parts()[part]));
  }

  void add_split() {
    Table table{{{"Time"}, {"Thread-seconds", Content::number}, {"Share", Content::number}, {""}}, {}};
    const std::optional<double> all = time_.number("thread_seconds");
    for (std::size_t part = 0; part < TimeSplit::names.size(); ++part) {
      const std::optional<double> seconds = time_.number(TimeSplit::names[part]);
      const double share = seconds && all ? *seconds / *all : 0;
      table.rows.push_back(
          {TimeSplit::titles[part], seconds ? fixed_seconds(*seconds) : "not measured",
           seconds && all ? share_text(share) : "",
           std::string(static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * 30)), '#')});
    }
    const bool has_window = time_.uses_mpi && time_.number("mpi_seconds");
    add_table(all ? formatted("Where the time went: {} for {:.3f} s{}",
                              counted(static_cast<std::size_t>(time_.threads), "thread"), time_.seconds,
                              has_window ? ", from MPI_Init to MPI_Finalize" : "")
                  : "Where the time went",
              table);
  }

  void add_efficiencies() {
    Table table{{{"Efficiency"}, {"Value", Content::number}, {"Meaning", Content::prose}}, {}};
    NamedValues shown(time_.readings.begin(), time_.readings.begin() + 1 + TimeSplit::names.size());
    for (const Efficiency& each : time_.efficiencies) {
      const Value& value = each.value;
      shown.push_back(*value_named(time_.readings, each.name));
      if (value.status == Status::not_measured) continue;
      table.rows.push_back({std::string(2 * each.depth, ' ') + each.title,
                            {formatted("{}{:.2f}", value.status == Status::exact ? "" : "~", value.value),
                             value.value < 0.8 ? Style::bad : Style::plain},
                            each.meaning});
    }
    if (time_.efficiencies.size() > 1 && !table.rows.empty()) add_table("", table);
    for (const std::string& reason : reasons_in(shown)) text_ += line_text(reason, screen_);
  }

  void add_ranks_and_threads() {
    if (parts_.empty() || time_.job.is_mean()) return;
    if (time_.ranks.size() > 1) add_ranks();
    if (time_.threads == std::ssize(time_.ranks)) return;
    if (time_.ranks.size() > 1 && !report_.view.shows_all && !report_.view.threads)
      return static_cast<void>(left_out_.insert("each thread's time"));
    Table table = table_of_splits({{"Thread"}});
    for (const RankTime& rank : time_.ranks) {
      const std::size_t shown =
          report_.view.threads ? rank.threads.size() : rows_for(rank.threads.size(), "each thread's time");
      for (std::size_t thread = 0; thread < shown; ++thread) {
        table.rows.push_back({time_.ranks.size() > 1 ? formatted("{} of rank {}", thread, rank.rank)
                                                     : std::to_string(thread)});
        add_parts(table.rows.back(), rank.threads[thread]);
      }
    }
    add_table("", table);
  }

  void add_ranks() {
    std::vector<const RankTime*> ranks;
    ranks.reserve(time_.ranks.size());
    for (const RankTime& rank : time_.ranks) ranks.push_back(&rank);
    const bool is_cut = rows_for(ranks.size(), "every rank's time") < ranks.size();
    if (is_cut) {
      std::ranges::stable_sort(ranks, std::greater(), &RankTime::outside_mpi);
      ranks.erase(ranks.begin() + most_time_rows / 2, ranks.end() - most_time_rows / 2);
    }
    Table table = table_of_splits({{"Rank"}, {"Host"}, {"CPUs"}});
    for (const RankTime* const rank : ranks) {
      table.rows.push_back({std::to_string(rank->rank), rank->process->host, rank->cpus});
      add_parts(table.rows.back(), rank->split);
    }
    add_table(is_cut ? "The busiest ranks, and the least busy" : "", table);
  }

  void add_mpi(const std::vector<MpiSite>& sites, bool are_lines) {
    if (sites.empty()) return;
    Table table{{{"MPI function"}}, {}};
    for (const char* const title : {"Calls", "Seconds", "Waiting", "Transfer", "Bytes"})
      table.columns.push_back({title, Content::number});
    table.columns.push_back({are_lines ? "Called from" : "Usual size"});
    const std::size_t shown = rows_for(sites.size(), "every MPI call");
    MpiSite rest{.function = formatted("{} more", sites.size() - shown)};
    const auto add_row = [&](const MpiSite& site) {
      table.rows.push_back({site.function, number_text(site.calls, true), fixed_seconds(site.seconds),
                            fixed_seconds(site.waiting), fixed_seconds(site.transfer),
                            site.bytes ? magnitude_text(*site.bytes, "B", true) : "",
                            are_lines ? site.site.text() : sizes_text(site)});
    };
    for (const MpiSite& site : std::span(sites).first(shown)) add_row(site);
    for (const MpiSite& site : std::span(sites).subspan(shown)) {
      rest.calls += site.calls;
      rest.seconds += site.seconds;
      rest.waiting += site.waiting;
      rest.transfer += site.transfer;
    }
    if (shown < sites.size()) add_row(rest);
    if (!time_.has_all_ranks) {
      constexpr std::ptrdiff_t waiting = 3, after_transfer = 5;
      table.columns.erase(table.columns.begin() + waiting, table.columns.begin() + after_transfer);
      for (std::vector<TableCell>& row : table.rows)
        row.erase(row.begin() + waiting, row.begin() + after_transfer);
    }
    add_table("", table);
    if (are_lines && time_.has_all_ranks)
      text_ += line_text(
          "Waiting and transfer are each at least this. What they leave of the seconds could be either.",
          screen_);
  }

  void add_parallel_regions() {
    const std::vector<ParallelRegion>& regions = time_.parallel_regions;
    if (regions.empty()) return;
    Table table{{{"Parallel region"}}, {}};
    for (const char* const title : {"Calls", "Threads", "Busy", "Imbalance", "Scheduling", "Idle before"})
      table.columns.push_back({title, Content::number});
    for (const ParallelRegion& region :
         std::span(regions).first(rows_for(regions.size(), "every parallel region"))) {
      table.rows.push_back({region.site.text(), number_text(region.calls, true),
                            std::to_string(region.threads), fixed_seconds(region.busy),
                            fixed_seconds(region.imbalance), fixed_seconds(region.scheduling),
                            fixed_seconds(region.idle_before)});
    }
    add_table("", table);
  }

  void add_timeline() {
    if (time_.timeline.size() < 4 || parts_.size() < 2) return;
    Table table{{{""}, {""}}, {}};
    for (const std::size_t part : parts_) {
      if (time_.split.parts()[part] < 0.01 * time_.split.total()) continue;
      std::string digits;
      for (const TimeBin& bin : time_.timeline) {
        const double share = bin.split.total() > 0 ? bin.split.parts()[part] / bin.split.total() : 0;
        digits += ".123456789#"[std::lround(std::clamp(share, 0.0, 1.0) * 10)];
      }
      table.rows.push_back({TimeSplit::titles[part], digits});
    }
    if (table.rows.size() > 1)
      add_table(formatted("Timeline: each column is {}, in tenths of the threads' time",
                          magnitude_text(time_.timeline.front().end, "s")),
                table);
  }

  void add_regions() {
    const std::vector<Region>& regions = report_.regions.regions;
    Table table = table_of_splits({{"Region"}});
    for (const Region& region : std::span(regions).first(
             time_.regions.empty() ? 0 : rows_for(regions.size(), "every region's time"))) {
      const auto found = time_.regions.find(region.context);
      if (found == time_.regions.end()) continue;
      table.rows.push_back({std::string(2 * std::min<std::size_t>(region.depth, 16), ' ') + region.name});
      add_parts(table.rows.back(), found->second);
    }
    if (!table.rows.empty() && !parts_.empty()) add_table("", table);
  }

  const Report& report_;
  const JobTime& time_;
  const Screen& screen_;
  std::set<std::string>& left_out_;
  std::vector<std::size_t> parts_;
  std::string text_;
};

}  // namespace

std::string time_text(const Report& report, const Screen& screen, std::set<std::string>& left_out) {
  return TimeText(report, screen, left_out).text();
}

std::string resources_text(const Report& report) {
  std::vector<std::string> clauses;
  for (const auto& [definition, value, range, own] : report.resources) {
    const std::string& name = definition->name;
    const std::string amount = magnitude_text(value.value, definition->unit, true);
    if (name == "peak_memory_bytes") {
      clauses.push_back(
          formatted("Peak memory: {}{}", value.reason == Reason::approximate ? "at most " : "", amount));
      if (range && report.job.has_ranks())
        clauses.back() += formatted(" in all, and {} in rank {}", magnitude_text(range->maximum, "B", true),
                                    range->highest_member);
    } else {
      clauses.push_back(formatted("{}: {}",
                                  name == "io_read_bytes"    ? "Read"
                                  : name == "io_write_bytes" ? "Written"
                                                             : "Context switches",
                                  amount));
    }
  }
  return clauses.empty() ? "" : joined(clauses, ". ") + '.';
}

}  // namespace countwise
