#include "count/armed_slot.hpp"

#include <pthread.h>

#include <atomic>
#include <thread>
#include <utility>

namespace countwise {

// A spin lock, because it is held for one system call at most and taken on every start and stop.
struct ArmedSlot::Place {
  std::atomic_flag locked;
  Armed* holder = nullptr;
  std::atomic<int> running = 0;

  // Puts `next` in the place if `only` is there, or whoever is there if `only` is null, who then gives way.
  void hand_over(Armed* next, const Armed* only) noexcept {
    while (locked.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    if (only == nullptr && holder != nullptr) holder->give_way();
    if (only == nullptr || only == holder) holder = next;
    locked.clear(std::memory_order_release);
  }
};

// Not a thread_local object: those are destroyed before the exit handlers in which programs stop their sets.
const std::shared_ptr<ArmedSlot::Place>& ArmedSlot::thread_place() {
  using Owner = std::shared_ptr<Place>;
  thread_local Owner* owner = nullptr;
  if (owner != nullptr) return *owner;
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* ending) {
      delete static_cast<Owner*>(ending);
      owner = nullptr;
    });
    return created;
  }();
  owner = new Owner(std::make_shared<Place>());
  pthread_setspecific(key, owner);
  return *owner;
}

void ArmedSlot::enter(Armed& holder) noexcept {
  leave();
  const std::shared_ptr<Place>& place = thread_place();
  if (place_ != place) place_ = place;
  holder_ = &holder;
  place_->hand_over(holder_, nullptr);
}

void ArmedSlot::leave() noexcept {
  if (holder_ != nullptr) place_->hand_over(nullptr, holder_);
  holder_ = nullptr;
}

void ArmedSlot::mark_running() noexcept {
  mark_stopped();
  leave();
  if (const std::shared_ptr<Place>& place = thread_place(); place_ != place) place_ = place;
  ++place_->running;
  is_running_ = true;
}

bool ArmedSlot::mark_stopped() noexcept {
  return std::exchange(is_running_, false) && --place_->running > 0;
}

void ArmedSlot::clear_thread() {
  thread_place()->hand_over(nullptr, nullptr);
}

}  // namespace countwise
