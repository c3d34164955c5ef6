#include "region/team_watch.hpp"

#include <atomic>
#include <ctime>

#ifndef _WIN32
#include <unistd.h>

// Null in a program without OpenMP.
extern "C" [[gnu::weak, gnu::visibility("default")]] int omp_in_parallel();
#endif

namespace countwise {
namespace {

// Threads that the program starts itself, and that mark regions of their own, are nobody's team.
std::atomic<bool> has_other_markers = false;

bool may_lead_a_team() noexcept {
#ifdef _WIN32
  return false;
#else
  if (omp_in_parallel == nullptr || omp_in_parallel() != 0) return false;
  if (gettid() != getpid()) has_other_markers = true;
  return !has_other_markers;
#endif
}

}  // namespace

TeamWatch::CpuTimes TeamWatch::cpu_times() noexcept {
  const auto nanoseconds = [](clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
  };
  return {nanoseconds(CLOCK_THREAD_CPUTIME_ID), nanoseconds(CLOCK_PROCESS_CPUTIME_ID)};
}

void TeamWatch::begin(std::uint64_t calls, double nanoseconds) noexcept {
  // A short region is looked at once for each so much of its time.
  constexpr double nanoseconds_for_a_look = 2e6;
  const double each = nanoseconds / static_cast<double>(calls == 0 ? 1 : calls);
  const bool is_due =
      calls == 0 || static_cast<std::uint64_t>((nanoseconds + each) / nanoseconds_for_a_look) >
                        static_cast<std::uint64_t>(nanoseconds / nanoseconds_for_a_look);
  if (is_due && may_lead_a_team()) began_ = cpu_times();
}

void TeamWatch::end() noexcept {
  if (!began_) return;
  const CpuTimes now = cpu_times();
  used_.own += now.own - began_->own;
  used_.all += now.all - began_->all;
  began_.reset();
}

void TeamWatch::add(const TeamWatch& other) noexcept {
  used_.own += other.used_.own;
  used_.all += other.used_.all;
}

void TeamWatch::mark(Values& values) const {
  constexpr double least_nanoseconds = 100e3, least_share = 0.05;
  if (has_other_markers || used_.all - used_.own < least_nanoseconds + least_share * used_.all) return;
  for (Value& value : values) {
    if (value.status > Status::estimated || value.reason == Reason::other_jobs) continue;
    value.status = Status::estimated;
    value.reason = value.operand_reason = Reason::incomplete;
    value.coverage *= used_.own / used_.all;
    value.operand_coverage *= used_.own / used_.all;
    value.wording =
        "partial: other threads ran during the region, and only the one that marked it was counted; "
        "\"countwise profile\" counts the whole OpenMP team";
  }
}

}  // namespace countwise
