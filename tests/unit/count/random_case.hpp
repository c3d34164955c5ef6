#pragma once

#include "count/counter_set.hpp"
#include "fakes/fake_kernel.hpp"

namespace countwise::test {

struct Step {
  enum class Kind {
    start,
    read,
    reset,
    stop,
    run,
    run_in_kernel,
    run_child,
    sleep,
    migrate,
    change_rate,
    hold_counters,
    hold_event,
    start_watchdog,
    release,
    break_call,
    mend_calls,
  };
  Kind kind;
  std::uint64_t amount = 0;  // a time, a CPU, a mask or a random number
};

// A machine, a request, and what happens while it is measured.
struct RandomCase {
  unsigned seed = 0;
  Machine machine;
  Request request;
  // Where each quantity goes in a second session. For most cases, where it is already.
  std::vector<std::size_t> other_order;
  CountOptions options;
  bool attaches = false;  // the target is another thread, which the session starts
  bool user_access = false;
  std::uint64_t call_time = 0;
  std::vector<Step> steps;

  bool is_undisturbed = true;  // nobody takes counters and no call fails
  bool is_steady = true;       // every event has one rate for the whole time
};

RandomCase random_case(unsigned seed);

// Does a step that concerns the kernel alone.
void disturb(FakeKernel& kernel, const RandomCase& plot, const Step& step);

}  // namespace countwise::test
