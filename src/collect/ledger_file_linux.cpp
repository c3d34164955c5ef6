#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "collect/ledger_file.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

// Only the pages that are written take memory.
constexpr std::size_t ledger_bytes = ledger_head_bytes + std::size_t{ledger_programs} * ledger_program_bytes;
static_assert(sizeof(ledger_head) <= ledger_head_bytes);

// Linux keeps its own time by x86's timer only if that runs evenly, and alike on all CPUs.
bool has_steady_timer() {
#if defined(__x86_64__)
  const std::string folder = "/sys/devices/system/clocksource/clocksource0/";
  const std::string usable = read_system_file(folder + "available_clocksource").value_or("");
  return has_word(usable, "tsc");
#else
  return true;
#endif
}

}  // namespace

std::vector<const ledger_thread*> LedgerView::threads() const {
  std::vector<const ledger_thread*> all;
  for (const std::uint32_t offset :
       std::span(program().threads).first(std::min<std::size_t>(program().thread_count, ledger_threads))) {
    for (const ledger_thread& thread : records<ledger_thread>(offset)) all.push_back(&thread);
  }
  std::ranges::stable_sort(
      all, {}, [](const ledger_thread* thread) { return static_cast<unsigned>(thread->position); });
  return all;
}

std::vector<std::uint32_t> LedgerView::offsets_in(std::span<const std::uint32_t, ledger_buckets> buckets,
                                                  ledger_kind kind) const {
  constexpr std::size_t most_entries = ledger_program_bytes / 128;
  std::vector<std::uint32_t> offsets;
  std::size_t steps = 0;
  for (std::uint32_t offset : buckets) {
    for (; !records<ledger_entry>(offset).empty() && ++steps < most_entries;
         offset = records<ledger_entry>(offset)[0].next) {
      if (records<ledger_entry>(offset)[0].kind == kind) offsets.push_back(offset);
    }
  }
  std::ranges::sort(offsets);
  return offsets;
}

std::string LedgerView::name_at(std::uint32_t offset) const {
  const std::span<const ledger_name> name = records<ledger_name>(offset);
  if (name.empty()) return {};
  const std::span<const char> text = records<char>(offset + sizeof(ledger_name), name[0].length);
  return {text.begin(), text.end()};
}

const ledger_span* LedgerView::span_of(const ledger_thread& thread, std::uint32_t path) const {
  std::span<const ledger_span> span = records<ledger_span>(thread.buckets[ledger_bucket_of(path)]);
  for (int steps = 0; !span.empty() && steps < ledger_program_bytes / 128; ++steps) {
    if (span[0].entry.kind == kind_span && span[0].entry.key == path) return span.data();
    span = records<ledger_span>(span[0].entry.next);
  }
  return nullptr;
}

Account LedgerView::account_of(const ledger_thread& thread, std::uint32_t path, std::int64_t now) const {
  if (has(has_exited)) now = program().ended;
  Account account{.thread = &thread, .words = std::vector<double>(2 * std::size_t{head_->words})};
  const auto add = [&](const auto& ticks, const auto& unread, std::int64_t computing, std::uint32_t words) {
    for (std::uint32_t activity = 0; activity < activity_count; ++activity) {
      account.ticks[activity] += static_cast<double>(ticks(activity));
      if (words != 0) account.unread[activity] += static_cast<double>(unread[activity]);
    }
    if (words != 0) account.read_computing += static_cast<double>(computing);
    std::size_t position = 0;
    for (const std::int64_t word : records<std::int64_t>(words, account.words.size()))
      account.words[position++] += static_cast<double>(word);
  };
  const ledger_span* const own = span_of(thread, path);
  if (own != nullptr) {
    add([&](std::uint32_t activity) { return own->ticks[activity]; }, own->unread, own->read_computing,
        own->words);
    account.calls = static_cast<double>(own->calls);
    account.elapsed = static_cast<double>(own->elapsed);
  }
  // The first thread marks a span for its team, and the time that is profiled for all.
  const std::span<const ledger_thread> first = records<ledger_thread>(program().threads[0]);
  const ledger_span* const leader =
      first.empty() || (path != 0 && thread.position < 0) ? nullptr : span_of(first[0], path);
  const bool is_led = leader != nullptr && leader->is_open != 0 && leader->is_for_team != 0;
  if (leader != nullptr && !(is_led && path == 0))
    account.elapsed += static_cast<double>(leader->team_elapsed);
  if (const ledger_span* const open = is_led ? leader : own != nullptr && own->is_open != 0 ? own : nullptr) {
    add([&](std::uint32_t activity) { return ledger_ticks_in(&thread, activity, now); }, thread.unread,
        thread.read_computing, open->is_read != 0 ? thread.words : 0);
    account.elapsed += static_cast<double>(now - open->began);
  }
  // It did not yet exist for some of the time.
  double others = 0;
  for (std::uint32_t activity = 0; activity < activity_count; ++activity) {
    account.ticks[activity] = std::max(account.ticks[activity], 0.0);
    if (activity != activity_idle) others += account.ticks[activity];
  }
  for (double& ticks : account.ticks) ticks *= others > account.elapsed ? account.elapsed / others : 1;
  account.ticks[activity_idle] = std::max(account.elapsed - others, 0.0);
  return account;
}

