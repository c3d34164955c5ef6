// merge_bench COUNTWISE JOB FOLDER RANKS...
// Copies the ranks of a real JOB until there are so many, with 100 on each node, into FOLDER, which must not
// exist. Then it times `COUNTWISE report` on them. See docs/mpi.md.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <filesystem>

#include "core/format.hpp"
#include "core/text.hpp"
#include "store/format_2.hpp"
#include "store/load.hpp"
#include "store/result_file.hpp"

using namespace countwise;

namespace {

constexpr int ranks_per_node = 100;

std::vector<Dataset> ranks_of(const std::string& job) {
  Dataset all;
  load_files(files_in({job}), all);
  std::vector<Dataset> ranks;
  for (const Process& one : all.processes) {
    ranks.push_back(select(
        all, [&](const Process& other) { return other.id == one.id; },
        [](const Row& /*any*/) { return true; }));
  }
  return ranks;
}

void write_job(std::vector<Dataset>& models, const std::string& folder, int ranks) {
  for (int number = 0; number < ranks; ++number) {
    Dataset& dataset = models[static_cast<std::size_t>(number) % models.size()];
    Process& process = dataset.processes.front();
    process.id = process.run = formatted("{:016x}", number);
    process.host = formatted("node{}", number / ranks_per_node);
    Rank rank = process.rank.value_or(Rank());
    rank.number = number;
    rank.size = ranks;
    process.rank = rank;
    ResultFile file(result_path(folder, process, dataset_extension), process);
    file.mark(process);
    file.write([&](const TextSink& sink) { write_dataset(sink, dataset); });
  }
}

bool time_report(const char* countwise, const std::string& folder, int ranks) {
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child == 0) {
    execlp(countwise, countwise, "report", "-o", "/dev/null", folder.c_str(), nullptr);
    _exit(127);
  }
  int status = 1;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec) / 1e6;
  };
  std::printf("%6d %8.2f %8.2f %6ld\n", ranks, seconds(usage.ru_utime) + seconds(usage.ru_stime),
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
              usage.ru_maxrss / 1024);
  return status == 0;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 5 || std::filesystem::exists(arguments[3])) {
    std::fputs("usage: merge_bench COUNTWISE JOB NEW-FOLDER RANKS...\n", stderr);
    return 2;
  }
  std::vector<Dataset> models = ranks_of(arguments[2]);
  std::puts(" ranks    CPU s   wall s     MB");
  for (int index = 4; index < count; ++index) {
    const auto ranks = static_cast<int>(parse_unsigned(arguments[index]).value_or(1));
    write_job(models, arguments[3], ranks);
    if (!time_report(arguments[1], arguments[3], ranks)) return 1;
    std::filesystem::remove_all(arguments[3]);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "merge_bench: %s\n", error.what());
  return 1;
}
