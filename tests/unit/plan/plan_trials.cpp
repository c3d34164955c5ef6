// Puts the rules and the plans to the kernel that it runs on. Prints what it tried, and each disagreement.
//   plan_trials groups SEED COUNT    Power10: the rules and the kernel accept the same random groups
//   plan_trials random SEED COUNT    every group of the plans for random requests runs
//   plan_trials metrics LIST         every group of the plan for these metrics runs
#include <algorithm>
#include <cstdio>

#include "backend/perf/perf_backend.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "metric/library.hpp"
#include "unit/plan/requests.hpp"

namespace countwise::test {
namespace {

class Trials {
 public:
  // The number of disagreements.
  int run(const std::vector<std::string>& arguments) {
    if (arguments.at(0) == "metrics") {
      try_plan(library_.parse_request({}, {arguments.at(1)}));
    } else {
      random_.seed(std::stoul(arguments.at(1)));
      load_events();
      for (int i = std::stoi(arguments.at(2)); i > 0; --i) {
        if (arguments[0] == "groups") {
          try_group();
        } else {
          try_plan(random_metrics(random_, pick(random_, events_, 20), 12, 4));
        }
      }
    }
    std::printf("%d ran, %d did not, %d disagreements\n", ran_, refused_, disagreements_);
    return disagreements_;
  }

 private:
  void load_events() {
    const Catalog& catalog = library_.catalog();
    for (const EventListing& listing : catalog.list(EventSource::native)) {
      const Event event = catalog.resolve(listing.name);
      if (find_core_pmu(machine_, event.best().pmu) != nullptr && fit_together({event}, machine_)) {
        events_.push_back(event);
      }
    }
  }

  // Mostly a real event; else a generic or cache event, a fixed counter's, or one with a field changed.
  Encoding random_encoding() {
    const Event& event = events_[random_() % events_.size()];
    const std::vector<Encoding>& alternatives = event.parts.front().alternatives;
    Encoding encoding = alternatives[random_() % alternatives.size()];
    const std::uint64_t dice = random_() % 16;
    if (dice == 0) {
      encoding.type = generic_type;
      encoding.config = random_() % 7;
    } else if (dice == 1) {
      encoding.type = cache_type;
      encoding.config = random_() % 6;
      encoding.config |= random_() % 3 << 8;
      encoding.config |= random_() % 2 << 16;
    } else if (dice == 2) {
      encoding.config = pick<std::uint64_t>(random_, {0x600f4, 0x500fa, 0x1e, 0x2}, 1).front();
    } else if (dice < 6) {
      encoding.config ^= std::uint64_t{1} << random_() % 45;
    }
    return encoding;
  }

  void try_group() {
    std::vector<Event> events;
    Group group{machine_.core_pmus.at(0).name, {}};
    for (std::size_t size = 2 + random_() % 5; events.size() < size;) {
      const Event event{"", {random_encoding()}};
      const auto is_same = [&](const Event& other) { return other.parts == event.parts; };
      if (std::any_of(events.begin(), events.end(), is_same)) continue;
      group.members.push_back({events.size(), event.best(), ""});
      events.push_back(event);
    }
    compare(events, group, fit_together(events, machine_));
  }

  void try_plan(const Request& request) {
    disagreements_ += static_cast<int>(request.unavailable.size());
    const Plan plan = make_plan(request, machine_);
    for (const Group& group : plan.groups) compare(plan.events, group, true);
  }

  void compare(const std::vector<Event>& events, const Group& group, bool expected) {
    bool runs = false;
    try {
      runs = backend_.runs(events, group, {});
    } catch (const Error& error) {
      if (error.cause() == Cause::permission || error.cause() == Cause::system) throw;
    }
    ++(runs ? ran_ : refused_);
    if (runs == expected) return;
    ++disagreements_;
    std::vector<std::string> codes;
    for (const Member& member : group.members) {
      codes.push_back(formatted("{}:{:#x}", member.encoding.type, member.encoding.config));
    }
    std::printf("the kernel %s %s\n", runs ? "runs" : "does not run", joined(codes, ",").c_str());
  }

  Machine machine_ = host_machine();
  Library library_{machine_, {}};
  perf::PerfBackend backend_{perf::linux_kernel(), machine_};
  std::vector<Event> events_;
  std::mt19937 random_;
  int ran_ = 0;
  int refused_ = 0;
  int disagreements_ = 0;
};

}  // namespace
}  // namespace countwise::test

int main(int argc, char** argv) {
  try {
    return countwise::test::Trials().run({argv + 1, argv + argc}) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    countwise::print_message(error.what());
    return 2;
  }
}
