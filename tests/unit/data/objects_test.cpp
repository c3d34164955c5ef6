// From samples and blocks to objects, their findings and their text.
#include "analysis/report.hpp"
#include "core/text.hpp"
#include "render/data_report.hpp"
#include "symbols/allocated_variables.hpp"
#include "symbols/object_tracker.hpp"
#include "unit/harness.hpp"

using namespace countwise;

namespace {

constexpr int leader = 100, worker = 101;
constexpr std::uint64_t megabyte = 1 << 20, grid = 16 * megabyte, counters = 64 * megabyte;

// A process with two threads, each on a NUMA node of its own. Its blocks go by name, so it needs no program.
struct ObjectRig {
  ObjectRig() {
    records.changes = {
        {.kind = ProcessChange::Kind::executed, .time = ++now, .process = leader, .thread = leader},
        {ProcessChange::Kind::started, ++now, leader, worker, leader, leader}};
  }

  void begin(std::uint64_t address, std::uint64_t bytes, const std::string& name,
             BlockChange::Kind kind = BlockChange::Kind::begun) {
    blocks.push_back({.kind = kind,
                      .storage = name.empty() ? Storage::heap : Storage::pool,
                      .time = ++now,
                      .process = leader,
                      .address = address,
                      .bytes = bytes,
                      .number = address + bytes,
                      .name = name});
  }

  void access(Access kind, int thread, std::uint64_t address, Level level = Level::l1,
              std::uint32_t latency = 0) {
    records.samples.push_back({.time = ++now,
                               .address = address,
                               .period = 1,
                               .latency = latency,
                               .process = leader,
                               .thread = thread,
                               .cpu = thread - leader,
                               .access = kind,
                               .level = level});
  }

  void touch(int thread, std::uint64_t start, std::uint64_t bytes) {
    for (std::uint64_t page = start; page < start + bytes; page += 4096) {
      access(Access::fault, thread, page);
      node_of[page] = thread - leader;
    }
  }

  void deliver() { tracker.add(std::exchange(records, {}), std::exchange(blocks, {}), now, now); }

  Report report() {
    deliver();
    Dataset dataset;
    dataset.processes.push_back({.id = "1", .kind = ResultKind::profile, .sampled = {{"event"}}});
    name_objects(std::move(tracker).finish(), {"event"}, {}, dataset, 0);
    return report_of(std::move(dataset));
  }

  std::uint64_t now = 0;
  DataRecords records;
  std::vector<BlockChange> blocks;
  std::map<std::uint64_t, int> node_of;
  ObjectTracker tracker{{.numa_nodes = {{0, 0}, {1, 1}},
                         .nodes_of =
                             [this](int, const std::vector<std::uint64_t>& pages) {
                               std::vector<int> nodes;
                               nodes.reserve(pages.size());
                               for (const std::uint64_t page : pages) nodes.push_back(node_of.at(page));
                               return nodes;
                             },
                         .own_library = "/tracker.so"}};
};

// "" if there is none.
std::string finding_in(const Report& report, const std::string& code) {
  const auto found = std::ranges::find(report.findings, code, &Finding::code);
  return found == report.findings.end() ? "" : found->text;
}

std::string numa_finding(int second_toucher, int user, Access use, Level level = Level::l1) {
  ObjectRig rig;
  rig.begin(grid, 2 * megabyte, "grid");
  rig.touch(leader, grid, megabyte);
  rig.touch(second_toucher, grid + megabyte, megabyte);
  for (int sample = 0; sample < 40; ++sample)
    rig.access(use, sample % 2 == 0 ? leader : user, grid + megabyte, level);
  return finding_in(rig.report(), "numa-first-touch");
}

std::string sharing_finding(std::uint64_t second_offset, std::uint64_t pause = 0) {
  ObjectRig rig;
  rig.begin(counters, 4096, "counters");
  for (int sample = 0; sample < 20; ++sample) {
    rig.access(Access::store, leader, counters + 8);
    rig.now += pause;
    rig.access(Access::store, worker, counters + second_offset);
    rig.now += pause;
  }
  return finding_in(rig.report(), "false-sharing");
}

}  // namespace

TEST(an_object_has_its_levels_and_its_latency) {
  ObjectRig rig;
  rig.begin(grid, megabyte, "grid");
  rig.begin(counters, 4096, "counters");
  for (int sample = 0; sample < 30; ++sample)
    rig.access(Access::load, leader, grid, sample < 24 ? Level::memory : Level::remote_memory, 300);
  for (int sample = 0; sample < 60; ++sample) rig.access(Access::load, leader, counters, Level::l1, 10);
  for (int sample = 0; sample < 10; ++sample) rig.access(Access::load, leader, 4096, Level::l2, 40);
  const Report report = rig.report();
  ASSERT_CONTAINS(finding_in(report, "data-from-memory"), "grid, of 1.05 MB, comes from memory");
  ASSERT_CONTAINS(finding_in(report, "data-from-memory"),
                  "20.0% of them came from another NUMA node. It has 90.0% of the latency.");
  std::string text = objects_text(report, {});
  text.erase(
      std::unique(text.begin(), text.end(), [](char one, char next) { return one == ' ' && next == ' '; }),
      text.end());
  ASSERT_CONTAINS(text, "Share Samples Latency Cycles L1 L2 Memory Remote Size");
  ASSERT_CONTAINS(text, "30.0% 30 90.0% 300 80.0% 20.0% 1.05 MB pool grid");
  ASSERT_CONTAINS(text, "10.0% 10 4.0% 40 100.0% [no object]");
}

