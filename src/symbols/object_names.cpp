// Names the objects of a recording, and makes rows of them.
#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "symbols/allocated_variables.hpp"
#include "symbols/data_recording.hpp"

namespace countwise {
namespace {

// A function, whether or not it was inlined, and where in it.
struct CallStep {
  std::string function;
  SourceLine line;
};

// The innermost first.
std::vector<CallStep> steps_of(const CodeLocation& location) {
  std::vector<CallStep> steps;
  SourceLine line = location.line;
  for (std::size_t depth = std::min(location.inlined.size(), location.inlined_at.size()); depth-- > 0;)
    steps.push_back({location.inlined[depth], std::exchange(line, location.inlined_at[depth])});
  steps.push_back({location.function, line});
  return steps;
}

bool is_system_header(const std::string& file) {
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/gcc") ||
         file.find("/include/c++/") != std::string::npos;
}

// "Memory::create", from "double* Memory::create<double>(double*&, int)".
std::string bare_function_name(std::string_view function) {
  std::string name;
  int depth = 0;
  for (const char letter : function) {
    if (letter == '(' && depth == 0 && !name.empty() && !name.ends_with(':')) break;
    depth += letter == '<' || letter == '(' ? 1 : 0;
    if (depth == 0 && letter == ' ' && !name.ends_with("operator")) name.clear();
    if (depth == 0 && letter != ' ') name += letter;
    depth -= depth > 0 && (letter == '>' || letter == ')') ? 1 : 0;
  }
  return name;
}

// One that allocates for its callers, whose lines tell the blocks apart.
bool is_allocator(const CallStep& step) {
  const std::string name =
      lower_case(bare_function_name(step.function.substr(0, step.function.rfind(" at 0x"))));
  constexpr std::array patterns{"std::*",          "__gnu_cxx::*", "*operatornew*", "*malloc*",
                                "*calloc*",        "*realloc",     "*realloc_*",    "*memalign*",
                                "*aligned_alloc*", "memory::*",    "*::memory::*",  "*allocator::*"};
  return is_system_header(step.line.file) ||
         std::ranges::any_of(patterns, [&](const char* pattern) { return matches_glob(name, pattern); });
}

class ObjectNamer {
 public:
  ObjectNamer(const DataRecording& recording, const SymbolOptions& options, Dataset& dataset, Id process)
      : recording_(recording), dataset_(dataset), process_(process) {
    locate_code(options);
    for (Id origin = 0; origin < recording.origins.size(); ++origin) find_site(origin);
  }

  void add_accesses(const std::vector<std::string>& events) {
    std::map<std::tuple<Id, Id, Access>, AccessTally> by_object;  // by location and context
    std::map<std::tuple<std::uint8_t, Id, Id>, Hits> by_function;
    for (const auto& [accessor, tally] : in_order(recording_.accesses)) {
      Id context = object_of(accessor->origin);
      if (accessor->access == Access::fault)
        context = dataset_.context_of(context, {Frame::Kind::first_touch});
      by_object[{location_of(*accessor), line_context(context, accessor->code), accessor->access}] += *tally;
      by_function[{accessor->event, location_of(*accessor), line_context(root_context, accessor->code)}] +=
          {tally->hits.samples, tally->events};
    }
    for (const auto& [key, hits] : by_function) {
      const auto& [event, location, context] = key;
      dataset_.rows.push_back(
          {.location = location,
           .context = context,
           .cells = {cell(Role::samples, events[event], static_cast<double>(hits.samples)),
                     cell(Role::weight, events[event], hits.weight)}});
    }
    for (const auto& [key, tally] : by_object) {
      const auto& [location, context, access] = key;
      const char* const name = access_names.at(static_cast<std::size_t>(access));
      std::vector<Cell> cells{cell(Role::accesses, name, static_cast<double>(tally.hits.samples)),
                              cell(Role::weight, name, tally.hits.weight),
                              cell(Role::latency, name, tally.latency),
                              cell(Role::subset, data_cell::timed, tally.timed),
                              cell(Role::subset, data_cell::contended, tally.contended)};
      for (std::size_t level = 0; level < level_count; ++level)
        cells.push_back(cell(Role::subset, level_names.at(level), tally.levels.at(level)));
      add_row(location, context, std::move(cells));
    }
  }

