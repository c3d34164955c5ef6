#include "profile/elf_symbols.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <tuple>

#include "core/format.hpp"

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

// The vDSO is in no file, but this process has the same one. Gives a descriptor, or -1.
int copy_of_vdso() {
  const auto* const header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  const int descriptor = header == nullptr ? -1 : memfd_create("vdso", MFD_CLOEXEC);
  if (descriptor < 0) return -1;
  if (write(descriptor, header, header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize) > 0)
    return descriptor;
  close(descriptor);
  return -1;
}

std::vector<GElf_Phdr> segments_of(Elf* elf, std::uint32_t type) {
  std::vector<GElf_Phdr> segments;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
    if (segment.p_type == type) segments.push_back(segment);
  }
  return segments;
}

// Ascending. An offset that no segment loads has none.
std::vector<Spot> spots_of(Elf* elf, std::span<const std::uint64_t> offsets) {
  const std::vector<GElf_Phdr> segments = segments_of(elf, PT_LOAD);
  std::vector<Spot> spots;
  for (std::size_t position = 0; position < offsets.size(); ++position) {
    for (const GElf_Phdr& segment : segments) {
      const std::uint64_t within = offsets[position] - segment.p_offset;
      if (within >= segment.p_filesz) continue;
      spots.push_back({segment.p_vaddr + within, position});
      break;
    }
  }
  std::sort(spots.begin(), spots.end(),
            [](const Spot& left, const Spot& right) { return left.address < right.address; });
  return spots;
}

// Where functions start, ascending, from the table that unwinding needs and so stripping leaves.
std::vector<std::uint64_t> function_starts(Elf* elf) {
  std::vector<std::uint64_t> starts;
  for (const GElf_Phdr& segment : segments_of(elf, PT_GNU_EH_FRAME)) {
    const Elf_Data* const data =
        elf_getdata_rawchunk(elf, static_cast<std::int64_t>(segment.p_offset), segment.p_filesz, ELF_T_BYTE);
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

SourceLine line_at(Dwarf_Die& unit, std::uint64_t address) {
  Dwarf_Line* const line = dwarf_getsrc_die(&unit, address);
  const char* const file = line == nullptr ? nullptr : dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  if (file == nullptr || dwarf_lineno(line, &number) != 0) return {};
  Dwarf_Attribute attribute;
  const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  // Where the build's own folder is relative, as in Debian's packages, the file's name begins with it
  // already.
  const bool needs_folder = folder != nullptr && *folder == '/';
  return {(std::filesystem::path(needs_folder ? folder : "") / file).lexically_normal().string(), number};
}

// Unit by unit, since elfutils' own search needs .debug_aranges, which clang leaves out.
void find_lines(Dwfl_Module* module, std::uint64_t bias, std::vector<Spot>& spots,
                std::vector<Location>& locations) {
  Dwarf_Addr debug_bias = 0;
  Dwarf* const dwarf = dwfl_module_getdwarf(module, &debug_bias);
  const std::uint64_t shift = bias - debug_bias;
  Dwarf_Die unit;
  for (Dwarf_CU* cursor = nullptr;
       dwarf != nullptr && dwarf_get_units(dwarf, cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0;) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
      // The linker puts the functions that it discards at 0.
      if (start == 0) continue;
      auto spot = std::partition_point(spots.begin(), spots.end(),
                                       [&](const Spot& each) { return each.address + shift < start; });
      for (; spot != spots.end() && spot->address + shift < end; ++spot) {
        spot->is_fortran = is_fortran(unit);
        locations[spot->position].line = line_at(unit, spot->address + shift);
      }
    }
  }
}

bool is_in_plt(Elf* elf, std::uint64_t address) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return false;
  GElf_Shdr header;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_EXECINSTR) == 0 ||
        address - header.sh_addr >= header.sh_size) {
      continue;
    }
    const char* const name = elf_strptr(elf, names, header.sh_name);
    return name != nullptr && std::string_view(name).starts_with(".plt");
  }
  return false;
}

void find_functions(Elf* elf, const std::vector<Symbol>& symbols, const std::vector<Spot>& spots,
                    std::vector<Location>& locations) {
  const std::vector<std::uint64_t> starts = function_starts(elf);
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
    if (!is_within && is_in_plt(elf, spot.address)) {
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

std::string search_path(const SymbolOptions& options) {
  std::string path = ":.debug:/usr/lib/debug";
  for (const std::string& folder : options.debug_folders)
    path += ':' + std::filesystem::absolute(folder).string();
  return path;
}

}  // namespace

std::vector<Location> locate_in_elf(const Module& module, std::span<const std::uint64_t> offsets,
                                    const SymbolOptions& options, std::vector<std::string>& notes) {
  // Or elfutils would ask a server for each library, from every rank. The command has its environment by now.
  unsetenv("DEBUGINFOD_URLS");
  std::string folders = search_path(options);
  char* folders_pointer = folders.data();
  const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                 dwfl_offline_section_address, &folders_pointer};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(dwfl_begin(&callbacks), dwfl_end);
  const char* const path = module.path.c_str();
  Dwfl_Module* const opened =
      dwfl_report_elf(session.get(), path, path, module.is_file() ? -1 : copy_of_vdso(), 0, true);
  GElf_Addr bias = 0;
  Elf* const elf = dwfl_module_getelf(opened, &bias);

  std::vector<Location> locations(offsets.size());
  if (elf == nullptr) {
    notes.push_back(
        formatted("{} cannot be read, so its functions have no names: {}.", module.path, dwfl_errmsg(-1)));
    return locations;
  }
  dwfl_report_end(session.get(), nullptr, nullptr);
  std::vector<Spot> spots = spots_of(elf, offsets);
  find_lines(opened, bias, spots, locations);
  find_functions(elf, functions_of(opened, bias), spots, locations);
  return locations;
}

}  // namespace countwise
