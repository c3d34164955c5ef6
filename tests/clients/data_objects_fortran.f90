! Fortran's objects, for `record --data`. A column is as large as any page, so writing to one is one page fault.
module data_objects_state
  implicit none
  integer, parameter :: column = 16384
  real :: weights(column, 0:31)
contains
  subroutine write_columns(array, columns)
    real, volatile :: array(column, 0:*)
    integer, intent(in) :: columns
    array(1, 1:columns) = 1
  end subroutine write_columns
end module data_objects_state

program data_objects_fortran
  use, intrinsic :: iso_c_binding
  use countwise
  use data_objects_state
  implicit none
  interface
    integer(c_int) function prctl(option, first, second, third, fourth) bind(c)
      import
      integer(c_long), value :: option, first, second, third, fourth
    end function prctl
  end interface
  integer(c_long), parameter :: no_huge_pages = 41, on = 1, unused = 0
  real, allocatable, volatile :: density(:, :), energy(:, :)
  real, allocatable, target :: pool(:, :)
  real :: left(column, 0:21), right(column, 0:11)
  common /halo/ left, right

  if (prctl(no_huge_pages, on, unused, unused, unused) /= 0) stop 1
  allocate (density(column, 0:81), &
            energy(column, 0:61))
  allocate (pool(column, 0:51))
  call countwise_name_data(c_loc(pool(1, 1)), 4_c_size_t * column * 15, ' velocity ')
  call write_columns(density, 80)
  call write_columns(energy, 60)
  call write_columns(pool, 50)
  call write_columns(weights, 30)
  call write_columns(left, 20)
  call write_columns(right, 10)
end program data_objects_fortran
