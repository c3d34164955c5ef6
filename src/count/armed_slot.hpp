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
  static void clear_thread() noexcept;

 private:
  struct Place;
  static const std::shared_ptr<Place>& thread_place() noexcept;

  std::shared_ptr<Place> place_;
  Armed* holder_ = nullptr;
};

}  // namespace countwise
