// C++'s objects for `record --data`, and an allocator under stress. It prints what it computed.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t step = 65536;

[[gnu::noinline]] void write_steps(volatile char* block, std::size_t steps) {
  for (std::size_t at = 1; at <= steps; ++at) block[at * step] = 1;
}

// Blocks on both sides of the size that is tracked, in more messages than the log holds.
std::uint64_t churn(std::uint64_t state, int rounds) {
  std::vector<unsigned char*> blocks(16);
  std::uint64_t sum = 0;
  for (int round = 0; round < rounds; ++round) {
    state = state * 6364136223846793005 + 1442695040888963407;
    unsigned char*& block = blocks[state >> 60];
    const std::size_t bytes = 1 + (state >> 32) % 12000;
    const bool has_byte = block != nullptr;
    errno = EDOM;
    if ((state >> 20) % 2 == 0) {
      block = static_cast<unsigned char*>(std::realloc(block, bytes));
      sum += has_byte ? block[0] : 0;
    } else {
      std::free(block);
      block = static_cast<unsigned char*>(std::calloc(bytes, 1));
      sum += block[bytes - 1];
    }
    sum += errno == EDOM ? 0 : 1000;
    block[0] = static_cast<unsigned char>(state >> 8);
  }
  for (unsigned char* const block : blocks) std::free(block);
  return sum;
}

}  // namespace

int main() {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  char* const raw = new char[202 * step];  // makes raw
  write_steps(raw, 200);
  std::vector<char> cells;
  cells.reserve(152 * step);  // makes cells
  write_steps(cells.data(), 150);
  delete[] raw;

  std::atomic<std::uint64_t> sum = 0;
  std::vector<std::thread> threads;
  for (std::uint64_t seed = 1; seed <= 3; ++seed)
    threads.emplace_back([&sum, seed] { sum += churn(seed, 6000); });
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    if (fork() == 0) _exit(static_cast<int>(churn(seed, 100) % 100));
    int status = 0;
    wait(&status);
    sum += static_cast<std::uint64_t>(status);
  }
  for (std::thread& thread : threads) thread.join();
  try {
    const volatile std::size_t too_many = SIZE_MAX / 4;
    write_steps(new char[too_many], 0);
  } catch (const std::bad_alloc&) {
    std::printf("%llu\n", static_cast<unsigned long long>(sum));
  }
}
