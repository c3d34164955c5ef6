// Merging, folding, selecting and storing, and the shares that come of them.
#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/comparison.hpp"
#include "core/format.hpp"
#include "unit/dataset/results.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

using countwise::report_of;

// A process with values of every status, regions, a timeline and samples.
class RandomProcess {
 public:
  RandomProcess(std::mt19937_64& random, ResultKind kind, std::optional<Rank> rank) : random_(random) {
    Process& process =
        dataset_.processes.emplace_back(Process{.kind = kind, .subject = "./a", .rank = std::move(rank)});
    process.id = process.run = formatted("{:x}", random());
    process.host = formatted("node{}", below(3));
    process.started = 1e9 + fraction();
    process.seconds = 1 + fraction();
    process.interval = 0.25;
    if (below(4) == 0) process.notes = {formatted("Note {}.", below(2))};
    if (kind == ResultKind::profile) {
      process.sampled = {{.name = "cycles", .rate = {.period = 1000}, .losses = {.lost = below(2)}}};
      add_samples();
    } else {
      add_counts();
    }
  }

  Dataset dataset() const { return dataset_; }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  double fraction() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

  Reading reading() {
    const std::size_t kind = below(8);
    if (kind == 0) return not_measured(Reason::counters_lost);
    if (kind == 1) return exact(0);
    return kind < 4 ? estimated(1e9 * fraction(), fraction(), Reason::rotated)
                    : exact(random_() >> (6 + below(50)));
  }

  Row row_at(const Location& location, Id context) {
    Values values;
    for (const ValueDefinition& definition : definitions_) {
      std::vector<Reading> operands(definition.shared.size());
      std::ranges::generate(operands, [this] { return reading(); });
      Value& value = values.emplace_back(value_of(definition, operands));
      if (value.status == Status::estimated && below(2) == 0) value.error = fraction();
    }
    return dataset_.row_of(dataset_.locations.id_of(location), context, dataset_.measures_of(definitions_),
                           values);
  }

  void add_counts() {
    // Some nodes define the ratio otherwise.
    const char* const ratio =
        below(6) == 0 ? "r0 operand 1;r1 operand 0;r0 div r0 r1" : "r0 operand 0;r1 operand 1;r0 div r0 r1";
    definitions_ = {{.name = "a", .shared = {false}},
                    {.name = "energy", .shared = {false}, .node_wide = {true}},
                    {.name = "ratio",
                     .is_count = false,
                     .formula = Formula::from_text(ratio, 2),
                     .shared = {false, true}}};
    dataset_.rows.push_back(row_at({}, root_context));
    for (std::int64_t end = 250'000; below(4) != 0; end += 250'000 + static_cast<std::int64_t>(below(500)))
      dataset_.rows.emplace_back(row_at({}, root_context)).end = end;
    for (int thread = 0; below(3) != 0; ++thread)
      add_regions({.kind = Location::Kind::thread, .number = thread}, root_context, "abcd");
  }

  // Returns their seconds.
  double add_regions(const Location& thread, Id outer, const std::string& names) {
    double all = 0;
    for (const char name : names) {
      if (below(3) != 0) continue;
      const Id context = dataset_.context_of(outer, {Frame::Kind::region, {name}});
      const std::size_t position = dataset_.rows.size();
      dataset_.rows.push_back(row_at(thread, context));
      dataset_.rows.push_back(row_at(thread, dataset_.context_of(context, {Frame::Kind::exclusive})));
      std::string inner = names;
      std::erase(inner, name);
      const double own = fraction(), seconds = own + add_regions(thread, context, inner);
      dataset_.rows[position].add(Role::calls, static_cast<double>(1 + below(9)));
      dataset_.rows[position].add(Role::seconds, seconds);
      dataset_.rows[position].add(Role::own_seconds, own);
      all += seconds;
    }
    return all;
  }

  void add_samples() {
    const Id samples = dataset_.measures.id_of({Role::samples, {.name = "cycles"}});
    const Id weight = dataset_.measures.id_of({Role::weight, {.name = "cycles"}});
    for (int step = 0; step < 5; ++step) {
      const std::string name = formatted("f{}", below(4));
      const auto count = static_cast<double>(1 + below(1000));
      const Id thread =
          dataset_.locations.id_of({.kind = Location::Kind::thread, .number = step % 2, .name = "a"});
      const Id function = dataset_.context_of(root_context, {Frame::Kind::function, name, "/a"});
      const Id caller =
          dataset_.context_of(root_context, {Frame::Kind::call, formatted("g{}", below(2)), "/a"});
      for (const Id context : {dataset_.context_of(function, {Frame::Kind::line, "", "a.c", step}),
                               dataset_.context_of(caller, {Frame::Kind::call, name, "/a"})})
        dataset_.rows.push_back({thread, context, 0, {{samples, count}, {weight, 1000 * count}}});
    }
  }

