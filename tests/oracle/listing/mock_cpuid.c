/* Few virtual machines can make CPUID fault. So the test replaces it by UD2 in copies of the libraries, and
 * this handler answers. */
#define _GNU_SOURCE
#include "listing.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { VENDOR_LEAF = 0, MODEL_LEAF = 1, INTEL_PMU_LEAF = 0xa, VENDOR_LENGTH = 12 };
static const unsigned amd_pmu_leaf = 0x80000022;

static char vendor[VENDOR_LENGTH];
static unsigned signature, general_counters;

static void answer(int number, siginfo_t* information, void* context) {
  (void)information;
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  if (memcmp((const void*)registers[REG_RIP], "\x0f\x0b", 2) != 0) signal(number, SIG_DFL);
  const unsigned leaf = registers[REG_RAX];
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __cpuid_count(leaf, registers[REG_RCX], eax, ebx, ecx, edx);
  if (leaf == VENDOR_LEAF) {
    memcpy(&ebx, vendor, 4);
    memcpy(&edx, vendor + 4, 4);
    memcpy(&ecx, vendor + 8, 4);
  }
  if (leaf == MODEL_LEAF) eax = signature;
  if (leaf == INTEL_PMU_LEAF || leaf == amd_pmu_leaf) eax = ebx = ecx = edx = 0;
  if (leaf == INTEL_PMU_LEAF && vendor[0] == 'G') {
    /* Version 4, with 48-bit counters, seven architectural events and three fixed counters. */
    eax = 4 | general_counters << 8 | 48 << 16 | 7 << 24;
    edx = 3 | 48 << 5;
  }
  registers[REG_RAX] = eax;
  registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx;
  registers[REG_RDX] = edx;
  registers[REG_RIP] += 2;
}

bool mock_cpuid(const char* cpu, unsigned counters) {
  if (strlen(cpu) <= VENDOR_LENGTH) return false;
  memcpy(vendor, cpu, VENDOR_LENGTH);
  char* rest = NULL;
  const unsigned family = strtoul(cpu + VENDOR_LENGTH + 1, &rest, 10);
  if (*rest != '-') return false;
  const unsigned model = strtoul(rest + 1, &rest, 16);
  if (*rest != '-') return false;
  const unsigned stepping = strtoul(rest + 1, &rest, 16), base_family = family < 15 ? family : 15;
  signature =
      stepping | (model & 15) << 4 | base_family << 8 | (model >> 4) << 16 | (family - base_family) << 20;
  general_counters = counters;
  return sigaction(SIGILL, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL) == 0;
}
#else
bool mock_cpuid(const char* cpu, unsigned counters) {
  (void)cpu, (void)counters;
  return false;
}
#endif
