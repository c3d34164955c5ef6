#ifndef KNOWN_LOOP_H
#define KNOWN_LOOP_H

/* Two instructions an iteration. */
static inline void known_loop(unsigned long long iterations) {
#if defined(__x86_64__)
  __asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
#elif defined(__aarch64__)
  __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(iterations) : : "cc");
#elif defined(__powerpc64__)
  /* Within one page: QEMU loses instructions at a branch to another. */
  __asm__ volatile(".p2align 3\n1: addic. %0, %0, -1; bne 1b" : "+r"(iterations) : : "cr0", "xer");
#endif
}

#endif