  std::mt19937_64& random_;
  Dataset dataset_;
  std::vector<ValueDefinition> definitions_;
};

std::vector<Dataset> random_job(std::mt19937_64& random) {
  const int size = 2 + static_cast<int>(random() % 5);
  const bool has_ranks = random() % 4 != 0;
  std::vector<Dataset> parts;
  for (const ResultKind kind : {ResultKind::counts, ResultKind::profile}) {
    for (int number = 0; number < size; ++number) {
      const Rank rank{.number = number, .size = size, .job = "job"};
      parts.push_back(RandomProcess(random, kind, has_ranks ? std::optional(rank) : std::nullopt).dataset());
    }
  }
  return parts;
}

// In a random order and grouping, with some of the merges stored on the way and some files given twice.
Dataset merged_anyhow(std::vector<Dataset> parts, std::mt19937_64& random) {
  parts.push_back(parts[random() % parts.size()]);
  while (parts.size() > 1) {
    for (const std::size_t back : {1, 2})
      std::swap(parts[random() % parts.size()], parts[parts.size() - back]);
    Dataset both = merged({parts[parts.size() - 2], parts.back()});
    parts.pop_back();
    parts.back() = random() % 3 == 0 ? read_text(stored(both)) : std::move(both);
  }
  return parts.front();
}

auto fields_of(const Cell& cell) {
  const Value value = cell.value();
  const bool has_value = value.status != Status::not_measured;
  return std::tuple(cell.measure, value.status, value.reason, value.coverage, has_value ? value.value : 0,
                    has_value ? value.count : 0, value.wording, value.error, value.operands,
                    value.operand_coverage, value.operand_reason);
}

void expect_same_cells(const Dataset& one, const Dataset& other) {
  ck_assert_uint_eq(one.rows.size(), other.rows.size());
  for (std::size_t index = 0; index < one.rows.size(); ++index) {
    const Row &row = one.rows[index], &same = other.rows[index];
    ck_assert(row.location == same.location && row.context == same.context && row.end == same.end);
    ck_assert(std::ranges::equal(row.cells, same.cells, {}, fields_of, fields_of));
  }
}

Dataset regions_process(std::optional<Rank> rank = {}) {
  return dataset_of({.process = {.kind = ResultKind::regions,
                                 .platform = {.version = "1"},
                                 .rank = std::move(rank),
                                 .seconds = 10}});
}

const Region& region_called(const Report& report, const std::string& label) {
  const auto found = std::ranges::find(report.regions.regions, label, &Region::label);
  ck_assert_msg(found != report.regions.regions.end(), "no region %s", label.c_str());
  return *found;
}

}  // namespace

TEST(any_order_and_grouping_of_merges_gives_the_same_dataset_which_survives_being_stored) {
  for (std::uint64_t seed = 1; seed <= 25; ++seed) {
    std::mt19937_64 random(seed);
    const std::vector<Dataset> parts = random_job(random);
    const Dataset expected = in_order(merged(parts)), other = in_order(merged_anyhow(parts, random));
    expect_same_cells(expected, other);
    ck_assert_msg(stored(expected) == stored(other), "seed %d", static_cast<int>(seed));
    expect_same_cells(expected, read_text(stored(expected)));
    const Report report = report_of(expected);
    const Report again = report_of(read_text(shown(report, "json")));
    for (const char* const form : {"txt", "csv"})
      ck_assert_msg(shown(again, form) == shown(report, form), "seed %d, %s", static_cast<int>(seed), form);
  }
}

TEST(the_shares_of_any_regions_add_up) {
  std::size_t regions = 0;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    std::mt19937_64 random(seed);
    const Report report = report_of(merged(random_job(random)));
    const std::vector<Region>& tree = report.regions.regions;
    double own = 0, outermost = 0;
    for (auto region = tree.begin(); region != tree.end(); ++region) {
      double inside = region->own_share.value_or(NAN);
      for (auto next = region + 1; next != tree.end() && next->depth > region->depth; ++next)
        inside += next->depth == region->depth + 1 ? next->share.value_or(NAN) : 0;
      ck_assert_double_eq_tol(region->share.value_or(NAN), inside, 1e-9);
      own += region->own_share.value_or(NAN);
      outermost += region->depth == 0 ? inside : 0;
    }
    regions += tree.size();
    ck_assert(tree.empty() || (std::abs(own - 1) < 1e-9 && std::abs(outermost - 1) < 1e-9));
  }
  ck_assert_uint_gt(regions, 200);
}

