#include "symbols/elf_symbols.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <tuple>

#include "core/format.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/inlined_names.hpp"

namespace countwise {
namespace {

struct Symbol {
  std::uint64_t start;
  std::uint64_t size;  // 0 where an assembler left it out
  std::string_view name;
  bool is_local;
};

// One sampled address, as the file was linked.
struct Spot {
  std::uint64_t address;
  std::size_t position;  // among the offsets
  bool is_fortran = false;
};

// Ascending. An offset that no segment loads has none.
std::vector<Spot> spots_of(const ElfFile& file, std::span<const std::uint64_t> offsets) {
  std::vector<Spot> spots;
  for (std::size_t position = 0; position < offsets.size(); ++position) {
    if (const std::optional<std::uint64_t> address = file.address_of(offsets[position]))
      spots.push_back({*address, position});
  }
  std::sort(spots.begin(), spots.end(),
            [](const Spot& left, const Spot& right) { return left.address < right.address; });
  return spots;
}

// Where functions start, ascending, from the table that unwinding needs and so stripping leaves.
std::vector<std::uint64_t> function_starts(const ElfFile& file) {
  std::vector<std::uint64_t> starts;
  for (const GElf_Phdr& segment : file.segments(PT_GNU_EH_FRAME)) {
    const Elf_Data* const data = elf_getdata_rawchunk(file.elf(), static_cast<std::int64_t>(segment.p_offset),
                                                      segment.p_filesz, ELF_T_BYTE);
    // Version 1, as linkers write it: a pointer and a count, then pairs of offsets, all of four bytes.
    constexpr unsigned char form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                      DW_EH_PE_datarel | DW_EH_PE_sdata4};
    constexpr std::size_t header_bytes = 12;
    if (data == nullptr || data->d_size < header_bytes || std::memcmp(data->d_buf, form, sizeof form) != 0)
      continue;
    const auto* const bytes = static_cast<const char*>(data->d_buf);
    std::uint32_t count = 0;
    std::memcpy(&count, bytes + 8, sizeof count);
    for (std::size_t at = header_bytes; count-- > 0 && at + 8 <= data->d_size; at += 8) {
      std::int32_t offset = 0;
      std::memcpy(&offset, bytes + at, sizeof offset);
      starts.push_back(segment.p_vaddr + static_cast<std::uint64_t>(std::int64_t{offset}));
    }
  }
  std::sort(starts.begin(), starts.end());
  return starts;
}

// Ascending, and one for each address: of aliases, the one that a programmer would write.
std::vector<Symbol> functions_of(Dwfl_Module* module, std::uint64_t bias) {
  std::vector<Symbol> symbols;
  for (int index = dwfl_module_getsymtab(module); index-- > 1;) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section = 0;
    const char* const name =
        dwfl_module_getsym_info(module, index, &symbol, &address, &section, nullptr, nullptr);
    if (name == nullptr || *name == '\0' || section == SHN_UNDEF) continue;
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && symbol.st_size > 0))
      symbols.push_back({address - bias, symbol.st_size, name, GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
  const auto order = [](const Symbol& symbol) {
    return std::tuple(symbol.start, symbol.size == 0, symbol.is_local, symbol.name.find_first_not_of('_'),
                      symbol.name.size(), symbol.name);
  };
  std::sort(symbols.begin(), symbols.end(),
            [&](const Symbol& left, const Symbol& right) { return order(left) < order(right); });
  const auto are_aliases = [](const Symbol& left, const Symbol& right) { return left.start == right.start; };
  symbols.erase(std::unique(symbols.begin(), symbols.end(), are_aliases), symbols.end());
  return symbols;
}

bool is_fortran(Dwarf_Die& unit) {
  const int language = dwarf_srclang(&unit);
  constexpr int fortran_2018 = 0x2d;
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
         language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08 || language == fortran_2018;
}

SourceLine source_line(Dwarf_Die& unit, const char* file, int number) {
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  // Where the build's own folder is relative, as in Debian's packages, the file's name begins with it
  // already.
  const bool needs_folder = folder != nullptr && *folder == '/';
  return {(std::filesystem::path(needs_folder ? folder : "") / file).lexically_normal().string(), number};
}

SourceLine line_at(Dwarf_Die& unit, std::uint64_t address) {
  Dwarf_Line* const line = dwarf_getsrc_die(&unit, address);
  const char* const file = line == nullptr ? nullptr : dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  if (file == nullptr || dwarf_lineno(line, &number) != 0) return {};
  return source_line(unit, file, number);
}

SourceLine line_that_inlines(Dwarf_Die& entry) {
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0, number = 0;
  if (dwarf_diecu(&entry, &unit, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0 ||
      dwarf_formudata(dwarf_attr(&entry, DW_AT_call_file, &attribute), &index) != 0 ||
      dwarf_formudata(dwarf_attr(&entry, DW_AT_call_line, &attribute), &number) != 0)
    return {};
  const char* const file = dwarf_filesrc(files, index, nullptr, nullptr);
  return file == nullptr ? SourceLine() : source_line(unit, file, static_cast<int>(number));
}

// `shift` takes an address to the debug information's.
template <typename Action>
void for_each_spot_in(Dwarf_Die& entry, std::uint64_t shift, std::vector<Spot>& spots, Action action) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    // The linker puts the functions that it discards at 0.
    if (start == 0) continue;
    auto spot = std::partition_point(spots.begin(), spots.end(),
                                     [&](const Spot& each) { return each.address + shift < start; });
    for (; spot != spots.end() && spot->address + shift < end; ++spot) action(*spot);
  }
}

