#include "analysis/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/number_text.hpp"
#include "analysis/tree.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// Shares of all cycles or slots.
constexpr double memory_bound_share = 0.2;
constexpr double notable_loss = 0.2;
constexpr const char* data_sampling = "--data ";

// The values of one run or region.
class Evidence {
 public:
  Evidence(const NamedValues& values, const Job& job, double seconds,
           std::optional<std::string> launch_prefix = {})
      : facts_(job.facts),
        launch_prefix_(std::move(launch_prefix)),
        ranks_(job.has_ranks() ? static_cast<double>(job.members.size()) : 1),
        seconds_(seconds),
        values_(values),
        nodes_(tree_of(values)) {}

  std::optional<Finding> verdict() const {
    const bool is_overview = countwise::is_overview(values_);
    const auto bottleneck = std::ranges::find_if(nodes_, &Node::is_bottleneck);
    if (!is_overview && bottleneck == nodes_.end()) return {};
    if (std::optional<Finding> idle = idle_verdict(); is_overview && idle && !launch_prefix_) return idle;
    if (const std::string lacking = lacking_values(is_overview); !lacking.empty()) {
      if (!is_overview) return {};
      return Finding{
          .code = "no-verdict",
          .text = formatted("No verdict: {} not measured, or suspect. \"countwise doctor\" may tell why.",
                            lacking),
          .next = "countwise doctor"};
    }
    if (const Value* const stalls = value("memory_stall_share");
        stalls != nullptr && stalls->value >= 100 * memory_bound_share) {
      return to_be_sampled(
          "memory-bound",
          formatted(
              "Memory limits this program: it waits for data from beyond the core's caches in {:.0f}% of its "
              "cycles{}.{}",
              stalls->value, traffic(), caveat({stalls, bandwidth()})),
          stalls->value / 100,
          launch_prefix_ ? data_sampling
                         : sampling_of(*value_named(values_, "memory_stall_share")->definition));
    }
    if (bottleneck != nodes_.end() && top_of_worst_path().share.value_or(0) >= notable_loss) {
      const ValueDefinition& definition = *values_[bottleneck->index].definition;
      return to_be_sampled(
          "bottleneck",
          formatted("The largest loss is {}, at {:.0f}% of the whole.{}{}{}", definition.name,
                    100 * bottleneck->share.value_or(0), definition.description.empty() ? "" : " ",
                    definition.description, caveat(tree_values())),
          bottleneck->share, sampling_of(definition));
    }
    if (!is_overview) return {};
    // The share lacks whatever arithmetic a suspect rate lacks, such as a matrix unit's.
    const bool misses_work = value_named(values_, "gflops")->value.status == Status::suspect;
    const Value* const vectors = misses_work ? nullptr : value("vector_share");
    std::vector<const Value*> used = tree_values();
    used.insert(used.end(), {value("ipc"), vectors});
    return to_be_sampled(
        "instruction-bound",
        formatted(
            "The core is kept busy, at {:.2f} instructions a cycle, so it is their number that limits this "
            "program{}.{}",
            value("ipc")->value,
            vectors == nullptr ? "" : formatted("; {:.0f}% of its arithmetic is on vectors", vectors->value),
            caveat(used)),
        std::nullopt, "");
  }

 private:
  const Value* value(std::string_view name) const { return sound_value(values_, name); }
  const Node& top_of_worst_path() const { return *std::ranges::find_if(nodes_, &Node::on_worst_path); }

  // Counters say nothing of the time for which a program sleeps, or is in the kernel.
  std::optional<Finding> idle_verdict() const {
    if (!facts_.user_seconds || !facts_.system_seconds || facts_.seconds < 0.1) return {};
    const double busy = *facts_.user_seconds + *facts_.system_seconds;
    if (busy < ranks_ * facts_.seconds / 2) {
      return Finding{"waiting",
                     formatted("Waiting limits this program: {} used {:.2f} s of CPU time in {:.2f} s. Look "
                               "at its sleeps, locks, pipes and sockets with \"strace -c -f\".",
                               ranks_ > 1 ? "the mean rank" : "it", busy / ranks_, facts_.seconds),
                     facts_.seconds - busy / ranks_, "strace -c -f " + command()};
    }
    if (*facts_.system_seconds <= *facts_.user_seconds) return {};
    const double share = *facts_.system_seconds / busy;
    return to_be_sampled(
        "kernel-bound",
        formatted("The kernel limits this program: it takes {:.0f}% of the CPU time.", 100 * share), share,
        "-k ");
  }

  // The members of trees and what else the overview's verdict rests on, unless all are sound.
  std::string lacking_values(bool is_overview) const {
    std::vector<std::string> names;
    bool has_tree = false;
    for (const Node& node : nodes_) {
      const ValueDefinition& definition = *values_[node.index].definition;
      const bool is_needed = node.is_in_tree ? is_overview || node.on_worst_path
                                             : is_overview && (definition.name == "ipc" ||
                                                               definition.name == "memory_stall_share");
      has_tree = has_tree || node.is_in_tree;
      if (is_needed && values_[node.index].value.status > Status::estimated) names.push_back(definition.name);
    }
    if (names.empty() && is_overview && value("ipc") == nullptr) return "ipc was";
    if (names.empty()) return has_tree ? "" : "the first level of top-down was";
    return first_few(names, 3) + (names.size() == 1 ? " was" : " were");
  }

