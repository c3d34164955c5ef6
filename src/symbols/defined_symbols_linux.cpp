#include <elf.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "symbols/defined_symbols.hpp"

namespace countwise {
namespace {

// Empty if the file does not have them.
template <typename Item>
std::vector<Item> items_in_file(std::ifstream& file, std::uint64_t offset, std::uint64_t bytes) {
  constexpr std::uint64_t most_bytes = 1 << 28;
  std::vector<Item> items(bytes > most_bytes ? 0 : bytes / sizeof(Item));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(Item)));
  return file ? items : std::vector<Item>();
}

}  // namespace

// Without elfutils, since what profile may claim must not depend on how countwise was built.
std::optional<std::set<std::string>> defined_symbols(const std::string& path,
                                                     const std::set<std::string, std::less<>>& names) {
  std::ifstream file(path, std::ios::binary);
  const auto head = items_in_file<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (head.empty() || head[0].e_ident[EI_CLASS] != ELFCLASS64) return {};
  const auto sections =
      items_in_file<Elf64_Shdr>(file, head[0].e_shoff, head[0].e_shnum * sizeof(Elf64_Shdr));
  const auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return {};
  auto text = items_in_file<char>(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
  if (text.empty()) return {};
  text.push_back('\0');
  std::set<std::string> found;
  for (const Elf64_Sym& symbol : items_in_file<Elf64_Sym>(file, table->sh_offset, table->sh_size)) {
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < text.size() &&
        names.contains(std::string_view(&text[symbol.st_name])))
      found.emplace(&text[symbol.st_name]);
  }
  return found;
}

}  // namespace countwise