  void add_shared_lines() {
    for (const SharedLine& line : recording_.shared_lines) {
      for (const auto& [accessor, tally] : in_order(line.accessors)) {
        const Id context = dataset_.context_of(
            object_of(accessor->origin),
            {Frame::Kind::cache_line, formatted("{:#x}", line.address), "", accessor->offset});
        add_row(location_of(*accessor), line_context(context, accessor->code),
                {cell(Role::subset, data_cell::writes, tally->writes),
                 cell(Role::subset, data_cell::contended, tally->contended),
                 cell(Role::subset, data_cell::handovers, tally->handovers)});
      }
    }
  }

  // After the others, since only the objects that have samples are kept.
  void add_footprints() {
    std::map<Id, std::set<Id>> origins_by_object;
    for (Id origin = 0; origin < recording_.origins.size(); ++origin) {
      const auto object = objects_.find(key_of(origin));
      if (object != objects_.end() && (sites_.contains(origin) || !is_call(origin)))
        origins_by_object[object->second].insert(sites_.contains(origin) ? sites_.at(origin).origin : origin);
    }
    for (const auto& [object, origins] : origins_by_object) {
      double bytes = 0, blocks = 0;
      for (const Id origin : origins) {
        bytes += static_cast<double>(recording_.origins[origin].peak_bytes);
        blocks += static_cast<double>(recording_.origins[origin].blocks);
      }
      add_row(
          dataset_.locations.id_of({.process = process_}), object,
          {cell(Role::footprint, data_cell::bytes, bytes), cell(Role::footprint, data_cell::blocks, blocks)});
    }
    std::map<std::pair<Id, int>, NodeTally> by_node;
    for (const auto& [key, tally] : recording_.nodes) {
      const auto object = objects_.find(key_of(key.first));
      if (object == objects_.end()) continue;
      NodeTally& sum = by_node[{object->second, key.second}];
      sum = {sum.placed_bytes + tally.placed_bytes, sum.uses + tally.uses,
             sum.uses_by_others + tally.uses_by_others};
    }
    for (const auto& [key, tally] : by_node) {
      add_row(dataset_.locations.id_of({process_, Location::Kind::node, key.second}), key.first,
              {cell(Role::footprint, data_cell::placed_bytes, tally.placed_bytes),
               cell(Role::subset, data_cell::uses, tally.uses),
               cell(Role::subset, data_cell::uses_by_others, tally.uses_by_others)});
    }
  }

 private:
  // The user's call on the path that allocated some blocks.
  struct Site {
    Id origin;
    CallStep step;
  };
  struct SourceFile {
    std::string text;
    std::vector<std::string_view> lines;
    bool is_edited = false;
  };
  using ObjectKey = std::pair<Storage, Frame>;

  // Hash tables have no order, and the file should not depend on one.
  template <typename Tally>
  static std::vector<std::pair<const Accessor*, const Tally*>> in_order(
      const std::unordered_map<Accessor, Tally, AccessorHash>& tallies) {
    std::vector<std::pair<const Accessor*, const Tally*>> ordered;
    ordered.reserve(tallies.size());
    for (const auto& [accessor, tally] : tallies) ordered.emplace_back(&accessor, &tally);
    std::ranges::sort(ordered, {}, [](const auto& each) {
      return std::tie(each.first->thread, each.first->origin, each.first->code.module->path,
                      each.first->code.offset);
    });
    return ordered;
  }

  std::vector<std::string>& notes() { return dataset_.processes[process_].notes; }

  bool is_call(Id origin) const { return recording_.origins[origin].name.empty(); }

