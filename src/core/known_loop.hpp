#pragma once

#include <cstdint>

namespace countwise {

// Two instructions an iteration, one of them a taken branch.
inline void run_known_loop(std::uint64_t iterations) noexcept {
  if (iterations == 0) return;
#if defined(__x86_64__)
  asm volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
#elif defined(__aarch64__)
  asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(iterations) : : "cc");
#elif defined(__powerpc64__)
  // Within one page: QEMU loses instructions at a branch to another.
  asm volatile(".p2align 3\n1: addic. %0, %0, -1; bne 1b" : "+r"(iterations) : : "cr0", "xer");
#else
  while (--iterations != 0) asm volatile("");
#endif
}

}  // namespace countwise
