#include "symbols/elf_file.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace countwise {
namespace {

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

std::string search_path(const SymbolOptions& options) {
  std::string path = ":.debug:/usr/lib/debug";
  for (const std::string& folder : options.debug_folders)
    path += ':' + std::filesystem::absolute(folder).string();
  return path;
}

}  // namespace

ElfFile::ElfFile(const Module& module, const SymbolOptions& options)
    : folders_(search_path(options)),
      folders_pointer_(folders_.data()),
      callbacks_{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo, dwfl_offline_section_address,
                 &folders_pointer_},
      session_(dwfl_begin(&callbacks_), dwfl_end) {
  // Or elfutils would ask a server for each library, from every rank. The command has its environment by now.
  unsetenv("DEBUGINFOD_URLS");
  const char* const path = module.path.c_str();
  const int descriptor =
      module.is_file() ? open(module.file().c_str(), O_RDONLY | O_CLOEXEC) : copy_of_vdso();
  if (descriptor < 0) return;
  module_ = dwfl_report_elf(session_.get(), path, path, descriptor, 0, true);
  if (module_ == nullptr) close(descriptor);
  elf_ = dwfl_module_getelf(module_, &bias_);
  if (elf_ == nullptr) return;
  dwfl_report_end(session_.get(), nullptr, nullptr);
  loaded_ = segments(PT_LOAD);
}

std::vector<GElf_Phdr> ElfFile::segments(std::uint32_t type) const {
  std::vector<GElf_Phdr> segments;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_type == type) segments.push_back(segment);
  }
  return segments;
}

std::optional<std::uint64_t> ElfFile::address_of(std::uint64_t offset) const {
  for (const GElf_Phdr& segment : loaded_) {
    if (offset - segment.p_offset < segment.p_filesz) return segment.p_vaddr + offset - segment.p_offset;
  }
  return std::nullopt;
}

std::uint32_t ElfFile::word_at(std::uint64_t offset) const {
  std::size_t bytes = 0;
  const char* const contents = elf_rawfile(elf_, &bytes);
  std::uint32_t word = 0;
  if (contents != nullptr && offset + sizeof word <= bytes)
    std::memcpy(&word, contents + offset, sizeof word);
  return word;
}

bool ElfFile::is_in_plt(std::uint64_t address) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return false;
  GElf_Shdr header;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_EXECINSTR) == 0 ||
        address - header.sh_addr >= header.sh_size) {
      continue;
    }
    const char* const name = elf_strptr(elf_, names, header.sh_name);
    return name != nullptr && std::string_view(name).starts_with(".plt");
  }
  return false;
}

}  // namespace countwise
