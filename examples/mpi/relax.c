/* The slow program of docs/walk-through.md. Build it with -DFIXED for the quick one.
   Build: mpicc -O2 -g relax.c -o relax $(pkg-config --cflags --libs countwise) */
#include <countwise.h>
#include <mpi.h>
#include <stdio.h>

enum { SIZE = 2048, SMALL = 128, STEPS = 10 };

static double grids[2][SIZE][SIZE];
static double basis[SMALL][SMALL];
static double modes[SMALL][SMALL];

static double mean_around(double (*grid)[SIZE], int row, int column) {
  return (grid[row - 1][column] + grid[row + 1][column] + grid[row][column - 1] + grid[row][column + 1]) / 4;
}

static void sweep(double (*now)[SIZE], double (*next)[SIZE]) {
  for (int outer = 1; outer < SIZE - 1; ++outer) {
    for (int inner = 1; inner < SIZE - 1; ++inner) {
#ifdef FIXED
      next[outer][inner] = mean_around(now, outer, inner);
#else
      next[inner][outer] = mean_around(now, inner, outer);
#endif
    }
  }
}

static void project(double (*grid)[SIZE]) {
  for (int row = 0; row < SMALL; ++row) {
    for (int term = 0; term < SMALL; ++term) {
      for (int column = 0; column < SMALL; ++column)
        modes[row][column] += basis[row][term] * grid[term][column];
    }
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int row = 0; row < SIZE; ++row) {
    for (int column = 0; column < SIZE; ++column)
      grids[0][row][column] = grids[1][row][column] = basis[row % SMALL][column % SMALL] = row % 7;
  }

  COUNTWISE_BEGIN("solve");
  for (int step = 0; step < STEPS; ++step) {
    double(*const next)[SIZE] = grids[1 - step % 2];
    COUNTWISE_BEGIN("sweep");
    sweep(grids[step % 2], next);
    COUNTWISE_END("sweep");
    COUNTWISE_BEGIN("project");
    project(next);
    COUNTWISE_END("project");
    COUNTWISE_BEGIN("exchange");
    MPI_Sendrecv(next[SIZE - 2], SIZE, MPI_DOUBLE, (rank + 1) % ranks, 0, next[0], SIZE, MPI_DOUBLE,
                 (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    COUNTWISE_END("exchange");
  }
  COUNTWISE_END("solve");

  if (rank == 0) printf("first mode: %.3f\n", modes[1][1]);
  return MPI_Finalize();
}