LedgerFile::LedgerFile() {
  std::random_device random;
  const std::string name = formatted("countwise-{:x}{:x}", random(), random());
  rlimit largest{};
  getrlimit(RLIMIT_FSIZE, &largest);
  if (largest.rlim_cur < ledger_bytes)
    throw Error(Cause::system, "\"ulimit -f\" leaves no room for the shared memory.");
  file_ = memfd_create(name.c_str(), MFD_CLOEXEC);
  void* const memory = file_ < 0 || ftruncate(file_, ledger_bytes) != 0
                           ? MAP_FAILED
                           : mmap(nullptr, ledger_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (memory == MAP_FAILED) {
    const int cause = errno;
    if (file_ >= 0) close(file_);
    throw Error(Cause::system, formatted("No shared memory could be had: {}.", std::strerror(cause)));
  }
  memory_ = static_cast<char*>(memory);
  head().uses_timer = has_steady_timer() ? 1 : 0;
  made_ = moment();
  set_environment(LEDGER_SETTING, formatted("/proc/{}/fd/{} /memfd:{} (deleted)", getpid(), file_, name));
}

LedgerFile::~LedgerFile() {
  munmap(memory_, ledger_bytes);
  close(file_);
}

// The pair that was taken quickest, since this process may lose its CPU between the two.
LedgerFile::Moment LedgerFile::moment() const {
  Moment best{};
  std::int64_t least = INT64_MAX;
  for (int tries = 0; tries < 4; ++tries) {
    const Moment taken{now(), std::chrono::steady_clock::now()};
    const std::int64_t length = now() - taken.ticks;
    if (length < std::exchange(least, std::min(least, length))) best = taken;
  }
  return best;
}

double LedgerFile::ticks_per_second() const {
  Moment later = moment();
  while (later.time - made_.time < std::chrono::microseconds(100)) later = moment();
  return static_cast<double>(later.ticks - made_.ticks) /
         std::chrono::duration<double>(later.time - made_.time).count();
}

std::vector<LedgerView> LedgerFile::programs() const {
  std::vector<std::pair<std::pair<bool, double>, LedgerView>> ranked;
  for (std::size_t place = 0; place < ledger_programs; ++place) {
    if (head().owners[place] == 0) continue;
    const LedgerView view(head(), memory_ + ledger_head_bytes + place * ledger_program_bytes);
    const std::span<const ledger_thread> first = view.records<ledger_thread>(view.program().threads[0]);
    if (first.empty()) continue;
    const Account account = view.account_of(first[0], 0, now());
    const double busy = view.has(has_exited)
                            ? static_cast<double>(view.program().cpu_ns) / 1e9
                            : (account.elapsed - account.ticks[activity_sleep]) / head().ticks_per_second;
    ranked.push_back({{view.has(saw_mpi_init), busy}, view});
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  std::vector<LedgerView> views;
  views.reserve(ranked.size());
  for (const auto& [weight, view] : ranked) views.push_back(view);
  return views;
}

}  // namespace countwise
