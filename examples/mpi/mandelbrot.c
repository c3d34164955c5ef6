/* The area of the Mandelbrot set, with MPI between rows and OpenMP along each. It knows nothing of countwise.
   Each rank takes one block of rows, and those near the real axis take far longer.
   -DFIXED deals them out in turn.
   Build: mpicc -O2 -g -fopenmp mandelbrot.c -o mandelbrot */
#include <mpi.h>
#include <stdio.h>

enum { ROWS = 600, COLUMNS = 1200, ITERATIONS = 1500 };
static const double left = -2, width = 2.5, height = 1.25;

static int is_inside(double real, double imaginary) {
  double x = 0;
  double y = 0;
  for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
    const double next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
    if (x * x + y * y > 4) return 0;
  }
  return 1;
}

static long count_row(int row) {
  long inside = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : inside)
  for (int column = 0; column < COLUMNS; ++column)
    inside += is_inside(left + width * (column + 0.5) / COLUMNS, height * (row + 0.5) / ROWS);
  return inside;
}

int main(int argc, char** argv) {
  int threading = 0;
  int rank = 0;
  int ranks = 1;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  long here = 0;
#ifdef FIXED
  for (int row = rank; row < ROWS; row += ranks) here += count_row(row);
#else
  for (int row = ROWS * rank / ranks; row < ROWS * (rank + 1) / ranks; ++row) here += count_row(row);
#endif

  long total = 0;
  MPI_Allreduce(&here, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("area: %.4f\n", 2 * width * height * (double)total / (ROWS * COLUMNS));
  return MPI_Finalize();
}
