#include "region/region_thread.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/status.hpp"

namespace countwise {

Error region_is_not_open(std::string_view name) {
  return {Cause::bad_request, formatted("The region \"{}\" is not open in this thread.", printable(name)),
          "End a region in the thread that began it, under the same name."};
}

RegionThread::RegionThread(const Session& session, const Request& request,
                           const std::optional<Worker>& worker, bool reads_shared_pmus)
    : session_(session),
      request_(request),
      worker_(worker),
      reads_shared_pmus_(reads_shared_pmus),
      definitions_(definitions_of(request)) {
  definitions_.resize(request.quantities.size());
}

// Descriptors are soon given back by other threads, and a plan that lacks them fails quickly.
bool RegionThread::is_plan_due() const noexcept {
  if (turns_ && !turns_->lacks_counters()) return false;
  if (!turns_ && (!failure_ || failure_->cause() == Cause::no_descriptors)) return true;
  return session_.backend().nanoseconds() >= next_plan_;
}

// Planning is slow, and counters may be held for good. So the wait between plans grows with the time since
// the first.
void RegionThread::plan() {
  constexpr std::uint64_t least_wait_ns = 10'000'000;
  const auto set_wait = [this, began = session_.backend().nanoseconds()] {
    const std::uint64_t now = session_.backend().nanoseconds();
    if (!first_planned_) first_planned_ = began;
    next_plan_ = now + std::max({least_wait_ns, 10 * (now - began), (now - *first_planned_) / 4});
  };
  turns_.reset();
  try {
    turns_ = std::make_unique<RegionTurns>(session_, request_, worker_, reads_shared_pmus_);
  } catch (const Error& error) {
    set_wait();
    failure_ = error;
    throw;
  }
  set_wait();
  share_ = turns_->share();
  distorts_time_ = turns_->distorts_time();
  refusals_.resize(definitions_.size());
  for (std::size_t quantity = 0; quantity < refusals_.size(); ++quantity) {
    std::string words = turns_->refusal(quantity);
    refusals_[quantity].still_holds = !words.empty();
    if (!words.empty()) refusals_[quantity].words = std::move(words);
  }
}

RegionThread::Name* RegionThread::find(std::string_view name) const {
  const auto found = name_spelt_.find(name);
  return found == name_spelt_.end() ? nullptr : found->second;
}

RegionThread::Entry& RegionThread::entry_inside(Entry* parent, Name& name) {
  if (parent != nullptr && !parent->own_sums) parent->own_sums = std::make_unique<RegionSums>(parent->sums);
  if (entries_.size() >= max_region_paths && parent != nullptr && !name.entries.contains(parent)) {
    has_too_many_paths_ = true;
    parent = nullptr;
  }
  Entry*& entry = name.entries[parent];
  if (entry == nullptr)
    entry = &entries_.emplace_back(Entry{&name, parent, entries_.size(), RegionSums(definitions_)});
  return *entry;
}

// With no count, or if it fails to start, the stretch is timed and not counted.
void RegionThread::start_stretch(TargetCount* target_count) {
  try {
    if (target_count != nullptr) turns_->start(*target_count);
  } catch (const Error& error) {
    failure_ = error;
    stretch_began_ = session_.backend().nanoseconds();
    throw;
  }
  stretch_began_ = session_.backend().nanoseconds();
}

RegionThread::Stretch RegionThread::read_stretch() const noexcept {
  Work work{.pieces = 1,
            .nanoseconds = static_cast<double>(session_.backend().nanoseconds() - stretch_began_)};
  TargetCount* const target_count = turns_ ? turns_->running() : nullptr;
  if (target_count != nullptr && target_count->counter_set() != nullptr) target_count->counter_set()->read();
  if (const std::optional<std::size_t> anchors = target_count != nullptr ? turns_->anchors() : std::nullopt) {
    const Reading instructions = target_count->operand(*anchors, 0);
    const Reading cycles = target_count->operand(*anchors + 1, 0);
    if (instructions.status != Status::not_measured && cycles.status != Status::not_measured)
      work.add({.instructions = instructions.value, .cycles = cycles.value, .anchored = work.nanoseconds});
  }
  return {target_count, work};
}

// Gives the count that was counting, which still is.
TargetCount* RegionThread::end_stretch() noexcept {
  if (open_.empty()) return nullptr;
  const auto [target_count, work] = read_stretch();
  for (Entry* const entry : open_) entry->sums.add(target_count, work);
  if (open_.back()->own_sums) open_.back()->own_sums->add(target_count, work);
  return target_count;
}

void RegionThread::begin(std::string_view name) {
  Name* known = find(name);
  if (known != nullptr && known->depth > 0) {
    ++known->depth;
    return;
  }
  if (known == nullptr && names_.size() == max_regions + name_spelt_.count(whole_thread)) {
    throw Error(
        Cause::bad_request,
        formatted("A thread may have {} regions, and \"{}\" is one more.", max_regions, printable(name)),
        "Use the same name for the same code, with no step number in it.");
  }
  end_stretch();
  if (known == nullptr) {
    known = &names_.emplace_back(Name{std::string(name)});
    name_spelt_.emplace(known->text, known);
  }
  Entry& entry = entry_inside(open_.empty() ? nullptr : open_.back(), *known);
  open_.push_back(&entry);
  known->depth = 1;
  const std::uint64_t earlier_calls = entry.calls++;
  owner_ = session_.backend().thread_id();
  if (!turns_ || turns_->lacks_counters()) start_stretch(nullptr);
  if (is_plan_due()) plan();
  if (name != whole_thread) entry.team.begin(earlier_calls, entry.sums.work().nanoseconds);
  if (!turns_ && failure_) throw Error(*failure_);
  start_stretch(&turns_->count_for(earlier_calls, entry.sums.work().nanoseconds));
}

void RegionThread::end(std::string_view name) {
  Name* const known = find(name);
  if (known == nullptr || known->depth == 0) throw region_is_not_open(name);
  if (--known->depth > 0) return;
  TargetCount* const target_count = end_stretch();
  (*std::ranges::find(open_, known, &Entry::name))->team.end();
  // Those that began inside it go on along a path without it. Each takes the place of the one before.
  for (auto at = static_cast<std::size_t>(std::ranges::find(open_, known, &Entry::name) - open_.begin());
       at + 1 < open_.size(); ++at)
    open_[at] = &entry_inside(at == 0 ? nullptr : open_[at - 1], *open_[at + 1]->name);
  open_.pop_back();
  if (!open_.empty()) return start_stretch(target_count);
  if (turns_) turns_->stop();
}

void RegionThread::end_if_open(std::string_view name) {
  if (const Name* const known = find(name); known != nullptr && known->depth > 0) end(name);
}

void RegionThread::catch_up() {
  start_stretch(end_stretch());
}

void RegionThread::finish() {
  end_stretch();
  for (Entry* const entry : open_) {
    entry->name->depth = 0;
    entry->team.end();
  }
  open_.clear();
  turns_.reset();
  next_plan_ = 0;
}

Value RegionThread::value_in(const RegionSums& sums, std::uint64_t calls, std::size_t quantity) const {
  if (sums.work().pieces == 0)
    return missing_value(Reason::never_scheduled, "the region's first call had not ended");
  const bool was_planned = quantity < refusals_.size();
  Value value =
      was_planned ? sums.value(quantity, share_, distorts_time_) : missing_value(Reason::read_failed, {});
  if (was_planned && value.status == Status::not_measured && !refusals_[quantity].words.empty() &&
      (refusals_[quantity].still_holds || value.reason == Reason::unavailable))
    return missing_value(Reason::unavailable, refusals_[quantity].words);
  if (failure_ && value.status == Status::not_measured && value.reason == Reason::read_failed)
    value.wording = failure_->problem() + " " + failure_->remedy();
  // Judged by its calls, since the stretches between them add up.
  const double call_ns = sums.work().nanoseconds / static_cast<double>(std::max<std::uint64_t>(calls, 1));
  const std::vector<Event>& operands = request_.quantities[quantity].operands;
  for (std::size_t index = 0; index < value.operands.size(); ++index) {
    const Reason flaw =
        value.operands[index] ? flaw_of_length(call_ns, operands[index].update_ns) : Reason::none;
    if (flaw == Reason::shorter_than_update) return missing_value(flaw, {});
    if (flaw != Reason::none) demote(value, Status::estimated, flaw);
  }
  return value;
}

Values RegionThread::values_in(const RegionSums& sums, std::uint64_t calls, const TeamWatch& team) const {
  Values values;
  while (values.size() < definitions_.size()) values.push_back(value_in(sums, calls, values.size()));
  team.mark(values);
  add_unavailable(request_, values);
  return values;
}

// The owner goes on running, and its work between a read and a reset would be lost. So its stretch is left
// open, and is added to copies of the sums.
void RegionThread::for_each_row(Dataset& dataset, Id location, const std::vector<Id>& measures,
                                const RowSink& action) const {
  const bool is_behind = !open_.empty() && owner_ != session_.backend().thread_id();
  const Stretch stretch = is_behind ? read_stretch() : Stretch();
  std::vector<Id> contexts;
  for (const Entry& entry : entries_) {
    RegionSums sums = entry.sums;
    std::optional<RegionSums> own_sums;
    if (entry.own_sums) own_sums = *entry.own_sums;
    if (is_behind && std::ranges::count(open_, &entry) > 0) sums.add(stretch.target_count, stretch.work);
    if (is_behind && own_sums && &entry == open_.back()) own_sums->add(stretch.target_count, stretch.work);

    const Id outer = entry.parent == nullptr ? root_context : contexts[entry.parent->position];
    const bool is_region = entry.name->text != whole_thread;
    contexts.push_back(is_region ? dataset.context_of(outer, {Frame::Kind::region, as_utf8(entry.name->text)})
                                 : outer);
    Row row = dataset.row_of(location, contexts.back(), measures, values_in(sums, entry.calls, entry.team));
    row.add(Role::calls, static_cast<double>(entry.calls));
    row.add(Role::seconds, sums.work().nanoseconds / 1e9);
    row.add(Role::own_seconds, (own_sums ? *own_sums : sums).work().nanoseconds / 1e9);
    row.add(Role::instructions, sums.work().instructions);
    row.add(Role::cycles, sums.work().cycles);
    action(row);
    if (!own_sums || !is_region) continue;
    action(dataset.row_of(location, dataset.context_of(contexts.back(), {Frame::Kind::exclusive}), measures,
                          values_in(*own_sums, entry.calls, entry.team)));
  }
}

Values RegionThread::values_of(std::string_view name) const {
  if (const Name* const known = find(name)) {
    RegionSums sums(definitions_);
    std::uint64_t calls = 0;
    TeamWatch team;
    for (const auto& [parent, entry] : known->entries) {
      sums.add(entry->sums);
      calls += entry->calls;
      team.add(entry->team);
    }
    return values_in(sums, calls, team);
  }
  throw Error(Cause::bad_request, formatted("This thread has not begun a region \"{}\".", printable(name)),
              "Read a region in the thread that ran it, under the same name.");
}

std::vector<std::string> RegionThread::open_regions() const {
  std::vector<std::string> names;
  names.reserve(open_.size());
  for (const Entry* const entry : open_) {
    if (entry->name->text != whole_thread) names.push_back(entry->name->text);
  }
  return names;
}

}  // namespace countwise
