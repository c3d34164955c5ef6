/* Usage: mpi_work MODE, on two ranks or more. Each prints the seconds that it spent at work, by its own
   clock.

   late       rank 1 works three times as long before each MPI_Allreduce on a duplicate of the world
   counted    as late, with known loops of 800 million instructions in all on two ranks
   even       all have the same work
   serial     rank 0 works alone in read_input, and then all share a fixed amount of work
   small      a ping-pong of 8 bytes between ranks 0 and 1, with no work
   large      reductions of 16 MB, with no work
   requests   the ranks work in turn, and wait in MPI_Wait
   arguments  MPI_IN_PLACE beside null types, MPI_PROC_NULL, a call that fails, and an intercommunicator
   threads    two threads of each rank exchange messages at once
   fork       a child that writes, and exits, between two barriers
   polls      as late, but the early rank polls and sleeps
   master     as late, with the reduction in the first of two OpenMP threads
   file       as late, but the ranks meet in a collective write
   abort      rank 1 calls MPI_Abort, while rank 0 waits
   kill       rank 1 is killed, while rank 0 waits */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../clients/known_loop.h"

static int rank, ranks;
static double worked;

static double seconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void work(double seconds) {
  const double began = seconds_now();
  while (seconds_now() - began < seconds) continue;
#pragma omp master
  worked += seconds_now() - began;
}

static void reduce_after_work(double seconds) {
  MPI_Comm duplicate;
  MPI_Comm_dup(MPI_COMM_WORLD, &duplicate);
  for (int step = 0; step < 4; ++step) {
    double numbers[3] = {1, 2, 3};
    work(seconds);
    MPI_Allreduce(MPI_IN_PLACE, numbers, 3, MPI_DOUBLE, MPI_SUM, duplicate); /* the line that waits */
  }
  MPI_Comm_free(&duplicate);
}

__attribute__((noinline)) static void read_input(void) {
  for (volatile long step = 0; step < 400000000; ++step) continue;
}

static void* exchange(void* tag) {
  double number = 0;
  for (const double end = MPI_Wtime() + 0.4; rank < 2 && number == 0;) {
    if (rank == 0) number = MPI_Wtime() > end;
    if (rank == 1) MPI_Recv(&number, 1, MPI_DOUBLE, 0, *(int*)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&number, 1, MPI_DOUBLE, 1 - rank, *(int*)tag, MPI_COMM_WORLD);
    if (rank == 0) MPI_Recv(&number, 1, MPI_DOUBLE, 1, *(int*)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return NULL;
}

static void work_in_turn(void) {
  for (int turn = 0, token = 0; turn < 4; ++turn) {
    MPI_Request request;
    if (rank == turn % 2) {
      work(0.2);
      MPI_Isend(&token, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    } else {
      MPI_Irecv(&token, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static int pass_odd_arguments(void) {
  int all[64] = {0}, counts[64], places[64], failures = 0;
  for (int index = 0; index < ranks; ++index) counts[index] = 1, places[index] = index;
  all[rank] = rank + 1;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, MPI_COMM_WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 5, MPI_DATATYPE_NULL, all, counts, places, MPI_INT, MPI_COMM_WORLD);
  if (rank == 0) MPI_Gather(MPI_IN_PLACE, 5, MPI_DATATYPE_NULL, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank != 0) MPI_Gather(&all[rank], 1, MPI_INT, NULL, 5, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  if (rank == 0)
    MPI_Scatterv(all, counts, places, MPI_INT, MPI_IN_PLACE, 5, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  if (rank != 0) MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, &all[rank], 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Send(all, 64, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  MPI_Comm alone, both;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0, 0, &alone);
  MPI_Intercomm_create(alone, 0, MPI_COMM_WORLD, rank == 0, 0, &both);
  MPI_Bcast(all, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, both);
  MPI_Comm_set_errhandler(alone, MPI_ERRORS_RETURN);
  failures += MPI_Ssend(all, 1, MPI_INT, ranks, 0, alone) == MPI_SUCCESS;
  for (int index = 0; index < ranks; ++index) failures += all[index] != index + 1;
  return failures;
}

static int fork_a_child(void) {
  int status = 1;
  MPI_Barrier(MPI_COMM_WORLD);
  const pid_t child = fork();
  if (child == 0) _exit(write(STDOUT_FILENO, "child\n", 6) != 6);
  waitpid(child, &status, 0);
  return status + MPI_Barrier(MPI_COMM_WORLD);
}

static void meet_otherwise(const char* mode) {
  MPI_File file = MPI_FILE_NULL;
  if (mode[0] == 'f')
    MPI_File_open(MPI_COMM_WORLD, "written", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  for (int step = 0; step < 4; ++step) {
#pragma omp parallel num_threads(mode[0] == 'm' ? 2 : 1)
    {
      work(rank == 1 ? 0.3 : 0.1);
#pragma omp master
      if (mode[0] == 'p') {
        MPI_Request request;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done;)
          usleep(500);
      } else {
        mode[0] == 'f'
            ? MPI_File_write_ordered(file, &step, 1, MPI_INT, MPI_STATUS_IGNORE) + MPI_File_set_size(file, 64)
            : MPI_Barrier(MPI_COMM_WORLD);
      }
    }
  }
  if (mode[0] == 'f') MPI_File_close(&file);
}

static int run(const char* mode) {
  static int tags[] = {1, 2};
  if (strcmp(mode, "arguments") == 0) return pass_odd_arguments();
  if (strcmp(mode, "fork") == 0) return fork_a_child();
  if (strcmp(mode, "late") == 0 || strcmp(mode, "even") == 0)
    reduce_after_work(rank == 1 || mode[0] == 'e' ? 0.3 : 0.1);
  for (int step = 0; step < 4 && strcmp(mode, "counted") == 0; ++step) {
    known_loop(rank == 1 ? 75000000 : 25000000);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (strcmp(mode, "serial") == 0) {
    if (rank == 0) read_input();
    reduce_after_work(0.15 / ranks);
  }
  if (strstr("polls master file", mode)) meet_otherwise(mode);
  if (strcmp(mode, "small") == 0) exchange(&tags[0]);
  if (strcmp(mode, "requests") == 0) work_in_turn();
  if (strcmp(mode, "large") == 0) {
    static double numbers[2 << 20];
    for (int step = 0; step < 20; ++step)
      MPI_Allreduce(MPI_IN_PLACE, numbers, 2 << 20, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (strcmp(mode, "threads") == 0) {
    pthread_t other;
    pthread_create(&other, NULL, exchange, &tags[1]);
    exchange(&tags[0]);
    pthread_join(other, NULL);
  }
  if (strcmp(mode, "abort") == 0 || strcmp(mode, "kill") == 0) {
    if (rank == 1) work(0.3), mode[0] == 'a' ? MPI_Abort(MPI_COMM_WORLD, 9) : raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return 0;
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  int provided = 0;
  MPI_Init_thread(&count, &arguments,
                  strcmp(arguments[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int failures = run(arguments[1]);
  MPI_Finalize();
  printf("worked%d %.6f\n", rank, worked);
  return failures;
}
