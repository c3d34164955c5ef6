// record_bench COUNTWISE FOLDER [ROUNDS]
// Runs a fixed piece of work alone, under `perf record` and under `COUNTWISE record`, both at 4 kHz on the
// same event, and then ever longer pieces to compare their memory. Then the same with unwound call stacks at
// 1 kHz, and their reports. Writes in FOLDER. See docs/performance.md.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <sstream>

#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/machine.hpp"

using namespace countwise;

namespace {

using Words = std::vector<std::string>;

constexpr std::uint64_t millions_in_a_round = 400;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// Leaves in work.txt its own CPU time, which includes the interrupts, and its parent's peak memory so far.
int work(std::uint64_t millions) {
  const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  std::uint64_t value = millions;
  for (std::uint64_t step = 0; step < millions * 1'000'000; ++step) {
    value = value * value + 1;
    asm volatile("" : "+r"(value));
  }
  const double seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  const std::string status = read_file(formatted("/proc/{}/status", getppid()));
  write_file("work.txt", formatted("{} {}", seconds, status.substr(status.find("VmHWM:") + 6)));
  return 0;
}

struct Cost {
  double program_seconds = 0;
  double all_seconds = 0;  // CPU time, with the profiler's
  double sampling_kb = 0;  // the profiler's memory when the program ends
};

// With that of its children.
double cpu_seconds_of(Words command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    dup2(creat("output.txt", 0600), STDOUT_FILENO);
    _exit(execvp(arguments[0], arguments.data()));
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error(command[0] + " failed");
  double seconds = 0;
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  return seconds;
}

Cost cost_of(Words command, std::uint64_t millions) {
  command.insert(command.end(),
                 {std::filesystem::read_symlink("/proc/self/exe"), "--work", std::to_string(millions)});
  Cost cost{.all_seconds = cpu_seconds_of(command)};
  std::istringstream(read_file("work.txt")) >> cost.program_seconds >> cost.sampling_kb;
  return cost;
}

// The median, and a 95% interval for it by ranks.
std::string summary_of(std::vector<double> ratios) {
  std::sort(ratios.begin(), ratios.end());
  const auto count = static_cast<double>(ratios.size());
  const auto low = static_cast<std::size_t>(std::max(0.0, count / 2 - 0.98 * std::sqrt(count)));
  return formatted("{:.3f} ({:.3f} to {:.3f})", ratios[ratios.size() / 2], ratios[low],
                   ratios[ratios.size() - 1 - low]);
}

void compare_slowdown(const std::array<Words, 3>& tools, std::uint64_t rounds) {
  std::array<std::vector<Cost>, 3> costs;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < tools.size(); ++turn) {
      const std::size_t tool = (round + turn) % tools.size();
      costs[tool].push_back(cost_of(tools[tool], millions_in_a_round));
    }
  }
  constexpr std::array names{"alone", "perf", "countwise"};
  std::puts("CPU time            the program's           with the profiler's");
  for (const auto& [upper, lower] : {std::pair(1, 0), std::pair(2, 0), std::pair(2, 1)}) {
    std::vector<double> program;
    std::vector<double> all;
    for (std::size_t round = 0; round < rounds; ++round) {
      program.push_back(costs[upper][round].program_seconds / costs[lower][round].program_seconds);
      all.push_back(costs[upper][round].all_seconds / costs[lower][round].all_seconds);
    }
    std::puts(
        formatted("{:>9} / {:6}  {}  {}", names[upper], names[lower], summary_of(program), summary_of(all))
            .c_str());
  }
}

void compare_memory(const Words& perf, const Words& countwise) {
  std::puts("\nseconds  countwise: memory kB  file kB  perf: memory kB  file kB");
  for (const std::uint64_t millions : {250, 2000, 16000}) {
    const Cost ours = cost_of(countwise, millions);
    const Cost theirs = cost_of(perf, millions);
    std::printf("%7.1f  %20.0f  %7ju  %15.0f  %7ju\n", ours.program_seconds, ours.sampling_kb,
                std::filesystem::file_size("profile.json") / 1024, theirs.sampling_kb,
                std::filesystem::file_size("perf.data") / 1024);
  }
}

void compare_with_reports(const Words& perf, const Words& countwise) {
  const auto tools_seconds = [](const Words& record, const Words& report) {
    const Cost cost = cost_of(record, 4000);
    return cost.all_seconds - cost.program_seconds + cpu_seconds_of(report);
  };
  std::printf("\nRecording and reporting, CPU seconds beyond the program's: countwise %.3f, perf %.3f\n",
              tools_seconds(countwise, {countwise[0], "report", "profile.json"}),
              tools_seconds(perf, {"perf", "report", "--stdio", "--no-inline"}));
}

}  // namespace

int main(int argc, char** argv) try {
  const Words words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "--work") return work(parse_unsigned(words[1]).value_or(0));
  const std::uint64_t rounds = words.size() == 3 ? parse_unsigned(words[2]).value_or(0) : 41;
  if (words.size() < 2 || rounds == 0)
    throw std::runtime_error("Usage: record_bench COUNTWISE FOLDER [ROUNDS]");
  const std::string event = host_machine().core_pmus.empty() ? "cpu-clock:u" : "cycles:u";
  const std::string program = std::filesystem::absolute(words[0]);
  std::filesystem::create_directories(words[1]);
  std::filesystem::current_path(words[1]);
  for (const Words& options : {Words{"-F", "4000"}, Words{"-F", "1000", "--call-graph", "dwarf"}}) {
    Words countwise{program, "record", "-e", event, "-o", "profile.json"};
    Words perf{"perf", "record", "--quiet", "--no-buildid-cache", "-e", event, "-o", "perf.data"};
    for (Words* const tool : {&countwise, &perf}) tool->insert(tool->end(), options.begin(), options.end());
    std::printf("\n== %s\n", joined(options, " ").c_str());
    compare_slowdown({Words(), perf, countwise}, rounds);
    compare_memory(perf, countwise);
    compare_with_reports(perf, countwise);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
