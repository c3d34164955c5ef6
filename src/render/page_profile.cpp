#include "analysis/callers.hpp"
#include "render/page_data.hpp"
#include "render/ranking.hpp"

namespace countwise {
namespace {

// These keep the page to a size that a browser opens.
constexpr std::size_t functions_with_lines = 500;
constexpr std::size_t most_frames = 40'000;
constexpr std::size_t brief_fraction = 10;
constexpr std::size_t most_direct_callers = 12;
constexpr std::size_t most_functions_of_a_thread = 10;

// The least share at which the tree has no more than so many frames.
double least_share_for(const CallTree& tree, std::size_t frames) {
  std::vector<Hits> hits = tree.inclusive_hits();
  if (hits.size() <= frames) return 0;
  const Hits all = hits[CallTree::root];
  const auto last = hits.begin() + static_cast<std::ptrdiff_t>(frames);
  std::ranges::nth_element(hits, last, std::greater(), &Hits::weight);
  return last->share_of(all) * (1 + 1e-9);
}

class PageEvent {
 public:
  PageEvent(const Report& report, const EventProfile& event, bool is_brief)
      : report_(report), event_(event), fraction_(is_brief ? brief_fraction : 1) {}

  Json json() {
    const Ranking ranking(event_, report_.view.top.value_or(functions_with_lines / fraction_));
    for (const NamedFunction* const function : ranking.functions()) add_lines(*function);
    Json object{{"name", event_.name},
                {"heading", ranking.heading()},
                {"frames", frames(false, most_frames / fraction_)},
                {"callerFrames", frames(true, most_frames / fraction_ / 10)},
                {"threads", threads()}};
    add_inclusive();
    object["functionsLeftOut"] = event_.functions.size() - ranking.functions().size();
    object["functions"] = std::move(functions_);
    return object;
  }

 private:
  double share(const Hits& hits) const { return hits.share_of(event_.total); }

  std::size_t position_of(const FunctionName& name) {
    const auto [entry, is_new] = positions_.try_emplace(name, functions_.size());
    if (is_new) functions_.push_back({{"name", frame_name(name)}, {"module", file_name_of(name.module)}});
    return entry->second;
  }

  void add_lines(const NamedFunction& named) {
    const auto& [name, function] = named;
    Json lines = Json::array();
    for (const auto& [place, line] : function.lines) {
      if (share(line.hits) < report_.view.least_share.value_or(0)) continue;
      lines.push_back({{"place", line_name(place)},
                       {"share", share(line.hits)},
                       {"samples", line.hits.samples},
                       {"text", line.text}});
    }
    const std::size_t position = position_of(name);
    Json& object = functions_[position];
    object.update(
        {{"share", share(function.hits)}, {"samples", function.hits.samples}, {"lines", std::move(lines)}});
    if (!report_.profile_job.is_merged || function.spread.members == 0) return;
    object["spread"] = {{"fewest", function.spread.fewest},
                        {"mean", function.spread.mean},
                        {"most", function.spread.most},
                        {"busiest", function.spread.busiest_member}};
  }

  Json frames(bool inverts, std::size_t most) {
    const CallTree tree = event_.calls.without_recursion(inverts);
    const double least_share = least_share_for(tree, most);
    std::vector<std::size_t> depths, functions;
    std::vector<double> shares;
    for (const CallRow& row : call_rows(tree, least_share)) {
      depths.push_back(row.depth);
      functions.push_back(position_of(*row.function));
      shares.push_back(share(row.hits));
    }
    return {{"depths", depths}, {"functions", functions}, {"shares", shares}, {"isWhole", least_share == 0}};
  }

  // From every stack, however few of them the frames show.
  void add_inclusive() {
    const CallTree& calls = event_.calls;
    const std::vector<CallTree::FunctionHits> hits = calls.function_hits();
    const std::vector<std::vector<Caller>> callers = direct_callers(calls);
    std::vector<std::size_t> shown = event_.hottest_in_stacks(hits);
    std::erase_if(shown, [&](std::size_t each) { return !positions_.contains(calls.functions()[each]); });
    for (const std::size_t function : shown) {
      const std::span all(callers[function]);
      Json list = Json::array();
      for (const auto& [caller, through] : all.first(std::min(all.size(), most_direct_callers)))
        list.push_back({{"of", position_of(calls.functions()[caller])}, {"share", share(through)}});
      functions_[position_of(calls.functions()[function])].update(
          {{"share", share(hits[function].self)},
           {"inclusive", share(hits[function].inclusive)},
           {"callers", std::move(list)}});
    }
  }

  Json threads() {
    Json list = Json::array();
    const std::size_t top = report_.view.top.value_or(most_functions_of_a_thread);
    for (const auto& [thread, functions] : event_.threads) {
      std::vector<std::pair<FunctionName, Hits>> ranked(functions.begin(), functions.end());
      std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second.weight; });
      Hits whole;
      Json hottest = Json::array();
      for (const auto& [name, hits] : ranked) {
        whole += hits;
        if (top == 0 || hottest.size() < top)
          hottest.push_back({{"of", position_of(name)}, {"share", share(hits)}, {"samples", hits.samples}});
      }
      list.push_back({{"name", thread_name(thread)},
                      {"share", share(whole)},
                      {"samples", whole.samples},
                      {"functions", std::move(hottest)}});
    }
    return list;
  }

  const Report& report_;
  const EventProfile& event_;
  const std::size_t fraction_;  // of the limits
  std::map<FunctionName, std::size_t> positions_;
  Json functions_ = Json::array();
};

}  // namespace

Json page_profile(const Report& report, bool is_brief) {
  if (report.profile.empty()) return {};
  Json events = Json::array();
  for (const EventProfile& event : report.profile)
    events.push_back(PageEvent(report, event, is_brief).json());
  return {{"events", std::move(events)},
          {"leastShare", report.view.least_share.value_or(0)},
          {"opensThreads", report.view.threads},
          {"opensCallers", report.view.callers}};
}

}  // namespace countwise
