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

// The first section of a type, with the text that its items refer to.
template <typename Item>
std::pair<std::vector<Item>, std::vector<char>> section_with_text(const std::string& path, Elf64_Word type) {
  std::ifstream file(path, std::ios::binary);
  const auto head = items_in_file<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (head.empty() || head[0].e_ident[EI_CLASS] != ELFCLASS64) return {};
  const auto sections =
      items_in_file<Elf64_Shdr>(file, head[0].e_shoff, head[0].e_shnum * sizeof(Elf64_Shdr));
  const auto table = std::ranges::find(sections, type, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return {};
  auto text = items_in_file<char>(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
  if (text.empty()) return {};
  text.push_back('\0');
  return {items_in_file<Item>(file, table->sh_offset, table->sh_size), std::move(text)};
}

}  // namespace

std::vector<std::string> needed_libraries(const std::string& path) {
  const auto [entries, text] = section_with_text<Elf64_Dyn>(path, SHT_DYNAMIC);
  std::vector<std::string> names;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED && entry.d_un.d_val < text.size())
      names.emplace_back(&text[entry.d_un.d_val]);
  }
  return names;
}

// Without elfutils, since what profile may claim must not depend on how countwise was built.
std::optional<std::set<std::string>> defined_symbols(const std::string& path,
                                                     const std::set<std::string, std::less<>>& names) {
  const auto [symbols, text] = section_with_text<Elf64_Sym>(path, SHT_SYMTAB);
  if (text.empty()) return {};
  std::set<std::string> found;
  for (const Elf64_Sym& symbol : symbols) {
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < text.size() &&
        names.contains(std::string_view(&text[symbol.st_name])))
      found.emplace(&text[symbol.st_name]);
  }
  return found;
}

}  // namespace countwise
