#include "backend/perf/ring_plan.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace countwise::perf {
namespace {

// Room for the mappings of a hundred libraries.
constexpr std::size_t least_changes_bytes = std::size_t{16} << 10;
constexpr std::size_t most_changes_bytes = std::size_t{128} << 10;

// The word after a label, in a file of /proc.
std::string word_after(const std::string& text, std::string_view label) {
  const std::size_t found = text.find(label);
  if (found == std::string::npos) return {};
  const std::string_view rest = trimmed(std::string_view(text).substr(found + label.size()));
  return std::string(rest.substr(0, rest.find_first_of(" \n")));
}

bool may_lock_anything(Kernel& kernel) {
  constexpr int cap_ipc_lock = 14;
  const std::string capabilities =
      word_after(kernel.read_setting("/proc/self/status").value_or(""), "CapEff:");
  return (parse_unsigned("0x" + capabilities).value_or(0) >> cap_ipc_lock & 1) != 0 ||
         kernel.read_setting("/proc/sys/kernel/perf_event_paranoid") == "-1";
}

// Each buffer has a page of its own in front.
std::uint64_t locked_by(const RingSizes& sizes, std::size_t cpus, const RingNeeds& needs) {
  const auto with_header = [&](std::uint64_t bytes) { return bytes == 0 ? 0 : bytes + needs.page_bytes; };
  return cpus * (needs.events * with_header(sizes.samples) + with_header(sizes.changes));
}

// Mappings have a buffer of their own where there is room, so that a flood of samples cannot cost one.
RingSizes largest_rings(const RingNeeds& needs, std::size_t cpus, std::size_t most, std::uint64_t budget) {
  for (std::size_t bytes = most; bytes >= needs.least_bytes; bytes /= 2) {
    const std::size_t changes =
        std::max(std::clamp(bytes / 2, least_changes_bytes, most_changes_bytes), needs.page_bytes);
    for (const RingSizes sizes : {RingSizes{bytes, changes}, RingSizes{bytes, 0}}) {
      if (locked_by(sizes, cpus, needs) <= budget) return sizes;
    }
  }
  return {};
}

}  // namespace

std::uint64_t LockAllowance::share(std::size_t sharers) const {
  return of_process == UINT64_MAX ? of_process : std::max(of_process, (of_user + of_process) / sharers);
}

LockAllowance lock_allowance(Kernel& kernel, std::size_t online_cpus) {
  const std::uint64_t page = kernel.page_bytes();
  const std::uint64_t kilobytes =
      parse_unsigned(kernel.read_setting("/proc/sys/kernel/perf_event_mlock_kb").value_or(""))
          .value_or(512 + page / 1024);
  const std::optional<std::uint64_t> own =
      parse_unsigned(word_after(kernel.read_setting("/proc/self/limits").value_or(""), "Max locked memory"));
  return {.of_user = kilobytes * 1024 / page * page * online_cpus,
          .of_process = own && !may_lock_anything(kernel) ? *own / page * page : UINT64_MAX};
}

RingPlan plan_rings(const RingNeeds& needs, const LockAllowance& allowance, std::uint64_t budget) {
  RingPlan plan{.bound = largest_rings(needs, needs.bound_cpus, needs.wanted_bytes, budget), .other = {}};
  if (plan.bound.samples == 0) plan.bound = {.samples = needs.least_bytes};
  plan.locked_bytes = locked_by(plan.bound, needs.bound_cpus, needs);
  if (needs.other_cpus == 0 || plan.locked_bytes >= budget) return plan;
  // Even with no limit, buffers for every CPU in every rank would take gigabytes of a large node.
  const std::uint64_t spare = std::min(budget - plan.locked_bytes,
                                       needs.sharers > 1 ? allowance.of_user / needs.sharers : UINT64_MAX);
  plan.other = largest_rings(needs, needs.other_cpus, plan.bound.samples, spare);
  plan.locked_bytes += locked_by(plan.other, needs.other_cpus, needs);
  return plan;
}

}  // namespace countwise::perf
