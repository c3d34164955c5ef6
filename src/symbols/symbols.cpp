#include "symbols/symbols.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "symbols/rust_names.hpp"

namespace countwise {
namespace {

constexpr std::size_t longest_source_line = 200;
constexpr std::size_t most_named_files = 3;
constexpr std::size_t deepest_stack = 4095;

// Microsoft's compilers give these to code that a debugger is to step over.
bool is_hidden(int line) {
  return line == 0xf00f00 || line == 0xfeefee;
}

std::string with_scopes(std::string_view name, std::string_view separator) {
  const std::size_t at = name.find(separator);
  return formatted("{}::{}", name.substr(0, at), name.substr(at + separator.size()));
}

// Flang's "_QMgridPrelax": tags in capitals, each before a name in lower case.
std::string flang_name(std::string_view tagged) {
  std::string name;
  for (const char letter : tagged) {
    if (letter < 'A' || letter > 'Z') {
      name += letter;
    } else if (!name.empty() && !name.ends_with(':')) {
      name += "::";
    }
  }
  return name;
}

std::string some_files(std::string_view what, const std::set<std::string>& paths) {
  std::vector<std::string> names(paths.begin(), paths.end());
  if (names.size() > most_named_files) {
    names.resize(most_named_files);
    names.push_back(formatted("{} more", paths.size() - most_named_files));
  }
  return formatted("{}: {}.", what, listed(names));
}

bool is_newer(const std::string& path, const std::string& other) {
  std::error_code absent;
  const auto built = std::filesystem::last_write_time(path_of(other), absent);
  return !absent && std::filesystem::last_write_time(path_of(path), absent) > built;
}

// The debug information may name anything, and a pipe would never end.
std::string source_text(const std::string& path) {
  try {
    return is_device(path) ? "" : read_file(path);
  } catch (const Error&) {
    return {};
  }
}

using Locations = std::unordered_map<Address, CodeLocation, AddressHash>;

// Only those that matter: each rank has a few samples in other libraries, and would have a note of its own.
std::set<std::string> stripped_modules(const Recording& recording, const Locations& locations) {
  constexpr double least_share = 0.02;
  std::set<std::string> paths;
  for (const EventRecording& event : recording.events) {
    Hits total;
    std::map<std::string, Hits> unnamed;
    for (const auto& [address, hits] : event.hits) {
      total += hits;
      if (address.module->is_file() && locations.at(address).function.starts_with("0x"))
        unnamed[address.module->path] += hits;
    }
    for (const auto& [path, hits] : unnamed) {
      if (hits.share_of(total) >= least_share) paths.insert(path);
    }
  }
  return paths;
}

Locations locate_all(const Recording& recording, const SymbolOptions& options,
                     std::vector<std::string>& notes) {
  std::unordered_map<const Module*, std::set<std::uint64_t>> offsets_in;
  for (const EventRecording& event : recording.events) {
    for (const auto& [address, hits] : event.hits) offsets_in[address.module].insert(address.offset);
  }
  recording.stacks.for_each_address(
      [&](const Address& address) { offsets_in[address.module].insert(address.offset); });
  Locations all;
  std::set<std::string> changed;
  for (const Module& module : recording.modules) {
    const std::vector<std::uint64_t> offsets(offsets_in[&module].begin(), offsets_in[&module].end());
    if (offsets.empty()) continue;
    const bool is_gone = module.is_file() && !module.is_readable();
    if (is_gone) changed.insert(module.path);
    std::vector<CodeLocation> locations =
        is_gone ? std::vector<CodeLocation>(offsets.size()) : locate(module, offsets, options, notes);
    for (std::size_t index = 0; index < offsets.size(); ++index) {
      CodeLocation& location = locations[index];
      if (location.line.file.empty() || location.line.number <= 0 || is_hidden(location.line.number))
        location.line = {};
      all[{&module, offsets[index]}] = std::move(location);
    }
  }
  if (!changed.empty())
    notes.push_back(some_files(
        "Changed or removed during the run, or out of reach in a container, so its functions have no names",
        changed));
  if (const std::set<std::string> stripped = stripped_modules(recording, all); !stripped.empty()) {
    notes.push_back(some_files("Stripped, so some functions go by their address", stripped) +
                    " Install the debug files, or give --debug-dir.");
  }
  return all;
}

// Kept in the profile, so that it can be shown where the sources are absent or have changed.
using SourceTexts = std::map<std::string, std::map<int, std::string>>;

SourceTexts sampled_lines(const Recording& recording, const Locations& locations,
                          std::vector<std::string>& notes) {
  SourceTexts texts;
  std::map<std::string, const Module*> module_of;
  for (const EventRecording& event : recording.events) {
    for (const auto& [address, hits] : event.hits) {
      const SourceLine& line = locations.at(address).line;
      texts[line.file][line.number];
      module_of.emplace(line.file, address.module);
    }
  }
  std::set<std::string> edited;
  for (auto& [file, wanted] : texts) {
    const std::string text = file.empty() ? "" : source_text(file);
    if (text.empty()) continue;
    const std::vector<std::string_view> lines = split(text, '\n');
    for (auto& [number, line] : wanted) {
      if (number > std::ssize(lines)) continue;
      line = trimmed(lines[static_cast<std::size_t>(number) - 1]).substr(0, longest_source_line);
      std::ranges::replace(line, '\t', ' ');
    }
    if (is_newer(file, module_of[file]->file())) edited.insert(file);
  }
  if (!edited.empty())
    notes.push_back(some_files("Newer than the program, so its lines may have moved", edited));
  return texts;
}

// Whether one of its outermost frames is where a program or a thread begins.
bool reaches_root(const Stacks::Stack& stack, const Locations& locations) {
  constexpr std::size_t start_up_frames = 4;
  static const std::set<std::string_view> beginnings{
      "_start", "_dl_start_user", "__libc_start_main", "main",         "clone",
      "clone3", "__clone3",       "__clone",           "thread_start", "start_thread"};
  const auto is_beginning = [&](const Address& frame) {
    return beginnings.contains(locations.at(frame).function);
  };
  return stack.end == StackEnd::root ||
         (stack.end == StackEnd::unsure &&
          std::ranges::any_of(std::span(stack.frames).last(std::min(stack.frames.size(), start_up_frames)),
                              is_beginning));
}

Id stack_context(const Stacks::Stack& stack, const Locations& locations, Dataset& dataset) {
  std::vector<Frame> frames;
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
    const CodeLocation& location = locations.at(*frame);
    frames.push_back({Frame::Kind::call, location.function, frame->module->path});
    for (const std::string& inlined : location.inlined)
      frames.push_back({Frame::Kind::call, inlined, frame->module->path});
  }
  if (!frames.empty()) frames.back().line = locations.at(stack.frames.front()).line.number;
  const std::size_t kept = std::min(frames.size(), deepest_stack);
  Id context = root_context;
  if (kept < frames.size() || !reaches_root(stack, locations))
    context = dataset.context_of(context, {Frame::Kind::call, {}, cut_stack_module});
  for (const Frame& frame : std::span(frames).last(kept)) context = dataset.context_of(context, frame);
  return context;
}

}  // namespace