  void locate_code(SymbolOptions options) {
    options.finds_inlined = true;
    std::map<const Module*, std::set<std::uint64_t>> offsets_in;
    for (const auto& [accessor, tally] : recording_.accesses)
      offsets_in[accessor.code.module].insert(accessor.code.offset);
    for (const DataOrigin& origin : recording_.origins) {
      const bool is_needed =
          origin.name.empty() && (!origin.callee || !is_runtime_library(*origin.place.module));
      if (is_needed) offsets_in[origin.place.module].insert(origin.place.offset);
    }
    for (const auto& [module, wanted] : offsets_in) {
      const std::vector<std::uint64_t> offsets(wanted.begin(), wanted.end());
      const bool is_gone = module->is_file() && !module->is_readable();
      if (is_gone)
        notes().push_back(
            formatted("{} changed or was removed during the run, so its data has no names.", module->path));
      // The debug information of the system's libraries is large, and nobody can change their lines.
      options.finds_inlined = !is_runtime_library(*module);
      std::vector<CodeLocation> found =
          is_gone ? std::vector<CodeLocation>(offsets.size()) : locate(*module, offsets, options, notes());
      for (std::size_t index = 0; index < offsets.size(); ++index)
        locations_[{module, offsets[index]}] = std::move(found[index]);
    }
  }

  // An origin comes after its callee.
  void find_site(Id id) {
    const DataOrigin& origin = recording_.origins[id];
    if (!is_call(id)) return;
    if (origin.callee && sites_.contains(*origin.callee)) {
      sites_.emplace(id, sites_.at(*origin.callee));
      return;
    }
    if (is_runtime_library(*origin.place.module)) return;
    const std::vector<CallStep> steps = steps_of(locations_.at(origin.place));
    const auto own = std::ranges::find_if_not(steps, is_allocator);
    if (own == steps.end()) return;
    sites_.emplace(id, Site{id, *own});
    std::vector<Address>& calls = calls_on_line_[{own->line.file, own->line.number}];
    if (std::ranges::count(calls, origin.place) == 0) calls.push_back(origin.place);
    latest_block_of_[origin.place] = std::max(latest_block_of_[origin.place], origin.latest_block);
  }

  const SourceFile& source_of(const std::string& path, const Module& module) {
    const auto [entry, is_new] = sources_.try_emplace(path);
    SourceFile& file = entry->second;
    // The debug information may name anything, and a pipe would never end.
    if (!is_new || path.empty() || !file_exists(path) || is_device(path)) return file;
    try {
      file.text = read_file(path);
    } catch (const Error&) {
      return file;
    }
    file.lines = split(file.text, '\n');
    std::error_code absent;
    file.is_edited = std::filesystem::last_write_time(path_of(path), absent) >
                     std::filesystem::last_write_time(path_of(module.file()), absent);
    if (file.is_edited && !is_system_header(path))
      notes().push_back(formatted(
          "{} is newer than the program, so its lines may have moved, and it names no variable.", path));
    return file;
  }

  // A statement allocates its variables in order, each by a call of its own.
  std::string variable_of(const Site& site) {
    const Address& call = recording_.origins[site.origin].place;
    const auto& [path, number] = site.step.line;
    const SourceFile& file = source_of(path, *call.module);
    const std::vector<std::string> names =
        file.is_edited ? std::vector<std::string>() : allocated_variables(path, file.lines, number);
    const std::vector<Address>& calls = calls_on_line_.at({path, number});
    const auto is_beside = [&](const Address& other) {
      const CodeLocation &one = locations_.at(call), &another = locations_.at(other);
      return one.function == another.function && one.inlined_at.empty() == another.inlined_at.empty() &&
             (one.inlined_at.empty() || one.inlined_at.front().number == another.inlined_at.front().number);
    };
    // The first blocks tell the order, unless one of them was too small to be seen. The last then disagree.
    const bool is_in_order =
        std::ranges::is_sorted(calls, {}, [&](const Address& each) { return latest_block_of_.at(each); });
    if (names.size() != calls.size() || !is_in_order || !std::ranges::all_of(calls, is_beside))
      return joined(names, " or ");
    return names[static_cast<std::size_t>(std::ranges::find(calls, call) - calls.begin())];
  }

  Frame frame_of(Id id) {
    const DataOrigin& origin = recording_.origins[id];
    if (!is_call(id))
      return {Frame::Kind::object, origin.name,
              origin.place.module != nullptr ? origin.place.module->path : ""};
    const auto site = sites_.find(id);
    if (site != sites_.end() && site->second.step.line.number > 0)
      return {Frame::Kind::object, variable_of(site->second), site->second.step.line.file,
              site->second.step.line.number};
    while (site == sites_.end() && recording_.origins[id].callee)
      id = recording_.origins[id].callee.value_or(0);
    const Address& call = recording_.origins[site == sites_.end() ? id : site->second.origin].place;
    const std::string& function = locations_.at(call).function;
    const bool is_named = !function.empty() && !function.starts_with("0x");
    return {Frame::Kind::object,
            formatted("{} at {:#x}",
                      is_named ? bare_function_name(function) : std::string(file_name_of(*call.module)),
                      call.offset),
            call.module->path};
  }

