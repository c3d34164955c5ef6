! Counts a small computation through PAPI. Nothing here is particular to countwise.
! Build: gfortran -cpp -ffree-line-length-none count.f90 $(pkg-config --cflags --libs papi)
program count
  implicit none
#include "f90papi.h"
  integer, parameter :: length = 1000000
  character(len=32) :: events(2) = [character(len=32) :: 'PAPI_TOT_INS', 'PAPI_TOT_CYC']
  integer(kind=8) :: counts(2)
  real(kind=8), save :: numbers(length)
  real(kind=8) :: total
  integer :: set = PAPI_NULL, status = PAPI_VER_CURRENT, i

  call PAPIF_library_init(status)
  call check('PAPIF_library_init')
  call PAPIF_query_named_event(events(1), status)
  if (status /= PAPI_OK) then
    print '(a)', 'This machine has no hardware counters, as is usual in a virtual machine. Counting software events.'
    events = [character(len=32) :: 'perf::TASK-CLOCK', 'perf::PAGE-FAULTS']
  end if
  call PAPIF_create_eventset(set, status)
  call check('PAPIF_create_eventset')
  do i = 1, size(events)
    call PAPIF_add_named_event(set, events(i), status)
    call check(events(i))
  end do

  call PAPIF_start(set, status)
  call check('PAPIF_start')
  do i = 1, length
    numbers(i) = 1d0 / i
  end do
  total = sum(numbers)
  call PAPIF_stop(set, counts, status)
  call check('PAPIF_stop')

  print '(a, f0.3)', 'Fortran: the sum is ', total
  print '(i12, 1x, a)', (counts(i), trim(events(i)), i = 1, size(events))

contains

  subroutine check(what)
    character(len=*), intent(in) :: what
    if (status >= PAPI_OK) return
    print '(a, ": PAPI error ", i0)', trim(what), status
    error stop 1
  end subroutine check
end program count
