#pragma once

#include <span>

#include "dataset/dataset.hpp"
#include "symbols/recording.hpp"

namespace countwise {

struct SymbolOptions {
  std::vector<std::string> debug_folders;  // searched besides the system's
  bool finds_inlined = false;
};

struct SourceLine {
  std::string file;  // "" for code that has no line
  int number = 0;
};

struct CodeLocation {
  std::string function;  // if it has no name, its address as "0x1130"; "" if not even that is known
  SourceLine line;
  std::vector<std::string> inlined{};    // the functions that were inlined there, the outermost first
  std::vector<SourceLine> inlined_at{};  // the line that calls each of those, where that is known
};

// One for each of `offsets`, which ascend. Adds a note if the names are wanting. Each system has its own
// symbols_SYSTEM.cpp.
std::vector<CodeLocation> locate(const Module& module, std::span<const std::uint64_t> offsets,
                                 const SymbolOptions& options, std::vector<std::string>& notes);

// A symbol as its C++, Fortran or Rust source spells it. Only the debug information can tell `is_fortran`,
// without which a final underscore stays.
std::string source_name(std::string_view symbol, bool is_fortran);

// Adds the samples to a dataset, by thread, line and stack. The first events that its process has `sampled`
// are the recording's, and are given their losses.
void name_samples(const Recording& recording, const SymbolOptions& options, Dataset& dataset, Id process);

}  // namespace countwise