std::string source_name(std::string_view symbol, bool is_fortran) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  if (std::optional<std::string> name = rust_name(symbol)) return std::move(*name);
  if (symbol.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
    if (name) return name.get();
  }
  const auto has = [&](std::string_view part) { return symbol.find(part, 1) != std::string_view::npos; };
  if (symbol.starts_with("__") && symbol.find("_MOD_", 3) != std::string_view::npos)
    return with_scopes(symbol.substr(2), "_MOD_");
  if (symbol.starts_with("__") && symbol.find("_NMOD_", 3) != std::string_view::npos)
    return with_scopes(symbol.substr(2), "_NMOD_");
  if (symbol.starts_with("_QM") || symbol.starts_with("_QF")) return flang_name(symbol.substr(2));
  if (!is_fortran || !symbol.ends_with('_') || symbol == "MAIN__") return std::string(symbol);
  symbol.remove_suffix(1);
  return has("_mp_") ? with_scopes(symbol, "_mp_") : std::string(symbol);
}

void name_samples(const Recording& recording, const SymbolOptions& options, Dataset& dataset, Id process) {
  std::vector<std::string>& notes = dataset.processes[process].notes;
  const Locations locations = locate_all(recording, options, notes);
  const SourceTexts texts = sampled_lines(recording, locations, notes);
  for (std::size_t index = 0; index < recording.events.size(); ++index) {
    const EventRecording& recorded = recording.events[index];
    Sampling& event = dataset.processes[process].sampled[index];
    event.losses = recorded.losses;
    if (event.losses.coverage == 0)
      event.not_measured = event.losses.flaws.empty() ? "it never got a counter" : listed(event.losses.flaws);
    const Id samples = dataset.measures.id_of({Role::samples, {.name = event.name}});
    const Id weight = dataset.measures.id_of({Role::weight, {.name = event.name}});
    const auto add_rows = [&](const Location& location, const ThreadRecording& thread) {
      std::map<Id, Hits> by_context;
      for (const auto& [address, hits] : thread.hits) {
        const auto& [name, line, inlined, inlined_at] = locations.at(address);
        const Id function =
            dataset.context_of(root_context, {Frame::Kind::function, name, address.module->path});
        by_context[dataset.context_of(function, {Frame::Kind::line, texts.at(line.file).at(line.number),
                                                 line.file, line.number})] += hits;
      }
      for (const auto& [id, hits] : std::map(thread.stacks.begin(), thread.stacks.end()))
        by_context[stack_context(recording.stacks[id], locations, dataset)] += hits;
      for (const auto& [context, hits] : by_context) {
        dataset.rows.push_back(
            {.location = dataset.locations.id_of(location),
             .context = context,
             .cells = {{samples, static_cast<double>(hits.samples)}, {weight, hits.weight}}});
      }
    };
    if (recorded.threads.empty()) add_rows({.process = process}, {recorded.hits, {}});
    for (const auto& [label, thread] : recorded.threads)
      add_rows({process, Location::Kind::thread, label.first, label.second}, thread);
  }
}

}  // namespace countwise
