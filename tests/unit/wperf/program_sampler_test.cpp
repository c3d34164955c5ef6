// Sampling through a scripted wperf.exe. Its double is run under Wine, in windows_program_record.sh.
#include "backend/wperf/program_sampler.hpp"

#include <filesystem>

#include "analysis/comparison.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "metric/library.hpp"
#include "symbols/recorder.hpp"
#include "unit/dataset/results.hpp"
#include "unit/wperf/fake_windows.hpp"

using namespace countwise;

namespace {

constexpr std::uint64_t image_start = 0x7ff600000000;
constexpr std::uint64_t hot_address = image_start + 0x1010;

class ScriptedWindows final : public test::FakeWindows {
 public:
  std::string find_wperf() override { return "wperf.exe"; }
  std::string supervisor() override { return test::scratch_file("countwise-wperf.exe", ""); }
  std::string scratch_file() override { return result_file = test::scratch_file("result.json", ""); }
  std::unique_ptr<wperf::Child> start_wperf(const std::vector<std::string>& words) override {
    line = joined(words, " ");
    return std::make_unique<Process>(*this, words[1] == "test");
  }

  unsigned free_counters = 1;
  std::string said = "base address of 'countwise-wperf.exe': 0x7ff700001000, runtime delta: 0x7ff5c0000000\n";
  std::string result;
  std::optional<unsigned> status;  // once "wperf sample" has ended
  std::uint64_t interrupted_at = 0;
  std::string line;
  std::string result_file;

 private:
  class Process final : public wperf::Child {
   public:
    Process(ScriptedWindows& windows, bool is_test) : windows_(windows), is_test_(is_test) {}

    std::optional<unsigned> wait(std::uint64_t nanoseconds) override {
      if (is_test_) return 0;
      if (!windows_.status) windows_.work(nanoseconds / 1000);
      return windows_.status;
    }
    void interrupt() override {
      windows_.interrupted_at = windows_.nanoseconds();
      write_file(windows_.result_file, windows_.result);
      windows_.status = windows_.status.value_or(0);
    }
    std::string output() override {
      if (!is_test_) return windows_.said;
      return formatted(
          R"({{"Test_Results": [{{"Test_Name": "PMU_CTL_QUERY_HW_CFG [gpc_num]", "Result": "{}"}}]}})",
          windows_.free_counters);
    }

   private:
    ScriptedWindows& windows_;
    bool is_test_;
  };
};

// One of the JSON's events, with one row.
struct Listing {
  std::string type = "r75";
  std::uint64_t interval = 99'999;
  std::uint64_t samples = 100;
  std::map<std::uint64_t, std::uint64_t> addresses{{hot_address, 100}};
  int rows_counted = 1;
};

// The path is in Latin-1, as wperf writes it.
std::string sampling_json(std::uint64_t generated, std::uint64_t dropped,
                          const std::vector<Listing>& listings) {
  std::vector<std::string> events;
  for (const Listing& listing : listings) {
    std::vector<std::string> places;
    places.reserve(listing.addresses.size());
    for (const auto& [address, count] : listing.addresses)
      places.push_back(formatted(R"({{"address": {}, "count": {}}})", address, count));
    events.push_back(formatted(R"({{"type": "{}", "interval": {}, "printed_sample_num": {}, "annotate": [],
        "samples": [{{"overhead": 100, "count": {}, "symbol": "unknown"}}], "pcs": [{}]}})",
                               listing.type, listing.interval, listing.rows_counted, listing.samples,
                               joined(places, ",")));
  }
  return formatted(
      R"({{"sampling": {{"pe_file": "{}", "samples_generated": {}, "samples_dropped": {}, "events": [{}]}}}})",
      "C:\\\\J\xfcrgen", generated, dropped, joined(events, ","));
}

