#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace countwise {

// A file in sysfs that gives a package's or its memory's energy.
struct Sensor {
  std::string source;  // "powercap" or "hwmon"
  std::string event;   // "energy-pkg" or "energy-ram", as in Intel's PMU
  int package = 0;
  std::string path;
  bool is_power = false;    // it holds microwatts, and not microjoules so far
  std::uint64_t range = 0;  // where it wraps, if it does
};

// Those under `root` that the caller may read.
std::vector<Sensor> find_sensors(const std::string& root);

// This machine's, found on first use.
const std::vector<Sensor>& host_sensors();

}  // namespace countwise
