#include "collect/preload.hpp"

#include <filesystem>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

// First in a list, so that a tool which is there already is called next.
void put_first(const char* setting, const std::string& item) {
  const std::string others = text_setting(setting);
  if (others.find(item) == std::string::npos)
    set_environment(setting, others.empty() ? item : formatted("{}:{}", item, others));
}

}  // namespace

std::string preload_into_commands(const std::string& library) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const fs::path own_folder = fs::read_symlink("/proc/self/exe", absent).parent_path();
  // An installation may have been moved as a whole. A build that is not installed has it in .libs.
  const fs::path installed = own_folder / fs::path(PRELOAD_FOLDER).lexically_relative(COMMAND_FOLDER);
  for (const fs::path& folder : {installed, own_folder / ".libs", fs::path(PRELOAD_FOLDER)}) {
    std::string path = fs::canonical(folder / library, absent);
    if (absent) continue;
    if (path.find_first_of(" :") != std::string::npos) {
      throw Error(Cause::unsupported, formatted("LD_PRELOAD cannot name {}.", path),
                  "Install countwise in a folder whose path has no space or colon.");
    }
    put_first("LD_PRELOAD", path);
    // The address sanitizer would otherwise end a program in which it is not loaded first.
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0");
    return path;
  }
  throw Error(Cause::system, formatted("{} is not in {}.", library, installed.lexically_normal().string()),
              "Install countwise again.");
}

}  // namespace countwise
