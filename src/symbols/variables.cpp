#include "symbols/variables.hpp"

#include <dwarf.h>

#include <algorithm>

#include "core/format.hpp"
#include "core/text.hpp"
#include "symbols/elf_file.hpp"

namespace countwise {
namespace {

using VariablesByStart = std::map<std::uint64_t, Variables::Variable>;

// A compiler numbers a function's static variables, as in "table.3" or "table.lto_priv.0".
std::string variable_name(std::string_view symbol) {
  return source_name(symbol.substr(0, symbol.find('.', 1)), false);
}

// As Fortran compilers name them.
bool may_be_common_block(std::string_view symbol) {
  return symbol == "__BLNK__" || (symbol.ends_with('_') && !symbol.starts_with('_'));
}

// Its DW_OP_addr, and any offset that follows.
std::optional<std::uint64_t> fixed_address_of(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&entry, DW_AT_location, &attribute), &steps, &count) != 0 || count == 0 ||
      steps[0].atom != DW_OP_addr)
    return std::nullopt;
  return steps[0].number + (count > 1 && steps[1].atom == DW_OP_plus_uconst ? steps[1].number : 0);
}

// By their addresses. gfortran may give them none, and then only sizes that fill the block exactly can tell.
std::map<std::uint64_t, std::string> members_in(Dwarf_Die& block, std::uint64_t shift,
                                                const Variables::Variable& whole) {
  std::map<std::uint64_t, std::string> located, packed;
  std::uint64_t packed_bytes = 0;
  Dwarf_Die entry, type;
  for (int status = dwarf_child(&block, &entry); status == 0; status = dwarf_siblingof(&entry, &entry)) {
    const char* const name = dwarf_diename(&entry);
    Dwarf_Attribute attribute;
    Dwarf_Word bytes = 0;
    if (name == nullptr) continue;
    const std::optional<std::uint64_t> address = fixed_address_of(entry);
    if (address && *address - shift - whole.start < whole.bytes) located[*address - shift] = name;
    packed[whole.start + packed_bytes] = name;
    const bool has_size = dwarf_formref_die(dwarf_attr(&entry, DW_AT_type, &attribute), &type) != nullptr &&
                          dwarf_aggregate_size(&type, &bytes) == 0;
    packed_bytes += has_size ? bytes : whole.bytes + 1;
  }
  return packed_bytes == whole.bytes && located.size() < packed.size() ? packed : located;
}

// Routines may divide a block differently. The first that declares it names its members.
void add_block_members(Dwarf_Die& block, std::uint64_t shift, VariablesByStart& blocks,
                       VariablesByStart& members) {
  const char* const own_name = dwarf_diename(&block);
  if (own_name == nullptr) return;
  const bool is_blank = std::string_view(own_name) == "__BLNK__";
  const std::string symbol = is_blank ? own_name : lower_case(own_name) + '_';
  const auto whole =
      std::ranges::find_if(blocks, [&](const auto& each) { return each.second.name == symbol; });
  if (whole == blocks.end()) return;
  const std::string name = formatted("/{}/", is_blank ? "" : own_name);
  const std::uint64_t end = whole->first + whole->second.bytes;
  VariablesByStart own{{whole->first, {whole->first, 0, name}}};
  for (const auto& [address, member] : members_in(block, shift, whole->second))
    own[address] = {address, 0, formatted("{} {}", name, member)};
  for (auto each = own.begin(); each != own.end(); ++each)
    each->second.bytes = (std::next(each) == own.end() ? end : std::next(each)->first) - each->first;
  members.merge(own);
  blocks.erase(whole);
}

void find_common_blocks(Dwarf_Die& scope, std::uint64_t shift, VariablesByStart& blocks,
                        VariablesByStart& members) {
  Dwarf_Die entry;
  for (int status = dwarf_child(&scope, &entry); status == 0 && !blocks.empty();
       status = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_common_block) add_block_members(entry, shift, blocks, members);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_module) find_common_blocks(entry, shift, blocks, members);
  }
}

VariablesByStart members_of(const ElfFile& file, VariablesByStart blocks) {
  VariablesByStart members;
  Dwarf_Addr debug_bias = 0;
  Dwarf* const dwarf = blocks.empty() ? nullptr : dwfl_module_getdwarf(file.module(), &debug_bias);
  Dwarf_Die unit;
  for (Dwarf_CU* cursor = nullptr;
       dwarf != nullptr && !blocks.empty() &&
       dwarf_get_units(dwarf, cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0;)
    find_common_blocks(unit, file.bias() - debug_bias, blocks, members);
  return members;
}

}  // namespace

Variables::Variables(const Module& module, const SymbolOptions& options)
    : module_(module), options_(options) {
  if (!module.is_file() || !module.is_readable()) return;
  const ElfFile file(module, options);
  if (file.elf() == nullptr) return;
  for (const GElf_Phdr& segment : file.segments(PT_LOAD))
    segments_.push_back({segment.p_offset, segment.p_vaddr, segment.p_memsz, (segment.p_flags & PF_X) != 0});
}

std::optional<Variables::Image> Variables::image_of(const CodeMapping& mapping) const {
  const auto code = std::ranges::find_if(segments_, [&](const Segment& segment) {
    return segment.is_code && segment.offset < mapping.offset + mapping.bytes &&
           mapping.offset < segment.offset + segment.bytes;
  });
  if (code == segments_.end()) return std::nullopt;
  const std::uint64_t bias = mapping.start - (code->address - code->offset + mapping.offset);
  const std::uint64_t first = segments_.front().address;
  return Image{bias + first, segments_.back().address + segments_.back().bytes - first, bias};
}

void Variables::read_symbols() {
  if (!module_.is_readable()) return;
  const ElfFile file(module_, options_);
  if (file.elf() == nullptr) return;
  VariablesByStart all, common_blocks;
  for (int index = dwfl_module_getsymtab(file.module()); index-- > 1;) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* const name =
        dwfl_module_getsym_info(file.module(), index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size == 0) continue;
    const Variable variable{address - file.bias(), symbol.st_size, variable_name(name)};
    Variable& known = all[variable.start];
    if (variable.bytes > known.bytes ||
        (variable.bytes == known.bytes && variable.name.size() < known.name.size()))
      known = variable;
    if (may_be_common_block(name)) common_blocks[variable.start] = variable;
  }
  for (const auto& [start, member] : members_of(file, std::move(common_blocks))) all[start] = member;
  std::map<std::string, int> namesakes;
  for (const auto& [start, variable] : all) ++namesakes[variable.name];
  for (auto& [start, variable] : all) {
    if (namesakes[variable.name] > 1) variable.name += formatted(" at {:#x}", start);
    by_end_.try_emplace(start + variable.bytes, variable);
  }
}

const Variables::Variable* Variables::variable_at(std::uint64_t address) {
  if (!std::exchange(has_read_, true)) read_symbols();
  const auto found = by_end_.upper_bound(address);
  return found != by_end_.end() && found->second.start <= address ? &found->second : nullptr;
}

}  // namespace countwise