TEST(a_damaged_dataset_is_refused_or_shown) {
  std::mt19937_64 random(3);
  const std::string whole = stored(merged(random_job(random)));
  ASSERT_CONTAINS(error_of([&] { read_text(whole.substr(0, whole.rfind('{'))); }).problem(), "not a whole");
  int refused = 0;
  for (int trial = 0; trial < 150; ++trial) {
    std::string text = whole;
    const std::size_t digit = text.find_first_of("0123456789", random() % text.size());
    if (digit != std::string::npos) text.insert(digit, 1, "-1239"[random() % 5]);
    try {
      ck_assert(!shown(report_of(read_text(text)), trial % 2 == 0 ? "html" : "json").empty());
    } catch (const Error&) {
      ++refused;
    }
  }
  ck_assert(refused > 10 && refused < 150);
}

TEST(shares_are_of_thread_seconds_and_the_slowest_thread_keeps_its_column) {
  std::vector<Dataset> ranks;
  for (const int number : {0, 1, 2, 3}) {
    Dataset& rank = ranks.emplace_back(regions_process(Rank{.number = number, .size = 4, .job = "job"}));
    add_region(rank, {"uneven"}, 0, number == 2 ? 7 : 1, number == 2 ? 7 : 1);
    add_region(rank, {"even"}, 0, 3.75, 3.75);
  }
  const Report report = report_of(merged(ranks));
  const Region& uneven = region_called(report, "uneven");
  ck_assert(uneven.share == 0.4 && uneven.thread_seconds == 10 && uneven.slowest == 7);
  ASSERT_CONTAINS(finding_in(report, "hot-regions"), "goes to even (60.0%) and uneven (40.0%)");
  ASSERT_CONTAINS(finding_in(report, "region-imbalance"), "its longest thread, in rank 2, took 7.00 s");
  const Report partial = report_of(merged({ranks[0], ranks[1]}));
  ASSERT_CONTAINS(finding_in(partial, "hot-regions"), "without 2 ranks that wrote no result");
  ASSERT_CONTAINS(shown(partial, "csv"), "\nthread_seconds,2,s,estimated,0.5,");
  const Report cut = report_of(merged(ranks), {.selection = {.ranks = {{{2, 2}}}, .regions = {"un*"}}});
  ck_assert(cut.regions.regions.size() == 1 && cut.regions.regions[0].share == 7 / 10.75);
}

TEST(a_saved_cut_keeps_the_shares_of_the_whole) {
  Dataset dataset = regions_process();
  add_region(dataset, {"solve"}, 0, 8, 7);
  add_region(dataset, {"solve", "init"}, 0, 1, 1);
  add_region(dataset, {"output"}, 0, 2, 2);
  const Report cut = report_of(dataset, {.selection = {.regions = {"init"}}});
  for (const std::string& saved : {stored(shown_part(cut)), shown(cut, "json")}) {
    const Report again = report_of(read_text(saved));
    ck_assert(region_called(again, "init").share == 0.1);
    ASSERT_CONTAINS(shown(again), "This holds only region init.");
  }
}

TEST(a_region_is_compared_over_all_its_paths_and_threads) {
  const auto change_in = [](const Dataset& before, const Dataset& after, const char* value) {
    return compare({"before", {report_of(before)}}, {"after", {report_of(after)}}, {{value}}).changes.at(0);
  };
  Dataset before = regions_process(), after = regions_process(), relay = regions_process();
  add_region(before, {"solve", "init"}, 0, 1, 1);
  add_region(after, {"solve", "init"}, 0, 5, 5);
  add_region(after, {"setup", "init"}, 0, 1, 1);
  for (const char* const value : {"init/time", "init/work"})
    ck_assert(change_in(before, after, value).after == 6);
  ck_assert(change_in(before, after, "init/time").judgement == Judgement::worse);
  for (int thread = 0; thread < 5; ++thread) add_region(relay, {"init"}, thread, 1, 1);
  ck_assert(change_in(before, relay, "init/thread_seconds").judgement == Judgement::changed);
}