  std::vector<const Value*> tree_values() const {
    std::vector<const Value*> members;
    for (const Node& node : nodes_) {
      if (node.is_in_tree) members.push_back(&values_[node.index].value);
    }
    return members;
  }

  // A verdict is no better than the approximations among the values that it uses.
  std::string caveat(const std::vector<const Value*>& used) const {
    std::vector<std::string> clauses;
    for (const NamedValue& named : values_) {
      if (std::ranges::count(used, &named.value) == 0) continue;
      const std::string& clause = named.definition->approximation;
      const auto says_it = [&](const std::string& other) { return other.find(clause) != std::string::npos; };
      if (clause.empty() || std::ranges::any_of(clauses, says_it)) continue;
      std::erase_if(clauses,
                    [&](const std::string& other) { return clause.find(other) != std::string::npos; });
      clauses.push_back(clause);
    }
    return clauses.empty() ? "" : formatted(" This is estimated: {}.", joined(clauses, "; "));
  }

  const Value* bandwidth() const {
    const Value* const at_controllers = value("memory_bandwidth");
    return at_controllers != nullptr ? at_controllers : value("thread_memory_bandwidth");
  }

  std::string traffic() const {
    if (const Value* const rate = value("memory_bandwidth"))
      return formatted(", while the node's memory moves {:.1f} GB/s", rate->value);
    const Value* const rate = value("thread_memory_bandwidth");
    return rate == nullptr ? "" : formatted(", and moves about {:.1f} GB/s", rate->value);
  }

  std::string command() const { return facts_.command.empty() ? "COMMAND" : facts_.command; }
  static std::string sampling_of(const ValueDefinition& cause) {
    return cause.sample.empty() ? "" : formatted("-e {} ", cause.sample);
  }

  // `share` is of the time in which the program ran, which is all that counters see.
  Finding to_be_sampled(const char* code, const std::string& text, std::optional<double> share,
                        const std::string& options) const {
    const std::string next = formatted("{}countwise record {}{}{}-- {}", launch_prefix_.value_or(""),
                                       options == data_sampling ? "" : "-g ", options,
                                       launch_prefix_.value_or("").empty() ? "" : "-o hot-spots ", command());
    const double busy = (facts_.user_seconds.value_or(INFINITY) + facts_.system_seconds.value_or(0)) / ranks_;
    return {code, formatted("{} To see where, run \"{}\".", text, next),
            share ? std::optional(*share * std::min(seconds_, busy)) : std::nullopt, next};
  }

  const Process& facts_;
  std::optional<std::string> launch_prefix_;  // only of a profile
  double ranks_;
  double seconds_;
  const NamedValues& values_;
  std::vector<Node> nodes_;
};

}  // namespace

std::optional<Finding> verdict_on(const NamedValues& values, const Job& job, double seconds) {
  return Evidence(values, job, seconds).verdict();
}

std::optional<Finding> verdict_on_computing(const NamedValues& values, const Job& job, double seconds,
                                            const std::string& launch_prefix) {
  return Evidence(values, job, seconds, launch_prefix).verdict();
}

bool is_overview(const NamedValues& values) {
  return std::ranges::all_of(std::array{"ipc", "gflops", "vector_share"},
                             [&](const char* name) { return value_named(values, name) != nullptr; });
}

std::optional<Finding> stall_of(const Job& job, const NamedValues& resources) {
  // Copying to or from the page cache goes faster than this, and little else in the kernel moves as much.
  constexpr double copied_bytes_a_second = 100e6, notable_stall = 0.3;
  const Process& facts = job.facts;
  double queued = 0, device = 0, user = 0, system = 0, bytes = 0;
  for (const JobMember& member : job.members) {
    if (member.process == nullptr || !member.process->queued_seconds) return {};
    queued += member.process->queued_seconds.value_or(0);
    device += member.process->device_seconds.value_or(0);
    user += member.process->user_seconds.value_or(0);
    system += member.process->system_seconds.value_or(0);
  }
  for (const char* const name : {"io_read_bytes", "io_write_bytes"}) {
    if (const Value* const value = sound_value(resources, name)) bytes += value->value * job.runs();
  }
  const double io = device + (bytes > copied_bytes_a_second * system || device > system ? system : 0);
  const double all =
      std::max(queued + device + user + system, facts.seconds * static_cast<double>(job.members.size()));
  if (facts.seconds < 0.1 || std::max(queued, io) < notable_stall * all) return {};
  const std::string command = facts.command.empty() ? "COMMAND" : facts.command;
  if (queued > io) {
    return Finding{"starved",
                   formatted("This program is starved of a CPU: its threads could run, but had none, for "
                             "about {:.0f}% of their time. It has more "
                             "threads than CPUs, or other processes use them.",
                             100 * queued / all),
                   facts.seconds * queued / all, "ps -eLo psr,pcpu,user,comm --sort=-pcpu"};
  }
  return Finding{"io",
                 formatted("Input and output limit this program: it reads and writes {}, and is in the "
                           "kernel or waits for a device for about {:.0f}% of its time.",
                           magnitude_text(bytes / job.runs(), "B", true), 100 * io / all),
                 facts.seconds * io / all, "strace -c -w -f " + command};
}

}  // namespace countwise