  const ObjectKey& key_of(Id origin) {
    const auto site = sites_.find(origin);
    if (site != sites_.end()) origin = site->second.origin;
    const auto known = keys_.find(origin);
    return (known != keys_.end()
                ? known
                : keys_.try_emplace(origin, recording_.origins[origin].storage, frame_of(origin)).first)
        ->second;
  }

  Id object_of(Id origin) {
    const ObjectKey& key = key_of(origin);
    const Id storage = dataset_.context_of(
        root_context, {Frame::Kind::storage, storage_names.at(static_cast<std::size_t>(key.first))});
    return objects_[key] = dataset_.context_of(storage, key.second);
  }

  // The user's line, where the standard library's code was inlined into it.
  Id line_context(Id parent, const Address& code) {
    constexpr std::size_t longest_text = 200;
    const CodeLocation& location = locations_.at(code);
    const std::vector<CallStep> steps = steps_of(location);
    const auto own =
        std::ranges::find_if(steps, [](const CallStep& step) { return !is_system_header(step.line.file); });
    SourceLine line = own == steps.end() ? location.line : own->line;
    if (line.number <= 0 || line.file.empty()) line = {};
    const std::vector<std::string_view>& lines = source_of(line.file, *code.module).lines;
    std::string text(line.number > 0 && line.number <= std::ssize(lines)
                         ? trimmed(lines[line.number - 1]).substr(0, longest_text)
                         : "");
    std::ranges::replace(text, '\t', ' ');
    // A profile goes by the functions that the program has.
    const bool is_inlined = parent != root_context && own != steps.end();
    const Id function = dataset_.context_of(
        parent, {Frame::Kind::function, is_inlined ? own->function : location.function, code.module->path});
    return dataset_.context_of(function, {Frame::Kind::line, text, line.file, line.number});
  }

  Id location_of(const Accessor& accessor) {
    return dataset_.locations.id_of(
        {process_, Location::Kind::thread, accessor.thread,
         accessor.thread < 0 ? "later threads" : recording_.thread_names[accessor.thread]});
  }

  // A measure that is never used would still be saved.
  Cell cell(Role role, const std::string& name, double number) {
    return {number == 0 && role != Role::weight ? 0 : dataset_.measures.id_of({role, {.name = name}}),
            number};
  }

  void add_row(Id location, Id context, std::vector<Cell> cells) {
    std::erase_if(cells, [](const Cell& each) { return each.number == 0; });
    if (!cells.empty())
      dataset_.rows.push_back({.location = location, .context = context, .cells = std::move(cells)});
  }

  const DataRecording& recording_;
  Dataset& dataset_;
  Id process_;
  std::unordered_map<Address, CodeLocation, AddressHash> locations_;
  std::unordered_map<Id, Site> sites_;  // by origin
  std::map<std::pair<std::string, int>, std::vector<Address>>
      calls_on_line_;  // in order of their first blocks
  std::unordered_map<Address, std::uint64_t, AddressHash> latest_block_of_;
  std::map<std::string, SourceFile> sources_;
  std::map<Id, ObjectKey> keys_;
  std::map<ObjectKey, Id> objects_;  // the contexts of those that have samples
};

}  // namespace

bool is_runtime_library(const Module& module) {
  const std::string_view name = file_name_of(module);
  constexpr std::array prefixes{"libc.",       "libc-",       "ld-",      "ld64.",  "libstdc++",
                                "libc++",      "libgfortran", "libflang", "libxlf", "libifcore",
                                "libjemalloc", "libtcmalloc", "libgomp",  "libomp"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void name_objects(const DataRecording& recording, const std::vector<std::string>& events,
                  const SymbolOptions& options, Dataset& dataset, Id process) {
  ObjectNamer namer(recording, options, dataset, process);
  namer.add_accesses(events);
  namer.add_shared_lines();
  namer.add_footprints();
}

}  // namespace countwise
