#include "analysis/data_profile.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/number_text.hpp"
#include "core/format.hpp"

namespace countwise {
namespace {

// The position of a name, or the number of names if it is none of them.
std::size_t position_among(std::span<const char* const> names, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

double number_named(const Dataset& dataset, const Row& row, std::string_view name) {
  const auto found = std::ranges::find_if(
      row.cells, [&](const Cell& cell) { return dataset.measures[cell.measure].definition.name == name; });
  return found == row.cells.end() ? 0 : found->number;
}

Accesses accesses_in(const Dataset& dataset, const Row& row) {
  Accesses accesses;
  for (const Cell& cell : row.cells) {
    const auto& [role, definition] = dataset.measures[cell.measure];
    if (role == Role::accesses) accesses.samples = static_cast<std::uint64_t>(cell.number);
    if (role == Role::weight) accesses.weight = cell.number;
    if (role == Role::latency) accesses.latency = cell.number;
    if (role != Role::subset) continue;
    if (definition.name == data_cell::timed) accesses.timed = cell.number;
    if (const std::size_t level = position_among(level_names, definition.name); level < level_count)
      accesses.levels.at(level) = cell.number;
  }
  return accesses;
}

CodePlace place_at(const Dataset& dataset, Id context) {
  const Frame &line = dataset.frame_of(context),
              &function = dataset.frame_of(dataset.contexts[context].parent);
  return {{function.file, function.name}, {line.file, line.line}, line.name};
}

template <typename Key>
std::pair<Key, double> largest_share_in(const std::map<Key, double>& amounts) {
  std::pair<Key, double> largest{};
  double all = 0;
  for (const auto& [key, amount] : amounts) {
    all += amount;
    if (amount > largest.second) largest = {key, amount};
  }
  return {largest.first, all > 0 ? largest.second / all : 0};
}

// What one process did with an object's pages.
struct PageUse {
  std::map<int, double> touched_by_thread, placed_by_node, uses_by_others;
  double touched = 0, uses = 0;
  Accesses loads;

  std::optional<Misplacement> misplacement() const {
    constexpr double nearly_all = 0.9, notable = 0.1, fewest_uses = 5, fewest_bytes = 1 << 20;
    const auto [thread, touched_share] = largest_share_in(touched_by_thread);
    const auto [home, placed_share] = largest_share_in(placed_by_node);
    if (touched < fewest_bytes || thread < 0 || touched_share < nearly_all || placed_share < nearly_all)
      return {};
    // Caches may hide the distance, and Linux may have moved the pages since.
    const double remote = loads.from_other_nodes();
    if (loads.has_levels() && remote <= notable * (remote + loads.served_by({Level::memory}))) return {};
    Misplacement found{.processes = 1, .uses = uses};
    for (const auto& [node, some] : uses_by_others) found.remote_uses += node == home ? 0 : some;
    return found.remote_uses >= std::max(fewest_uses, notable * uses) ? std::optional(found) : std::nullopt;
  }
};

// What one process's threads did with a cache line.
struct LineUse {
  FalseSharing sharing;
  std::map<int, std::map<int, double>> writes;  // by offset and thread
  std::map<CodePlace, double> places;

  // Threads that write one offset share it truly, and no padding would help.
  std::optional<FalseSharing> false_sharing() const {
    constexpr double mostly = 0.8, fewest_handovers = 8, fewest_contended = 3;
    FalseSharing found = sharing;
    std::set<int> threads;
    double own_writes = 0;
    for (const auto& [offset, by_thread] : writes) {
      if (by_thread.size() > 1) continue;
      found.offsets.insert(offset);
      threads.insert(by_thread.begin()->first);
      own_writes += by_thread.begin()->second;
    }
    found.threads = threads.size();
    found.place = largest_share_in(places).first;
    const bool is_frequent = found.handovers >= (found.contended >= fewest_contended ? 2 : fewest_handovers);
    return is_frequent && found.threads > 1 && own_writes >= mostly * found.writes ? std::optional(found)
                                                                                   : std::nullopt;
  }
};

}  // namespace

Accesses& Accesses::operator+=(const Accesses& other) {
  Hits::operator+=(other);
  latency += other.latency;
  timed += other.timed;
  for (std::size_t level = 0; level < level_count; ++level) levels.at(level) += other.levels.at(level);
  return *this;
}

double Accesses::served_by(std::initializer_list<Level> some) const {
  double sum = 0;
  for (const Level level : some) sum += levels.at(static_cast<std::size_t>(level));
  return sum;
}

bool Accesses::has_levels() const {
  return std::accumulate(levels.begin() + 1, levels.end(), 0.0) > 0;
}

std::string CodePlace::name() const {
  if (line.first.empty()) return frame_name(function);
  return formatted("{} ({}:{})", frame_name(function), file_name_of(line.first), line.second);
}

std::string DataObject::label() const {
  return variable.empty() || line == 0 ? name : formatted("{} ({})", variable, name);
}

std::string DataObject::size_text() const {
  return bytes >= 1000 ? magnitude_text(bytes, "B") : bytes > 0 ? formatted("{:.0f} B", bytes) : "";
}

std::vector<const std::pair<const CodePlace, AccessesByKind>*> DataObject::places_by(Access access) const {
  std::vector<const std::pair<const CodePlace, AccessesByKind>*> order;
  for (const auto& place : places) {
    if (place.second[access].samples > 0) order.push_back(&place);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](const auto* place) { return place->second[access].weight; });
  return order;
}

std::optional<double> DataProfile::latency_share_of(const AccessesByKind& some) const {
  const double all = totals[ranked_by].latency;
  return all > 0 ? std::optional(some[ranked_by].latency / all) : std::nullopt;
}

DataObject& DataFold::object_at(Id context) {
  const auto [entry, is_new] = objects_.try_emplace(context);
  DataObject& object = entry->second;
  if (!is_new) return object;
  const Frame& frame = dataset_->frame_of(context);
  const std::size_t storage =
      position_among(storage_names, dataset_->frame_of(dataset_->contexts[context].parent).name);
  object.storage = storage < storage_names.size() ? static_cast<Storage>(storage) : Storage::none;
  object.name = frame.line > 0 ? formatted("{}:{}", file_name_of(frame.file), frame.line) : frame.name;
  object.file = frame.file;
  object.line = frame.line;
  if (frame.line > 0 || object.storage == Storage::pool) object.variable = frame.name;
  if (object.storage == Storage::variable && !frame.name.starts_with('[')) {
    const std::string own = frame.name.substr(0, frame.name.rfind(" at 0x"));
    // Less its module, namespace or common block.
    const std::size_t scope_end = own.find_last_of(own.starts_with('/') ? ' ' : ':');
    object.variable = own.find('<') == std::string::npos ? own.substr(scope_end + 1) : own;
  }
  return object;
}

void DataFold::add(const std::vector<const Row*>& rows) {
  const Dataset& dataset = *dataset_;
  std::map<DataObject*, PageUse> pages;
  std::map<std::string, LineUse> lines;
  for (const Row* const row : rows) {
    const std::vector<Id> path = dataset.path_of(row->context);
    if (path.size() < 2 || dataset.frame_of(path[1]).kind != Frame::Kind::object) continue;
    DataObject& object = object_at(path[1]);
    PageUse& use = pages[&object];
    const Location& location = dataset.locations[row->location];
    const auto number = [&](const char* name) { return number_named(dataset, *row, name); };
    if (path.size() == 2 && location.kind == Location::Kind::node) {
      if (const double placed = number(data_cell::placed_bytes); placed > 0)
        object.bytes_by_node[location.number] += use.placed_by_node[location.number] = placed;
      use.uses += number(data_cell::uses);
      use.uses_by_others[location.number] += number(data_cell::uses_by_others);
    } else if (path.size() == 2) {
      object.bytes += number(data_cell::bytes);
      object.blocks += number(data_cell::blocks);
    } else if (const Frame& frame = dataset.frame_of(path[2]); frame.kind == Frame::Kind::cache_line) {
      LineUse& line = lines[frame.name];
      const double writes = number(data_cell::writes);
      line.sharing.contended += number(data_cell::contended);
      line.sharing.handovers += number(data_cell::handovers);
      line.sharing.writes += writes;
      if (writes == 0) continue;
      line.sharing.objects.insert(object.storage == Storage::none ? "a small block" : object.label());
      line.writes[frame.line][location.number] += writes;
      line.places[place_at(dataset, row->context)] += writes;
    } else if (const std::size_t kind =
                   position_among(access_names, dataset.measures[row->cells[0].measure].definition.name);
               kind < access_names.size()) {
      const auto access = static_cast<Access>(kind);
      const Accesses accesses = accesses_in(dataset, *row);
      profile_.totals[access] += accesses;
      if (!is_context_kept(*selection_, dataset, *row)) continue;
      object.accesses[access] += accesses;
      object.places[place_at(dataset, row->context)][access] += accesses;
      if (access == Access::load) use.loads += accesses;
      if (access != Access::fault) continue;
      use.touched += accesses.weight;
      use.touched_by_thread[location.number] += accesses.weight;
    }
  }
  for (const auto& [object, use] : pages) {
    if (const std::optional<Misplacement> found = use.misplacement()) {
      Misplacement& sum = object->misplacement;
      sum = {sum.processes + 1, sum.uses + found->uses, sum.remote_uses + found->remote_uses};
    }
  }
  for (const auto& [address, line] : lines) {
    if (std::optional<FalseSharing> found = line.false_sharing())
      profile_.false_sharing.push_back(std::move(*found));
  }
}

DataProfile DataFold::finish(const Job& job, const Profile& events) && {
  DataProfile& data = profile_;
  if (job.silent > 0 || std::ranges::count(events, Status::estimated, &EventProfile::status) > 0)
    data.status = Status::estimated;
  for (const Access access : {Access::other, Access::store, Access::load}) {
    if (data.totals[access].samples > 0) data.ranked_by = access;
  }
  data.is_cut =
      selection_->divides_processes() || std::ranges::any_of(job.members, [](const JobMember& member) {
        return !member.process->inner_cuts().empty();
      });
  if (std::ranges::count(objects_, no_object_name, [](const auto& entry) { return entry.second.name; }) ==
          0 &&
      !objects_.empty())
    objects_[root_context].name = no_object_name;
  for (auto& [context, object] : objects_) {
    object.bytes /= job.runs();
    object.blocks /= job.runs();
    if (!object.places.empty() || object.name == no_object_name) data.objects.push_back(std::move(object));
  }
  std::ranges::sort(data.objects, {}, [&](const DataObject& object) {
    return std::tuple(-object.accesses[data.ranked_by].weight, -object.accesses[Access::store].weight,
                      -object.accesses[Access::fault].weight,
                      std::tie(object.name, object.variable, object.file, object.storage));
  });
  std::ranges::sort(data.false_sharing, std::greater(), [](const FalseSharing& line) {
    return std::tie(line.handovers, line.writes, line.contended, line.objects, line.offsets);
  });
  return std::move(data);
}

}  // namespace countwise