void find_inlined(Dwarf_Die& scope, std::uint64_t shift, InlinedNames& names, std::vector<Spot>& spots,
                  std::vector<CodeLocation>& locations) {
  Dwarf_Die entry;
  for (int status = dwarf_child(&scope, &entry); status == 0; status = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    bool may_hold_more = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
                         tag == DW_TAG_module || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                         tag == DW_TAG_union_type;
    if (tag == DW_TAG_inlined_subroutine) {
      for_each_spot_in(entry, shift, spots, [&](const Spot& spot) {
        locations[spot.position].inlined.push_back(names.of(entry, spot.is_fortran));
        locations[spot.position].inlined_at.push_back(line_that_inlines(entry));
        may_hold_more = true;
      });
    }
    if (may_hold_more) find_inlined(entry, shift, names, spots, locations);
  }
}

// Unit by unit, since elfutils' own search needs .debug_aranges, which clang leaves out. False if
// a unit with spots has its entries in a file of -gsplit-dwarf that is missing.
bool find_lines(const ElfFile& file, bool finds_inlined, std::vector<Spot>& spots,
                std::vector<CodeLocation>& locations) {
  Dwarf_Addr debug_bias = 0;
  Dwarf* const dwarf = dwfl_module_getdwarf(file.module(), &debug_bias);
  const std::uint64_t shift = file.bias() - debug_bias;
  Dwarf_Die unit;
  Dwarf_Die split;
  std::uint8_t type = 0;
  InlinedNames names;
  bool is_whole = true;
  for (Dwarf_CU* cursor = nullptr;
       dwarf != nullptr && dwarf_get_units(dwarf, cursor, &cursor, nullptr, &type, &unit, &split) == 0;) {
    const bool is_split = type == DW_UT_skeleton;
    Dwarf_Die& entries = is_split && split.addr != nullptr ? split : unit;
    bool has_spots = false;
    for_each_spot_in(unit, shift, spots, [&](Spot& spot) {
      spot.is_fortran = is_fortran(entries);
      locations[spot.position].line = line_at(unit, spot.address + shift);
      locations[spot.position].inlined.clear();
      locations[spot.position].inlined_at.clear();
      has_spots = true;
    });
    if (!has_spots || !finds_inlined) continue;
    is_whole = is_whole && (!is_split || split.addr != nullptr);
    find_inlined(entries, shift, names, spots, locations);
  }
  return is_whole;
}

void find_functions(const ElfFile& file, const std::vector<Symbol>& symbols, const std::vector<Spot>& spots,
                    std::vector<CodeLocation>& locations) {
  const std::vector<std::uint64_t> starts = function_starts(file);
  std::unordered_map<std::string_view, int> namesakes;
  for (const Symbol& symbol : symbols) ++namesakes[symbol.name];
  for (const Spot& spot : spots) {
    const auto next_start = std::upper_bound(starts.begin(), starts.end(), spot.address);
    const std::uint64_t start = next_start == starts.begin() ? spot.address : *std::prev(next_start);
    const auto after = std::partition_point(symbols.begin(), symbols.end(),
                                            [&](const Symbol& each) { return each.start <= spot.address; });
    const Symbol* const symbol = after == symbols.begin() ? nullptr : &*std::prev(after);
    const bool is_within = symbol != nullptr && spot.address - symbol->start < symbol->size;
    const bool may_be_within =
        symbol != nullptr && symbol->size == 0 && (next_start == starts.begin() || start <= symbol->start);
    std::string& name = locations[spot.position].function;
    if (!is_within && file.is_in_plt(spot.address)) {
      name = "[PLT]";
    } else if (is_within || may_be_within) {
      name = source_name(symbol->name, spot.is_fortran);
      // Static functions in different files may share a name.
      if (namesakes[symbol->name] > 1) name += formatted(" at {:#x}", symbol->start);
    } else {
      name = formatted("{:#x}", start);
    }
  }
}

}  // namespace

std::vector<CodeLocation> locate_in_elf(const Module& module, std::span<const std::uint64_t> offsets,
                                        const SymbolOptions& options, std::vector<std::string>& notes) {
  const ElfFile file(module, options);
  std::vector<CodeLocation> locations(offsets.size());
  if (file.elf() == nullptr) {
    notes.push_back(
        formatted("{} cannot be read, so its functions have no names: {}.", module.path, dwfl_errmsg(-1)));
    return locations;
  }
  std::vector<Spot> spots = spots_of(file, offsets);
  if (!find_lines(file, options.finds_inlined, spots, locations)) {
    notes.push_back(
        formatted("{} was built with -gsplit-dwarf, and some of its .dwo files are missing, so functions "
                  "that were inlined "
                  "there are shown as their callers.",
                  module.path));
  }
  find_functions(file, functions_of(file.module(), file.bias()), spots, locations);
  return locations;
}

bool may_have_build_id(const std::string& path, std::string_view build_id) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  elf_version(EV_CURRENT);
  Elf* const elf = elf_begin(descriptor, ELF_C_READ, nullptr);
  const void* bytes = nullptr;
  const ssize_t length = elf == nullptr ? 0 : dwelf_elf_gnu_build_id(elf, &bytes);
  const bool is_same = length > 0 && build_id == std::string_view(static_cast<const char*>(bytes),
                                                                  static_cast<std::size_t>(length));
  elf_end(elf);
  close(descriptor);
  return is_same;
}

}  // namespace countwise
