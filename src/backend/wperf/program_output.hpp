#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What wperf.exe prints. Only the fields that Arm's own tools read are needed. Each function throws for
// another shape.
namespace countwise::wperf {

struct PrintedCount {
  std::optional<std::uint16_t> event;  // nothing for the cycle counter
  std::uint64_t count = 0;
  std::optional<double> share;  // of the time, if it took turns and that can be told
};

struct PrintedRun {
  double seconds = 0;
  std::map<int, std::vector<PrintedCount>> cores;  // the cycle counter, then the events in order
};

struct PrintedCounters {
  unsigned free = 0;
  unsigned all = 0;
};

// Of "wperf stat", "wperf test --json" and "wperf cpuinfo". The last gives each core's MIDR, or none.
PrintedRun run_in(const std::string& json);
PrintedCounters counters_in(const std::string& json);
std::map<int, std::uint64_t> midrs_in(const std::string& text);

}  // namespace countwise::wperf
