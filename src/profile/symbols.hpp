#pragma once

#include <span>

#include "profile/recording.hpp"

namespace countwise {

struct SymbolOptions {
  std::vector<std::string> debug_folders;  // searched besides the system's
  bool finds_inlined = false;
};

struct Location {
  std::string function;  // if it has no name, its address as "0x1130"; "" if not even that is known
  SourceLine line;
  std::vector<std::string> inlined{};  // the functions that were inlined there, the outermost first
};

// One for each of `offsets`, which ascend. Adds a note if the names are wanting. Each system has its own
// symbols_SYSTEM.cpp.
std::vector<Location> locate(const Module& module, std::span<const std::uint64_t> offsets,
                             const SymbolOptions& options, std::vector<std::string>& notes);

// A symbol as its C++ or Fortran source spells it. Only the debug information can tell `is_fortran`, without
// which a final underscore stays.
std::string source_name(std::string_view symbol, bool is_fortran);

// Fills in the functions and losses of `profile`, whose events are the recording's. Adds to `notes`.
void name_samples(const Recording& recording, const SymbolOptions& options, Profile& profile,
                  std::vector<std::string>& notes);

}  // namespace countwise
