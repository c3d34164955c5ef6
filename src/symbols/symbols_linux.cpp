#include <algorithm>
#include <charconv>

#include "core/files.hpp"
#include "core/text.hpp"
#include "symbols/elf_symbols.hpp"
#include "symbols/perf_map.hpp"

namespace countwise {
namespace {

// A line of /proc/kallsyms is "ADDRESS TYPE NAME", and perhaps a tab and a module. Hidden addresses are 0.
std::vector<CodeLocation> locate_in_kernel(std::span<const std::uint64_t> addresses,
                                           std::vector<std::string>& notes) {
  const std::string text = read_system_file("/proc/kallsyms").value_or("");
  std::vector<std::pair<std::uint64_t, std::string_view>> symbols;
  for (const std::string_view line : split(text, '\n')) {
    std::uint64_t address = 0;
    const std::string_view rest = line.substr(static_cast<std::size_t>(
        std::from_chars(line.data(), line.data() + line.size(), address, 16).ptr - line.data()));
    if (address != 0 && rest.size() > 3) symbols.emplace_back(address, rest.substr(1, rest.find('\t') - 1));
  }
  std::sort(symbols.begin(), symbols.end());
  if (symbols.empty())
    notes.emplace_back(
        "The kernel's functions have no names, since kernel.kptr_restrict hides their addresses.");
  std::vector<CodeLocation> locations;
  for (const std::uint64_t address : addresses) {
    const auto after = std::partition_point(symbols.begin(), symbols.end(),
                                            [&](const auto& symbol) { return symbol.first <= address; });
    const std::string_view entry = after == symbols.begin() ? "" : std::prev(after)->second;
    const bool is_code = entry.find_first_of("tTwW") == 0;
    locations.push_back({is_code ? std::string(entry.substr(2)) : "", {}});
  }
  return locations;
}

}  // namespace

std::vector<CodeLocation> locate(const Module& module, std::span<const std::uint64_t> offsets,
                                 const SymbolOptions& options, std::vector<std::string>& notes) {
  if (module.path == kernel_module) return locate_in_kernel(offsets, notes);
  if (module.path == anonymous_module) return locate_in_perf_map(module, offsets);
  if (module.is_file() || module.path == "[vdso]") return locate_in_elf(module, offsets, options, notes);
  return std::vector<CodeLocation>(offsets.size());
}

}  // namespace countwise
