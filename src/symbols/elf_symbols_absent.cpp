#include <algorithm>

#include "core/format.hpp"
#include "symbols/elf_symbols.hpp"

namespace countwise {

std::vector<CodeLocation> locate_in_elf(const Module& /*module*/, std::span<const std::uint64_t> offsets,
                                        const SymbolOptions& /*options*/, std::vector<std::string>& notes) {
  const char* const note =
      "This countwise was built without elfutils, so it gives offsets in each file. For functions and lines, "
      "install libdw-dev (Debian) or elfutils-devel (RHEL) and build it again.";
  if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.emplace_back(note);
  std::vector<CodeLocation> locations;
  for (const std::uint64_t offset : offsets) locations.push_back({formatted("+{:#x}", offset), {}});
  return locations;
}

bool may_have_build_id(const std::string& /*path*/, std::string_view /*build_id*/) {
  return true;
}

}  // namespace countwise
