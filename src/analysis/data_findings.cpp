#include <algorithm>

#include "analysis/data_profile.hpp"
#include "analysis/number_text.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_named_objects = 3;
// With fewer, which object leads is a matter of chance.
constexpr double fewest_data_samples = 20;

std::string with_size(const DataObject& object) {
  return object.bytes > 0 ? formatted("{}, of {},", object.label(), object.size_text()) : object.label();
}

std::optional<Finding> leading_objects(const DataProfile& data) {
  constexpr std::array nouns{"the sampled loads", "the sampled stores", "the sampled accesses",
                             "the memory that was touched"};
  std::vector<std::string> parts;
  for (const DataObject& object : data.objects) {
    const double share = data.share_of(object.accesses);
    if (parts.size() == most_named_objects || share < 0.02) break;
    if (!object.name.starts_with('['))
      parts.push_back(formatted("{} has {}", object.label(), share_text(share)));
  }
  if (parts.empty() || static_cast<double>(data.totals[data.ranked_by].samples) < fewest_data_samples)
    return {};
  return Finding{"hot-data",
                 formatted("Of {}, {}.", nouns.at(static_cast<std::size_t>(data.ranked_by)), listed(parts))};
}

std::optional<Finding> object_from_memory(const DataProfile& data) {
  constexpr double notable_share = 0.02;
  const auto from_memory = [](const DataObject& object) {
    return object.storage == Storage::none ? 0 : object.accesses[Access::load].from_memory();
  };
  const DataObject& object = *std::ranges::max_element(data.objects, {}, from_memory);
  const Accesses &own = object.accesses[Access::load], &all = data.totals[Access::load];
  const double weight = from_memory(object);
  if (weight <= notable_share * all.weight ||
      static_cast<double>(own.samples) * weight < fewest_data_samples * own.weight)
    return {};
  std::string text = formatted(
      "{} comes from memory: that served {} of its sampled loads, which are {} of all that it served.",
      with_size(object), share_text(weight / own.weight), share_text(weight / all.from_memory()));
  if (const double remote = own.served_by({Level::remote_memory}); remote > 0)
    text += formatted(" {} of them came from another NUMA node.", share_text(remote / weight));
  if (const std::optional<double> latency = data.latency_share_of(object.accesses))
    text += formatted(" It has {} of the latency.", share_text(*latency));
  const auto place = std::ranges::max_element(
      object.places, {}, [](const auto& each) { return each.second[Access::load].from_memory(); });
  return Finding{"data-from-memory", text + formatted(" Look first at {}.", place->first.name())};
}

Finding misplaced(const DataObject& object, const DataProfile& data, const Job& job) {
  const Misplacement& found = object.misplacement;
  const std::string evidence =
      formatted("Threads on other nodes have {} of {}.", share_text(found.remote_uses / found.uses),
                data.ranked_by == Access::fault
                    ? "the later faults on it and of the samples with its address in a register"
                    : "the samples that show its use");
  return {"numa-first-touch",
          formatted("{} was first touched by one thread{}, so its pages went to one NUMA node. {} Make the "
                    "loop in {} parallel, "
                    "with the schedule of the loops that use it.",
                    with_size(object),
                    job.is_merged ? formatted(" in {}", counted(found.processes, job.noun())) : "", evidence,
                    object.places_by(Access::fault).front()->first.name())};
}

Finding falsely_shared(const FalseSharing& line) {
  std::vector<std::string> offsets;
  offsets.reserve(line.offsets.size());
  for (const int offset : line.offsets) offsets.push_back(std::to_string(offset));
  return {"false-sharing",
          formatted("{} threads write one cache line of {} in turn, at the offsets {}, most often in {}. It "
                    "has {}{}. Give "
                    "each thread a cache line of its own.",
                    line.threads, listed({line.objects.begin(), line.objects.end()}), first_few(offsets),
                    line.place.name(), counted(static_cast<std::size_t>(line.writes), "sampled store"),
                    line.contended > 0
                        ? formatted(", and {:.0f} samples found it in another core's cache", line.contended)
                        : "")};
}

}  // namespace

std::vector<Finding> findings_on(const DataProfile& data, const Job& job) {
  std::vector<Finding> findings;
  // A part of a run cannot show that only one thread did something.
  if (data.objects.empty() || data.is_cut) return findings;
  if (std::optional<Finding> finding = object_from_memory(data)) findings.push_back(*finding);
  std::size_t named = 0;
  for (const DataObject& object : data.objects) {
    const bool is_users = object.storage != Storage::none && !object.places_by(Access::fault).empty();
    if (is_users && object.misplacement.processes > 0 && named++ < most_named_objects)
      findings.push_back(misplaced(object, data, job));
  }
  std::set<std::set<std::string>> said;
  for (const FalseSharing& line : data.false_sharing) {
    if (said.size() < most_named_objects && said.insert(line.objects).second)
      findings.push_back(falsely_shared(line));
  }
  if (std::optional<Finding> finding = leading_objects(data)) findings.push_back(*finding);
  const bool is_estimated = data.status == Status::estimated;
  for (Finding& finding : findings)
    finding.text += (is_estimated ? " These figures are estimated." : "") + job.caveat();
  return findings;
}

std::vector<std::string> notes_on(const DataProfile& data) {
  if (data.objects.empty()) return {};
  if (data.ranked_by == Access::fault) {
    return {
        "These are first touches, from page faults. They cannot tell how often an object is used, how long "
        "its accesses "
        "take, what serves them, or whether threads share a cache line."};
  }
  const Accesses& all = data.totals[data.ranked_by];
  std::vector<std::string> open;
  if (all.latency == 0) open.emplace_back("how long accesses take");
  if (!all.has_levels()) open.emplace_back("what serves them");
  if (data.totals[Access::store].samples == 0)
    open.emplace_back("whether threads share a cache line, which takes samples of stores");
  if (open.empty()) return {};
  return {formatted("These samples cannot tell {}.", joined(open, ", or "))};
}

}  // namespace countwise