TEST(a_workers_region_goes_below_the_one_around_its_block) {
  Dataset dataset = regions_process();
  add_region(dataset, {"step"}, 0, 9, 2);
  add_region(dataset, {"step", "output"}, 0, 1, 1);
  add_region(dataset, {"step", "solve"}, 0, 6, 6);
  add_region(dataset, {"solve"}, 1, 1, 1);
  const Report report = report_of(through_files(dataset));
  ASSERT_CONTAINS(
      shown(report),
      "step      100.0%       10.000        2.000      1        1       9.000   9.000      9.000\n"
      "  solve    70.0%        7.000        7.000      2        2       1.000   3.500      6.000\n"
      "  output   10.0%");
  ASSERT_CONTAINS(shown(report), "solve ran in 2 threads but step around it in 1");

  // Another program of the same command is no worker.
  Dataset two = dataset;
  two.rows.back().location = two.locations.id_of({.kind = Location::Kind::thread, .number = 1, .program = 1});
  ck_assert_uint_eq(report_of(through_files(two)).regions.regions.size(), 4);

  // With two places to choose from, it stays outside.
  add_region(dataset, {"step", "output", "solve"}, 0, 0.5, 0.5);
  ck_assert_double_eq(region_called(report_of(dataset), "solve").thread_seconds, 1);
}

TEST(an_exclusive_value_of_several_runs_is_their_mean) {
  std::vector<Dataset> runs;
  for (const double own : {1, 2, 3}) {
    add_region(runs.emplace_back(regions_process()), {"step"}, 0, 7 + own, own);
    add_region(runs.back(), {"step", "solve"}, 0, 7, 7);
  }
  const Report report = report_of(merged(runs));
  ck_assert_double_eq(region_called(report, "step").values.at(0).own->value, 2);
  ck_assert_double_eq(region_called(report, "step").thread_seconds, 9);
}

TEST(an_older_region_with_several_parents_is_shown_outside_them) {
  const auto region = [](const char* name, double seconds, const char* more) {
    return formatted(R"({{"name": "{}", "thread": 0, "calls": 1, "seconds": {}, "readings": []{}}})", name,
                     seconds, more);
  };
  const Report report =
      report_of(read_text(formatted(R"({{"format": 1, "readings": [], "regions": [{}, {}, {}]}})",
                                    region("setup", 2, R"(, "exclusive": {"seconds": 1})"),
                                    region("init", 8, R"(, "parent": "setup", "other_parents": true)"),
                                    region("solve", 8, R"(, "exclusive": {"seconds": 1})"))));
  ck_assert(region_called(report, "init").depth == 0 && region_called(report, "init").share == 0.8);
  ASSERT_CONTAINS(shown(report), "init ran inside several regions");
}

TEST(timelines_line_up_by_the_clock) {
  // Whichever rank is late, and whether or not by whole intervals.
  for (const auto& [late_rank, delay] :
       {std::pair(1, 0.3), std::pair(0, 0.3), std::pair(1, 0.26), std::pair(1, 0.34)}) {
    std::vector<Dataset> ranks;
    for (const int number : {0, 1}) {
      Counted rank = counted_with({{"x", "", number == late_rank ? 10 : 1}});
      rank.process = {.rank = Rank{.number = number, .size = 2},
                      .started = 1e9 + (number == late_rank ? delay : 0),
                      .interval = 0.1};
      Dataset& dataset = ranks.emplace_back(dataset_of(rank));
      for (std::int64_t end = 100'100; end < 600'000; end += 100'000)
        dataset.rows.emplace_back(Row(dataset.rows.front())).end = end;
    }
    std::string sums;
    double last = 0;
    const Report report = report_of(merged(ranks));
    report.timeline([&](const Interval& interval) {
      sums += formatted("{} ", interval.parts[0].values[0].value.value);
      last = interval.end;
    });
    ASSERT_TEXT_EQ(sums, "1 1 1 11 11 10 10 10 ");
    ck_assert_double_eq_tol(last, 0.8001, 1e-5);

    ranks[0].processes.front().seconds = 1;
    ranks[1].processes.front().interval = 0.4;
    ASSERT_CONTAINS(shown(report_of(merged(ranks))), "have different intervals, so they are not merged");
  }
}

TEST(a_long_table_folds_its_zeros_and_what_was_not_measured) {
  std::vector<std::tuple<std::string, std::string, double>> rows;
  rows.reserve(60);
  for (int index = 0; index < 60; ++index)
    rows.emplace_back(formatted("value{}", index), "", index < 3 ? 5 : 0);
  Counted run = counted_with(rows);
  std::fill(run.values.begin() + 30, run.values.end(), missing_value(Reason::unavailable, {}));
  const std::string text = shown(report_of(dataset_of(run)));
  ck_assert_int_lt(std::ranges::count(text, '\n'), 16);
  ASSERT_CONTAINS(text, "Zero: value3, value4, value5, value6, value7, value8 and 21 more.");
  ASSERT_CONTAINS(text, "24 more: not measured: this machine cannot count it.");
  ASSERT_CONTAINS(shown(report_of(dataset_of(run), {.shows_all = true})), "\nvalue59 ");
}
