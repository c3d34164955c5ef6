/* Usage: team_work MODE
   Two OpenMP threads with unequal work, after serial work. It prints the seconds that it spent at work, by
   its own clock, and a result that must not depend on who watches.

   Modes: closing, barrier, dynamic, tasks, taskloop, reduction, critical, lock, nested-lock and doacross say
   where the idler waits; even gives both the same work and no serial part; regions marks regions around and
   inside the block; counted does known loops of 300 million instructions in all, and touches 3,000 pages;
   pthreads uses no OpenMP. */
#include <countwise.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "known_loop.h"

static const double unit = 0.05;
static long worked_ns;
static long result;
static omp_nest_lock_t nested_lock;

static long nanoseconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void work(int units) {
  const long began = nanoseconds_now();
  while ((double)(nanoseconds_now() - began) < units * unit * 1e9) known_loop(2000);
  __atomic_fetch_add(&worked_ns, nanoseconds_now() - began, __ATOMIC_RELAXED);
  __atomic_fetch_add(&result, units, __ATOMIC_RELAXED);
}

static void counted_work(int units) {
  const size_t page = (size_t)getpagesize();
  volatile char* const memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int index = 0; index < 200 * units; ++index) {
    *memory = 1;
    madvise((void*)memory, page, MADV_DONTNEED);
  }
  known_loop(10000000ULL * (unsigned)units);
}

static void* work_in_thread(void* unused) {
  work(2);
  return unused;
}

static void step_with_tasks(const char* mode) {
  long sum = 0;
  if (strcmp(mode, "reduction") == 0) {
#pragma omp parallel reduction(task, + : sum)
#pragma omp single
    for (int task = 0; task < 2; ++task) {
#pragma omp task in_reduction(+ : sum)
      work(3 - 2 * task), sum += 7;
    }
  } else {
#pragma omp parallel
#pragma omp single
    if (strcmp(mode, "taskloop") == 0) {
#pragma omp taskloop num_tasks(2)
      for (int task = 0; task < 2; ++task) work(3 - 2 * task);
    } else {
      for (int task = 0; task < 2; ++task) {
#pragma omp task
        work(3 - 2 * task);
      }
    }
  }
  result += sum;
}

static void step_in_team(const char* mode, omp_lock_t* lock) {
#pragma omp parallel
  {
    const int units = 3 - 2 * omp_get_thread_num();
    if (strcmp(mode, "critical") == 0) {
#pragma omp critical
      work(units);
    } else if (strcmp(mode, "lock") == 0) {
      if (!omp_test_lock(lock)) omp_set_lock(lock);
      work(units);
      omp_unset_lock(lock);
    } else if (strcmp(mode, "nested-lock") == 0) {
      omp_set_nest_lock(&nested_lock);
      work(units);
      omp_unset_nest_lock(&nested_lock);
    } else if (strcmp(mode, "counted") == 0) {
      counted_work(units);
    } else {
      if (strcmp(mode, "regions") == 0) countwise_region_begin("inside");
      work(strcmp(mode, "even") == 0 ? 4 : units);
      if (strcmp(mode, "regions") == 0) countwise_region_end("inside");
    }
    if (strcmp(mode, "barrier") == 0) {
#pragma omp barrier
    }
  }
}

static void step(const char* mode, omp_lock_t* lock) {
  if (strcmp(mode, "pthreads") == 0) {
    pthread_t threads[2];
    for (int index = 0; index < 2; ++index) pthread_create(&threads[index], NULL, work_in_thread, NULL);
    for (int index = 0; index < 2; ++index) pthread_join(threads[index], NULL);
    return;
  }
  if (strcmp(mode, "counted") == 0) {
    counted_work(1);
  } else if (strcmp(mode, "even") != 0) {
    work(1);
  }
  if (strcmp(mode, "dynamic") == 0) {
#pragma omp parallel for schedule(dynamic)
    for (int index = 0; index < 2; ++index) work(3 - 2 * index);
  } else if (strcmp(mode, "doacross") == 0) {
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (int index = 0; index < 2; ++index) {
#pragma omp ordered depend(sink : index - 1)
      work(3 - 2 * index);
#pragma omp ordered depend(source)
    }
  } else if (strstr("tasks taskloop reduction", mode)) {
    step_with_tasks(mode);
  } else {
    step_in_team(mode, lock);
  }
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const int has_region = strstr("regions counted", arguments[1]) != NULL;
  omp_lock_t lock;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nested_lock);
  omp_set_dynamic(0);
  omp_set_num_threads(2);
  for (int index = 0; index < 3; ++index) {
    if (has_region) countwise_region_begin("around");
    step(arguments[1], &lock);
    if (has_region) countwise_region_end("around");
  }
  printf("worked %.6f\nresult %ld\n", (double)worked_ns / 1e9, result);
  return 0;
}
