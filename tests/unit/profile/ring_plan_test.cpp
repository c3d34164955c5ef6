#include <random>

#include "backend/perf/ring_plan.hpp"
#include "unit/harness.hpp"

using namespace countwise::perf;

namespace {

constexpr std::size_t kb = 1024;

// As perf_mmap charges a buffer: to the user while that lasts, and then to the process.
bool all_ranks_fit(std::uint64_t locked_bytes, std::size_t ranks, const LockAllowance& allowance) {
  std::uint64_t left = allowance.of_user;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const std::uint64_t from_user = std::min(left, locked_bytes);
    left -= from_user;
    if (locked_bytes - from_user > allowance.of_process) return false;
  }
  return true;
}

RingNeeds power10_rank(std::size_t ranks) {
  return {.bound_cpus = 160 / ranks,
          .other_cpus = 160 - 160 / ranks,
          .sharers = ranks,
          .page_bytes = 64 * kb,
          .least_bytes = 64 * kb,
          .wanted_bytes = 256 * kb};
}

}  // namespace

TEST(bound_ranks_with_large_pages_fit_what_any_user_may_lock) {
  const LockAllowance allowance{.of_user = 160 * 576 * kb, .of_process = 64 * kb};
  for (const std::size_t ranks : {1, 2, 4, 20, 40, 160}) {
    const RingPlan plan = plan_rings(power10_rank(ranks), allowance, allowance.share(ranks));
    ck_assert_uint_eq(plan.bound.samples, 256 * kb);
    ck_assert(all_ranks_fit(plan.locked_bytes, ranks, allowance));
  }
}

TEST(with_no_limit_a_rank_still_leaves_the_other_cpus_alone) {
  const LockAllowance allowance{.of_user = 160 * 576 * kb, .of_process = UINT64_MAX};
  ck_assert_uint_eq(plan_rings(power10_rank(160), allowance, allowance.share(160)).other.samples, 0);
}

TEST(ranks_fit_whenever_their_smallest_buffers_do) {
  std::mt19937 random(25);
  for (int trial = 0; trial < 5000; ++trial) {
    const std::size_t page = random() % 2 == 0 ? 4 * kb : 64 * kb;
    const RingNeeds needs{.bound_cpus = 1 + random() % 64,
                          .other_cpus = random() % 128,
                          .events = 1 + random() % 3,
                          .sharers = 1 + random() % 64,
                          .page_bytes = page,
                          .least_bytes = page,
                          .wanted_bytes = page << random() % 7};
    const LockAllowance allowance{.of_user = (needs.bound_cpus + needs.other_cpus) * (512 * kb + page),
                                  .of_process = 64 * kb << random() % 9};
    const RingPlan plan = plan_rings(needs, allowance, allowance.share(needs.sharers));
    ck_assert_uint_le(plan.bound.samples, needs.wanted_bytes);
    ck_assert(all_ranks_fit(plan.locked_bytes, needs.sharers, allowance) ==
              all_ranks_fit(needs.bound_cpus * needs.events * 2 * page, needs.sharers, allowance));
  }
}
