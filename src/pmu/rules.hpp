#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/event.hpp"
#include "machine/machine.hpp"

namespace countwise {

struct Counter {
  std::string name;  // "PMC4", "fixed1", "cycles"
  bool general = true;
  // A harmless event that can use this counter and as few others as possible. Adding the probes to a group
  // one at a time, in the order of Rules::counters(), shows which counters are free.
  Encoding probe;
};

// Something besides the counters that the events on a PMU have to share.
struct Register {
  const char* name;  // as in a sentence: "the L2/L3 selector"
  int values = 1;    // how many different values it holds at a time
};

struct RegisterValue {
  const Register* where;
  std::uint64_t value;

  bool operator==(const RegisterValue&) const = default;
};

// What an encoding takes from a PMU.
struct Demand {
  enum class Role : std::uint8_t {
    none,
    leader,    // it can lead followers
    follower,  // it counts only in a group whose first event is a leader
  };

  // It needs one of these. Bits past Rules::counters() are things that serve one event but have no name.
  CounterMask counters = 0;
  bool paired = false;  // on a general counter it needs an even one, and takes the odd one above too
  std::vector<RegisterValue> values;
  Role role = Role::none;
  // For a follower: a leader to add to a group that has none.
  Encoding leader;
  const char* leader_name = "";
};

// What one PMU may count together.
class Rules {
 public:
  virtual ~Rules() = default;

  // The general counters first. On a CPU that no table knows, as many as any CPU has.
  virtual const std::vector<Counter>& counters() const = 0;
  // Pmu::held, and the watchdog's counter.
  virtual CounterMask held() const = 0;
  // Several where the kernel itself moves the event to another code; best first.
  // Throws Cause::unsupported, with a clause that says why, if the kernel would refuse the encoding.
  virtual std::vector<Demand> demands(const Encoding& encoding) const = 0;

  // The counters that the encoding can use on an empty PMU.
  CounterMask usable_by(const Encoding& encoding) const;
  CounterMask general() const;
  std::vector<std::string> names_of(CounterMask mask) const;
};

// For a core PMU.
std::unique_ptr<Rules> rules_for(const Machine& machine, const Pmu& pmu);
// For an Encoding::pmu. Null if it has no rules: it is neither a core PMU nor "breakpoint".
std::unique_ptr<Rules> rules_named(const Machine& machine, const std::string& pmu);

// Drops the encodings that count the same as the event only while a task runs, and not on an idle CPU.
void narrow_for_whole_cpu(const Machine& machine, Event& event);

// The counters that any of the event's encodings can use, as in "PMC1, PMC2, PMC6". "" if it needs none.
std::string usable_counters(const Machine& machine, const Event& event);

// Any event can use any of the counters, which are called `stem` and a number.
std::unique_ptr<Rules> uniform_rules(const std::string& stem, std::size_t counters);

}  // namespace countwise
