// The C entry points of regions.
#include <pthread.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <thread>
#include <utility>

#include "api/countwise.h"
#include "api/messages.hpp"
#include "api/renderer.h"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/process.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "region/regions.hpp"
#include "store/format_2.hpp"

using namespace countwise;

namespace {

constexpr std::size_t max_name_bytes = 255;

// Never destroyed, since other threads may be in a region while the program exits.
struct RegionState {
  std::unique_ptr<Regions> regions;
  std::string failure;  // if there are none
  std::uint64_t generation = process_generation();
  pthread_key_t thread_key{};
  std::atomic<bool> has_exited = false;  // planning needs tables that exit() destroys
};

thread_local Regions::Thread* own_thread = nullptr;
enum class Switch { unread, off, on };
std::atomic<Switch> on_or_off = Switch::unread;
std::atomic<bool> have_been_off = false;

std::atomic<RegionState*> the_process = nullptr;
// One more than the generation of the process in which a thread is starting it, or has; otherwise 0.
std::atomic<std::uint64_t> starter = 0;

// Only once it has been started.
RegionState& process() {
  return *the_process;
}

// The child of a fork has a copy of its parent's counts, and must not write them over the parent's file.
bool is_parent() {
  return process().generation == process_generation();
}

void end_thread(void* thread) {
  const BlockedSignals until_retired;
  own_thread = nullptr;
  if (is_parent()) guarded([&] { process().regions->retire(*static_cast<Regions::Thread*>(thread)); });
}

void write_at_exit() {
  if (the_process == nullptr || !is_parent()) return;
  const BlockedSignals until_returned(BlockedSignals::handled);
  const DeferredCancellation until_written;
  process().has_exited = true;
  if (own_thread != nullptr) end_thread(own_thread);
  try {
    process().regions->write(true);
  } catch (const std::exception& error) {
    guarded([&] { print_message(error.what()); });
  }
}

std::string rendered(const Dataset& dataset, const std::string& form) {
  std::string saved, text;
  write_dataset([&](std::string_view piece) { saved += piece; }, dataset);
  const auto keep = [](void* into, const char* whole) { *static_cast<std::string*>(into) = whole; };
  if (countwise_render(saved.c_str(), form.c_str(), keep, &text) == 0) return text;
  throw Error(Cause::system, formatted("Cannot show the regions' results: {}", text),
              "Leave the extension out of COUNTWISE_OUTPUT, and use \"countwise report\".");
}

// No static with a guard, which the child of a fork could find locked. A bad setting is reported, and counts
// as on.
bool regions_are_on() noexcept {
  if (on_or_off == Switch::unread) {
    const BlockedSignals until_read;
    bool setting = true;
    guarded([&] { setting = flag_setting("COUNTWISE_REGIONS", true); });
    Switch unread = Switch::unread;
    on_or_off.compare_exchange_strong(unread, setting ? Switch::on : Switch::off);
  }
  return on_or_off == Switch::on;
}

Error refusal_in_child() {
  return {Cause::unsupported, "Regions are not counted in the child of a fork.",
          "Fork before the first region, and give each process its own COUNTWISE_OUTPUT."};
}

RegionState* start_process() {
  auto started = std::make_unique<RegionState>();
  try {
    read_warning_setting();
    started->regions = std::make_unique<Regions>(make_session(), rendered);
    pthread_key_create(&started->thread_key, end_thread);
    std::atexit(write_at_exit);
  } catch (const std::exception& error) {
    started->failure = error.what();
    guarded([&] { Regions::mark_failure(error.what()); });
  }
  return started.release();
}

// The first thread starts it, and the others wait. In the child of a fork they would wait for ever.
void start_process_once() {
  const std::uint64_t own = process_generation() + 1;
  while (the_process == nullptr) {
    std::uint64_t earlier = 0;
    if (!starter.compare_exchange_strong(earlier, own)) {
      if (earlier != own) throw refusal_in_child();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      continue;
    }
    try {
      the_process = start_process();
    } catch (...) {
      starter = 0;
      throw;
    }
  }
}

Regions& regions() {
  start_process_once();
  if (!process().regions) throw Error(Cause::bad_request, "No region is counted. " + process().failure);
  if (process().has_exited) {
    throw Error(Cause::unsupported, "The regions' results have been written, and the program is exiting.",
                "End regions earlier.");
  }
  if (is_parent()) return *process().regions;
  throw refusal_in_child();
}

Regions::Thread& calling_thread() {
  Regions& all = regions();
  if (own_thread != nullptr) return *own_thread;
  own_thread = &all.enrol();
  pthread_setspecific(process().thread_key, own_thread);
  return *own_thread;
}

std::string_view name_in(const char* text) {
  const std::string_view name = text == nullptr ? "" : trimmed(text);
  if (!name.empty() && name.size() <= max_name_bytes) return name;
  throw Error(Cause::bad_request, name.empty() ? "A name is blank." : "A name is too long.",
              formatted("Give one of 1 to {} bytes.", max_name_bytes));
}

// A handler never finds a call half done, so it may make one itself, fork, exit or jump away.
template <typename Action>
int status_of(Action action, BlockedSignals::Which blocked = BlockedSignals::every) noexcept {
  const BlockedSignals until_returned(blocked);
  return guarded(action) == COUNTWISE_OK ? 0 : -1;
}

// Under "countwise profile" its library counts the regions, for the whole team and without the waits.
using ProfileHook = int (*)(const char* name, std::size_t length, int begins);
std::atomic<ProfileHook> profile_hook = nullptr;
// They are counted here as well only if the user has said what to count.
std::atomic<bool> has_own_settings = false, are_left_to_profile = false;

void find_profile_hook() {
  static std::atomic<bool> has_looked = false;
  if (has_looked) return;
#ifndef _WIN32
  if (!text_setting("COUNTWISE_PROFILE").empty()) {
    has_own_settings = StatLink::is_overridden();
    profile_hook = reinterpret_cast<ProfileHook>(dlsym(RTLD_DEFAULT, "countwise_profile_region"));
  }
#endif
  has_looked = true;
}

bool is_left_to_profile(std::string_view name, void (RegionThread::*action)(std::string_view)) {
  find_profile_hook();
  const ProfileHook hook = profile_hook;
  const int answer =
      hook == nullptr ? 0 : hook(name.data(), name.size(), action == &RegionThread::begin ? 1 : 0);
  if (answer == 0 || has_own_settings) return false;
  are_left_to_profile = true;
  if (answer < 0 && action == &RegionThread::end) throw region_is_not_open(name);
  return true;
}

int mark(const char* region, void (RegionThread::*action)(std::string_view)) noexcept {
  return status_of([&] {
    const std::string_view name = name_in(region);
    if (is_left_to_profile(name, action)) return;
    Regions::Thread& thread = calling_thread();
    const std::lock_guard own(thread.mutex);
    (*thread.counts.*action)(name);
  });
}

}  // namespace