struct ScriptedRun {
  explicit ScriptedRun(const std::vector<std::string>& events = {"vfp_spec"}) {
    static const Machine machine = builtin_machine("neoverse-n1");
    const Library library(machine, {});
    job.cpus = {2};
    for (const std::string& name : events) {
      job.events.push_back({job.plan.events.size(), {100'000, 0}});
      job.plan.events.push_back(library.catalog().resolve(name));
      dataset.processes.front().sampled.push_back({.name = name, .rate = {100'000, 0}});
    }
    windows.free_counters = events.size();
    recorder.emplace(job, [this](int, std::uint64_t) { return code; });
  }

  void start() {
    sampler.emplace(program, job, *recorder);
    sampler->start();
    recorder->note_command_code();
  }

  // The command is gone by then.
  const EventProfile& finish(const std::string& result) {
    if (!sampler) start();
    code = {};
    windows.result = result;
    const Recording recording = recorder->finish(sampler->finish());
    notes = recording.notes;
    name_samples(recording, {}, dataset, 0);
    profile = report_of(dataset).profile;
    return profile.front();
  }

  std::uint64_t samples_in(const std::string& module, std::size_t event = 0) {
    return profile[event].functions[{module, ""}].hits.samples;
  }

  const std::string pdb = test::scratch_file("countwise-wperf.pdb", "");
  LoadedCode code{.mappings = {{.start = image_start, .bytes = 0x2000, .path = "/a.exe"}}};
  SamplingJob job;
  Dataset dataset = test::dataset_of({.process = {.kind = ResultKind::profile}});
  Profile profile;
  std::vector<std::string> notes;
  std::optional<Recorder> recorder;
  ScriptedWindows windows;
  wperf::Program program{windows, {}};
  std::optional<wperf::ProgramSampler> sampler;
};

std::string why_estimated(const std::string& result) {
  ScriptedRun run;
  const EventProfile& event = run.finish(result);
  ck_assert(event.status() == Status::estimated);
  return event.reason();
}

}  // namespace

TEST(wperf_samples_that_are_all_accounted_for_are_exact) {
  ScriptedRun run;
  run.start();
  ASSERT_CONTAINS(run.windows.line, "wperf.exe sample -v -e r75:99999 -c 2 ");
  ASSERT_CONTAINS(run.windows.line, "--pdb_file " + run.pdb + " --image_name countwise-wperf.exe");
  const std::uint64_t ended = run.windows.nanoseconds();
  const EventProfile& event = run.finish(sampling_json(100, 0, {{}}));
  ck_assert(event.status() == Status::exact);
  ck_assert_uint_eq(run.samples_in("/a.exe"), 100);
  ck_assert_double_eq(event.total.weight, 1e7);
  // Long enough for wperf to empty the buffer once more.
  ck_assert_uint_gt(run.windows.interrupted_at - ended, 1'100'000'000);
  run.sampler.reset();
  ck_assert(!file_exists(run.windows.result_file));
}

TEST(wperf_with_no_samples_gives_an_exact_zero_only_if_none_was_generated) {
  const Listing nothing{.type = "unknown event", .interval = 0, .samples = 0, .addresses = {}};
  ck_assert(ScriptedRun().finish(sampling_json(0, 0, {nothing})).status() == Status::exact);
  ScriptedRun run;
  ASSERT_CONTAINS(run.finish(sampling_json(7, 0, {nothing})).not_measured, "did not list every sample");
}

TEST(a_drop_under_wperf_costs_a_whole_turn_of_the_counter) {
  ScriptedRun run;
  const EventProfile& event = run.finish(sampling_json(101, 1, {{}}));
  ck_assert_uint_eq(event.losses.lost, 1);
  ck_assert_double_eq_tol(event.losses.coverage, 100 / (100 + 42'949.67296), 1e-9);
  ASSERT_CONTAINS(event.reason(), "as few as 0.232% of the samples that were due");
  ASSERT_CONTAINS(run.notes.front(), "Give a longer period");
}

TEST(whatever_wperf_cannot_vouch_for_is_estimated) {
  ASSERT_CONTAINS(why_estimated(sampling_json(125, 0, {{}})), "that the driver generated; as few as 80%");
  ASSERT_CONTAINS(why_estimated(sampling_json(99, 0, {{}})), "more samples than the driver generated");
  ASSERT_CONTAINS(why_estimated(sampling_json(101, 0, {{.rows_counted = 2}})), "cut its list of functions");
  ASSERT_CONTAINS(why_estimated(sampling_json(100, 0, {{.interval = 0}})), "did not confirm its period");
  ASSERT_CONTAINS(why_estimated(sampling_json(100, 0, {{.interval = 4096}})), "did not confirm its period");
  for (const std::uint64_t elsewhere : {std::uint64_t{0x1234}, std::uint64_t{0xfffff80000001000}}) {
    ASSERT_CONTAINS(
        why_estimated(sampling_json(100, 0, {{.addresses = {{hot_address, 99}, {elsewhere, 1}}}})),
        "the core's other work");
  }
}

TEST(wperf_samples_with_no_address_keep_their_share) {
  ScriptedRun run;
  ASSERT_CONTAINS(run.finish(sampling_json(100, 0, {{.addresses = {{hot_address, 60}}}})).reason(),
                  "no address");
  ck_assert_uint_eq(run.samples_in("/a.exe"), 60);
  ck_assert_uint_eq(run.samples_in(unknown_module), 40);
}

TEST(wperf_must_be_known_to_span_the_command) {
  ScriptedRun silent;
  silent.windows.said = "";
  ASSERT_CONTAINS(silent.finish(sampling_json(100, 0, {{}})).reason(), "did not say when it began");

  ScriptedRun brief;
  brief.start();
  brief.windows.work(1'000'000);
  brief.sampler->collect({});
  brief.windows.status = 0;
  brief.windows.work(3'000'000);
  brief.sampler->collect({});
  ASSERT_CONTAINS(brief.finish(sampling_json(100, 0, {{}})).reason(),
                  "before the command did; as few as 25%");
}

TEST(a_late_sample_finds_a_library_unless_another_had_its_address) {
  constexpr std::uint64_t first = 0x10000, second = 0x20000;
  ScriptedRun run;
  run.start();
  run.code.mappings = {{.start = first, .bytes = 0x1000, .path = "/kept.dll"},
                       {.start = second + 0x800, .bytes = 0x800, .path = "/old.dll"}};
  run.recorder->note_command_code();
  run.code.mappings.back() = {.start = second, .bytes = 0x1000, .path = "/new.dll"};
  run.recorder->note_command_code();
  ASSERT_CONTAINS(
      run.finish(sampling_json(100, 0, {{.addresses = {{first, 70}, {second + 0x900, 30}}}})).reason(),
      "two modules in turn");
  ck_assert_uint_eq(run.samples_in("/kept.dll"), 70);
  ck_assert_uint_eq(run.samples_in(replaced_module), 30);
}

TEST(wperf_events_are_told_apart_by_name) {
  const Listing cycles{.type = "cycle", .interval = 0, .samples = 5, .addresses = {{hot_address, 5}}};
  ScriptedRun run({"vfp_spec", "ld_spec", "cycles"});
  run.finish(sampling_json(104, 0, {cycles, {}}));
  for (const EventProfile& event : run.profile) ck_assert(event.status() == Status::exact);
  ck_assert_uint_eq(run.samples_in("/a.exe", 0), 100);
  ck_assert_uint_eq(run.samples_in("/a.exe", 1), 0);
  ck_assert_double_eq(run.profile[2].total.weight, 500'000);

  ScriptedRun other({"vfp_spec", "cycles"});
  ck_assert(other.finish(sampling_json(105, 0, {cycles, {.type = "r70"}})).status() == Status::not_measured);
  ck_assert(other.profile[1].functions.empty());
}

TEST(a_wperf_that_fails_after_the_start_leaves_the_events_not_measured) {
  for (const std::string& result : {std::string(), sampling_json(100, 0, {{.samples = 99}})}) {
    ScriptedRun run;
    ck_assert(run.finish(result).status() == Status::not_measured);
    ASSERT_CONTAINS(run.notes.front(), "unknown shape");
  }
  ScriptedRun run;
  run.start();
  run.windows.status = 1;
  run.windows.said += "warning: other WindowsPerf process hijacked (forced lock) the wperf-driver";
  ck_assert(run.finish("").status() == Status::not_measured);
  ASSERT_CONTAINS(run.notes.front(), "lock");
}

TEST(what_wperf_cannot_sample_is_refused_before_the_command_starts) {
  const auto refusal = [](const std::vector<std::string>& events,
                          const std::function<void(ScriptedRun&)>& change) {
    ScriptedRun run(events);
    if (change) change(run);
    return std::string(test::error_of([&] { run.start(); }).what());
  };
  ASSERT_CONTAINS(refusal({"vfp_spec"},
                          [](ScriptedRun& run) {
                            run.job.cpus = {0, 1};
                          }),
                  "one CPU at a time");
  ASSERT_CONTAINS(refusal({"vfp_spec", "cycles"}, [](ScriptedRun& run) { run.windows.free_counters = 1; }),
                  "even for cycles");
  ASSERT_CONTAINS(refusal({"vfp_spec:k"}, {}), "user mode");
  ASSERT_CONTAINS(refusal({"vfp_spec", "r75"}, {}), "given twice");
  ASSERT_CONTAINS(refusal({"vfp_spec"}, [](ScriptedRun& run) { std::filesystem::remove(run.pdb); }),
                  "countwise-wperf.pdb");
  ASSERT_CONTAINS(refusal({"vfp_spec"},
                          [](ScriptedRun& run) {
                            run.windows.status = 1;
                            run.windows.said = std::string(1000, '.') + "loadDataFromPdb failed";
                          }),
                  "loadDataFromPdb failed");
}

TEST(a_profile_from_wperf_keeps_its_flaws_when_saved_and_compared) {
  ScriptedRun quiet;
  quiet.finish(sampling_json(100, 0, {{}}));
  ScriptedRun busy;
  const std::string reason =
      busy.finish(
              sampling_json(1100, 0, {{.samples = 1100, .addresses = {{hot_address, 100}, {0x1234, 1000}}}}))
          .reason();
  const Report saved = report_of(test::through_files(busy.dataset));
  ASSERT_TEXT_EQ(saved.profile.front().reason(), reason);
  ASSERT_TEXT_EQ(report_of(test::merged({busy.dataset, *saved.dataset})).profile.front().reason(), reason);

  // The other work must not pass for a change in the program.
  const Change total =
      compare({"before", {report_of(quiet.dataset)}}, {"after", {saved}}, {.patterns = {"vfp_spec"}})
          .changes.at(0);
  ck_assert(total.difference() == 1e8 && total.error >= 1.96e8 && total.judgement == Judgement::noise);
}