TEST(first_touch_is_a_finding_only_where_another_node_uses_the_pages) {
  ASSERT_CONTAINS(numa_finding(leader, worker, Access::load, Level::remote_memory),
                  "grid, of 2.10 MB, was first touched by one thread");
  ASSERT_CONTAINS(numa_finding(leader, worker, Access::pointer), "in a register");
  ASSERT_CONTAINS(numa_finding(leader, worker, Access::fault), "later faults");
  ASSERT_TEXT_EQ(numa_finding(leader, worker, Access::load, Level::l2), "");
  ASSERT_TEXT_EQ(numa_finding(leader, leader, Access::pointer), "");
  ASSERT_TEXT_EQ(numa_finding(worker, worker, Access::pointer), "");
}

TEST(false_sharing_is_of_one_line_at_different_offsets_at_one_time) {
  ASSERT_CONTAINS(sharing_finding(16),
                  "2 threads write one cache line of counters in turn, at the offsets 8 and 16");
  ASSERT_TEXT_EQ(sharing_finding(8), "");
  ASSERT_TEXT_EQ(sharing_finding(64), "");
  ASSERT_TEXT_EQ(sharing_finding(16, 1'000'000'000), "");
}

TEST(a_block_that_calloc_expects_does_not_displace_one_that_lives) {
  ObjectRig rig;
  rig.begin(grid, 8192, "old");
  rig.begin(grid, 16384, "new", BlockChange::Kind::expected);
  rig.access(Access::load, leader, grid);
  rig.begin(grid, 16384, "new");
  rig.begin(counters, 8192, "early", BlockChange::Kind::expected);
  for (const std::uint64_t address : {grid, grid, counters, counters, counters})
    rig.access(Access::load, leader, address);
  rig.begin(counters, 8192, "early");
  std::map<std::string, std::pair<std::uint64_t, double>> got;
  for (const Report report = rig.report(); const DataObject& object : report.data.objects)
    got[object.name] = {object.accesses[Access::load].samples, object.blocks};
  ck_assert(
      (got == decltype(got){{"old", {1, 1}}, {"new", {2, 1}}, {"early", {3, 1}}, {no_object_name, {0, 0}}}));
}

TEST(the_tracker_keeps_only_live_blocks) {
  ObjectRig rig;
  for (std::uint64_t block = 0; block < 1000; ++block) {
    rig.begin(grid + block * 8192, 8192, "");
    if (block >= 3) rig.begin(grid + (block - 3) * 8192, 0, "", BlockChange::Kind::freed);
  }
  rig.deliver();
  ck_assert_uint_eq(rig.tracker.live_blocks(), 3);
  for (const int thread : {worker, leader})
    rig.records.changes.push_back(
        {.kind = ProcessChange::Kind::ended, .time = ++rig.now, .process = leader, .thread = thread});
  rig.deliver();
  ck_assert_uint_eq(rig.tracker.live_blocks(), 0);
}

TEST(a_line_names_only_what_it_plainly_allocates) {
  const std::vector<std::array<const char*, 3>> cases{
      {"a.c", "  double *u = (double *)malloc(n * sizeof *u); // v = malloc(1)", "u"},
      {"a.c", "if ((g->rows[i + 1] = calloc(n, 8)) == NULL) return;", "g->rows[i + 1]"},
      {"a.c", "for (int i = 0; i < n; i++) rows[i] = malloc(n);", "rows[i]"},
      {"a.c", "double *a = malloc(n), *b = malloc(n);", "a b"},
      {"a.c", "int status = posix_memalign((void **)&field, 64, n);", "field"},
      {"a.c", "long_name =\n malloc(n);", "long_name"},
      {"a.c", "total = sum(malloc(n));", ""},
      {"a.c", "return malloc(n);", ""},
      {"a.cpp", "this->cells = static_cast<Cell*>(std::malloc(n));", "cells"},
      {"a.cpp", "auto p = new double[n];", "p"},
      {"a.cpp", "std::vector<std::pair<int, double>> x(n), y(n, {1, 2});", "x y"},
      {"a.cpp", "mesh.nodes.resize(n);", "mesh.nodes"},
      {"a.cpp", "double norm = length(a + b);", ""},
      {"a.f90", "if (.not. allocated(u)) ALLOCATE(u(0:n, m), stat=ierr) ! allocate(v(1))", "u"},
      {"a.F90", "allocate(real(8) :: mesh%block(i)%p(g%n), &\n  & q(n), source=r)", "mesh%block(i)%p q"},
      {"a.f", "      ALLOCATE(A(N),\n     1 B(N))", "A B"},
      {"a.f90", "copy = original", "copy"},
      {"a.f90", "a = matmul(a, b)", ""},
      {"a.f90", "u = u + v", ""},
      {"a.cpp", "std::vector<char> make(long n) { std::vector<char> out(n); return out; }", "out"},
      {"a.cpp", "std::vector<char> small(4); keep = a;", "small keep"},
      {"a.c", "*place = malloc(n);", "*place"},
      {"a.f90", "allocate(", ""}};
  for (const auto& [file, text, names] : cases) {
    const std::vector<std::string_view> lines = split(text, '\n');
    ASSERT_TEXT_EQ(joined(allocated_variables(file, lines, static_cast<int>(lines.size())), " "), names);
  }
}
