#include <filesystem>

#include "analysis/roofline.hpp"
#include "core/files.hpp"
#include "probe/memory_room.hpp"
#include "unit/harness.hpp"

using namespace countwise;

namespace {

// Under a /proc and a /sys that have only these files.
std::uint64_t room_with(const std::string& name, const std::map<std::string, std::string>& files) {
  const std::string root = test::scratch_file(name, "") + ".root";
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    write_file(root + path, text);
  }
  return memory_room(builtin_machine("power10"), root);
}

}  // namespace

TEST(a_limit_on_any_cgroup_above_leaves_only_its_rest) {
  ck_assert_uint_eq(room_with("two", {{"/proc/self/cgroup", "0::/job/step\n"},
                                      {"/sys/fs/cgroup/job/memory.max", "900000\n"},
                                      {"/sys/fs/cgroup/job/memory.current", "500000\n"},
                                      {"/sys/fs/cgroup/job/memory.stat",
                                       "anon 9\ninactive_file 300000\nactive_file 100000\n"},
                                      {"/sys/fs/cgroup/job/step/memory.max", "max\n"}}),
                    800000);
  ck_assert_uint_eq(
      room_with("one", {{"/proc/self/cgroup", "5:cpu:/\n4:memory:/hidden/from/a/container\n0::/\n"},
                        {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "700000\n"},
                        {"/sys/fs/cgroup/memory/memory.usage_in_bytes", "100000\n"}}),
      600000);
}

TEST(ceilings_of_a_few_cores_are_scaled_to_the_jobs_and_no_further_than_the_node) {
  const Ceiling flops{.name = "flops_dp", .unit = "GFLOP/s", .kernel = "", .one_core = 50, .all_cores = 90};
  const Roofline roofline{.ceilings = {.cpu_id = "", .cores = 2, .ceilings = {flops}, .node_cores = 8},
                          .hosts = 2,
                          .points = {},
                          .notes = {}};
  ck_assert_double_eq(roofline.rate_of(flops, 1), 50);
  ck_assert_double_eq(roofline.rate_of(flops, 4), 180);
  ck_assert_double_eq(roofline.rate_of(flops, 8), 360);
  ck_assert_double_eq(roofline.rate_of(flops, 64), 720);
}
