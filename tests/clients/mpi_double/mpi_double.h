/* A double of an MPI library with one rank, for where there is no real one. It has MPICH's binary interface.
 */
#pragma once

enum { MPI_COMM_WORLD = 0x44000000 };

int MPI_Init(int* count, char*** arguments);
int MPI_Finalize(void);
/* Spins for *microseconds, and touches new pages as it does. */
int MPI_Wait(int* microseconds, void* status);