int countwise_region_begin(const char* region) {
  return regions_are_on() ? mark(region, &RegionThread::begin) : 0;
}

int countwise_region_end(const char* region) {
  // A region that began while they were on is ended, and one that began while they were off is no error.
  if (!regions_are_on() && own_thread == nullptr && !are_left_to_profile) return 0;
  return mark(region, regions_are_on() && !have_been_off ? &RegionThread::end : &RegionThread::end_if_open);
}

int countwise_regions_enable(int on) {
  regions_are_on();
  const bool were_on = on_or_off.exchange(on != 0 ? Switch::on : Switch::off) == Switch::on;
  if (!were_on) have_been_off = true;
  return were_on ? 1 : 0;
}

int countwise_region_read(const char* region, const char* name, countwise_reading* reading) {
  return status_of([&] {
    if (reading == nullptr)
      throw Error(Cause::bad_request, "The reading is a null pointer.", "Give the address of one.");
    *reading = {NAN, 0, -1, COUNTWISE_NOT_MEASURED};
    if (are_left_to_profile || (!regions_are_on() && own_thread == nullptr)) return;
    const Value value =
        regions().value(calling_thread(), name_in(region), trimmed(name == nullptr ? "" : name));
    if (value.status != Status::not_measured)
      *reading = {value.value, value.coverage, value.count, static_cast<int>(value.status)};
  });
}

int countwise_regions_write() {
  if (are_left_to_profile || (!regions_are_on() && own_thread == nullptr)) return 0;
  const auto write = [] {
    Regions& all = regions();
    if (own_thread != nullptr) {
      const std::lock_guard own(own_thread->mutex);
      own_thread->counts->catch_up();
    }
    all.write(false);
  };
  return status_of(write, BlockedSignals::handled);
}
