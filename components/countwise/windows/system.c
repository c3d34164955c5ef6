/* The operating-system layer that PAPI lacks for Windows: its start, locks and timers. */
#include "system.h"

#include <sys/utsname.h>

PAPI_os_info_t _papi_os_info;

/* Zero is a free lock. */
static SRWLOCK locks[PAPI_MAX_LOCK];

void _papi_hwd_lock(int lock) {
  AcquireSRWLockExclusive(&locks[lock]);
}

void _papi_hwd_unlock(int lock) {
  ReleaseSRWLockExclusive(&locks[lock]);
}

static long long real_nanoseconds(void) {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * 1000000000 +
         ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}

static long long nanoseconds_in(FILETIME time) {
  return ((long long)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

static long long thread_nanoseconds(void) {
  FILETIME created, ended, kernel, user;
  if (!GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user)) return PAPI_ESYS;
  return nanoseconds_in(kernel) + nanoseconds_in(user);
}

/* At the highest clock rate, as PAPI has it wherever a program cannot read a cycle counter. */
static long long cycles_in(long long nanoseconds) {
  const long long megahertz = _papi_hwi_system_info.hw_info.cpu_max_mhz;
  if (megahertz == 0) return PAPI_ENOSUPP;
  return nanoseconds / 1000 * megahertz + nanoseconds % 1000 * megahertz / 1000;
}

static long long real_microseconds(void) {
  return real_nanoseconds() / 1000;
}

static long long thread_microseconds(void) {
  return thread_nanoseconds() / 1000;
}

static long long real_cycles(void) {
  return cycles_in(real_nanoseconds());
}

static long long thread_cycles(void) {
  return cycles_in(thread_nanoseconds());
}

papi_os_vector_t _papi_os_vector = {
    .get_real_cycles = real_cycles,
    .get_virt_cycles = thread_cycles,
    .get_real_usec = real_microseconds,
    .get_virt_usec = thread_microseconds,
    .get_real_nsec = real_nanoseconds,
    .get_virt_nsec = thread_nanoseconds,
    .update_shlib_info = windows_library_info,
    .get_dmem_info = windows_memory_use,
};

int _papi_hwi_init_os(void) {
  struct utsname names;
  uname(&names);
  snprintf(_papi_os_info.name, sizeof _papi_os_info.name, "%s", names.sysname);
  snprintf(_papi_os_info.version, sizeof _papi_os_info.version, "%s", names.release);
  _papi_os_info.itimer_sig = _papi_os_info.itimer_num = PAPI_NULL;
  _papi_os_info.itimer_ns = PAPI_INT_MPX_DEF_US * 1000; /* also the driver's period */
  _papi_hwi_system_info.pid = getpid();
  windows_program_info(&_papi_hwi_system_info.exe_info);
  return windows_hardware_info(&_papi_hwi_system_info.hw_info);
}
