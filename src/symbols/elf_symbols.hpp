#pragma once

#include "symbols/symbols.hpp"

namespace countwise {

// locate(), for an ELF file or the vDSO: in elf_symbols.cpp with elfutils, and else in
// elf_symbols_absent.cpp.
std::vector<CodeLocation> locate_in_elf(const Module& module, std::span<const std::uint64_t> offsets,
                                        const SymbolOptions& options, std::vector<std::string>& notes);
// False if the file has another, or none. Without elfutils no names are given, so any file will do.
bool may_have_build_id(const std::string& path, std::string_view build_id);

}  // namespace countwise
