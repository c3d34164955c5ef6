#include <windows.h>
// After windows.h, which it needs.
#include <psapi.h>

#include <array>

#include "backend/wperf/wperf_backend.hpp"
#include "profile/core_sampler.hpp"

namespace countwise {
namespace {

using Handle = std::shared_ptr<void>;

constexpr std::size_t longest_path = 4096;

Handle process_of(int thread) {
  const Handle opened(OpenThread(THREAD_QUERY_INFORMATION, FALSE, static_cast<DWORD>(thread)), CloseHandle);
  return {OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, GetProcessIdOfThread(opened.get())),
          CloseHandle};
}

// From the kernel's name for a file to one that can be opened. The command's manifest makes Windows' narrow
// functions give UTF-8.
std::string dos_path(const std::string& path) {
  constexpr std::string_view dos_devices = R"(\??\)";
  if (path.starts_with(dos_devices)) return path.substr(dos_devices.size());
  for (std::string drive = "A:"; drive[0] <= 'Z'; ++drive[0]) {
    std::array<char, MAX_PATH> device{};
    if (QueryDosDeviceA(drive.c_str(), device.data(), MAX_PATH) == 0) continue;
    const std::string prefix = std::string(device.data()) + '\\';
    if (path.starts_with(prefix)) return drive + path.substr(prefix.size() - 1);
  }
  return R"(\\?\GLOBALROOT)" + path;
}

void map_module(HANDLE process, std::uint64_t address, Recording& recording, AddressSpace& space) {
  MEMORY_BASIC_INFORMATION region{};
  if (VirtualQueryEx(process, reinterpret_cast<void*>(address), &region, sizeof region) == 0 ||
      region.Type != MEM_IMAGE)
    return;
  std::string path(longest_path, '\0');
  path.resize(GetMappedFileNameA(process, region.AllocationBase, path.data(), longest_path));
  if (path.empty()) return;
  path = dos_path(path);
  const auto start = reinterpret_cast<std::uint64_t>(region.BaseAddress);
  space.map(start, region.RegionSize,
            {recording.module(path, file_version(path)),
             start - reinterpret_cast<std::uint64_t>(region.AllocationBase)});
}

}  // namespace

std::unique_ptr<Sampler> host_sampler(Backend& backend, const Machine& /*machine*/, const SamplingJob& job) {
  return std::make_unique<wperf::CoreSampler>(
      dynamic_cast<wperf::WperfBackend&>(backend).driver(), job,
      [process = process_of(job.command)](std::uint64_t address, Recording& recording, AddressSpace& space) {
        map_module(process.get(), address, recording, space);
      });
}

std::uint64_t highest_sample_frequency() {
  return 0;
}

}  // namespace countwise
