#pragma once

#include <memory>

namespace countwise {

// Something that holds counters while it is stopped.
class Armed {
 public:
  virtual void give_way() noexcept = 0;

 protected:
  ~Armed() = default;
};

// Each thread has one place for a stopped set that still holds counters. Any thread may take a set out of
// it, since PAPI lets one thread clean up another's sets.
class ArmedSlot {
 public:
  // Takes the calling thread's place. Whoever had it gives way.
  void enter(Armed& holder) noexcept;
  // After this, nobody calls give_way().
  void leave() noexcept;
  // Makes whoever has the calling thread's place give way.
  static void clear_thread();

  // A stopped set would starve one that is running in the same thread, as a region may be around a PAPI set.
  void mark_running() noexcept;
  // Returns whether another of the thread's sets is running still.
  bool mark_stopped() noexcept;

 private:
  struct Place;
  static const std::shared_ptr<Place>& thread_place();

  std::shared_ptr<Place> place_;
  Armed* holder_ = nullptr;
  bool is_running_ = false;
};

}  // namespace countwise
