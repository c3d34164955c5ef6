! countwise's regions for Fortran 2003 and later. It is installed as source, since a compiled module suits only
! one compiler: compile it with your program. countwise.h describes each call.
! `status` is 0, or -1 after a failure. Blanks around a name are ignored.
module countwise
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: countwise_region_begin, countwise_region_end, countwise_region_read, countwise_regions_write
  public :: countwise_last_error, countwise_regions_enable, countwise_name_data

  integer, parameter, public :: COUNTWISE_EXACT = 0, COUNTWISE_ESTIMATED = 1, COUNTWISE_SUSPECT = 2, &
                                COUNTWISE_NOT_MEASURED = 3

  type, bind(c), public :: countwise_reading
    real(c_double) :: value
    real(c_double) :: coverage
    integer(c_long_long) :: count
    integer(c_int) :: status
  end type countwise_reading

  interface
    integer(c_int) function c_begin(region) bind(c, name='countwise_region_begin')
      import
      character(kind=c_char), intent(in) :: region(*)
    end function c_begin

    integer(c_int) function c_end(region) bind(c, name='countwise_region_end')
      import
      character(kind=c_char), intent(in) :: region(*)
    end function c_end

    integer(c_int) function c_read(region, name, reading) bind(c, name='countwise_region_read')
      import
      character(kind=c_char), intent(in) :: region(*), name(*)
      type(countwise_reading), intent(out) :: reading
    end function c_read

    integer(c_int) function c_write() bind(c, name='countwise_regions_write')
      import
    end function c_write

    integer(c_int) function c_enable(on) bind(c, name='countwise_regions_enable')
      import
      integer(c_int), value :: on
    end function c_enable

    subroutine c_name_data(start, bytes, name) bind(c, name='countwise_name_data')
      import
      type(c_ptr), value :: start
      integer(c_size_t), value :: bytes
      character(kind=c_char), intent(in) :: name(*)
    end subroutine c_name_data

    type(c_ptr) function c_last_error() bind(c, name='countwise_last_error')
      import
    end function c_last_error

    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function c_length
  end interface

contains

  ! Recursive, so that each thread has its own variables even without the compiler's OpenMP option.
  recursive subroutine countwise_region_begin(region, status)
    character(len=*), intent(in) :: region
    integer, intent(out), optional :: status
    character(kind=c_char, len=len(region) + 1) :: text
    call terminate(region, text)
    call pass_on(c_begin(text), status)
  end subroutine countwise_region_begin

  recursive subroutine countwise_region_end(region, status)
    character(len=*), intent(in) :: region
    integer, intent(out), optional :: status
    character(kind=c_char, len=len(region) + 1) :: text
    call terminate(region, text)
    call pass_on(c_end(text), status)
  end subroutine countwise_region_end

  recursive subroutine countwise_region_read(region, name, reading, status)
    character(len=*), intent(in) :: region, name
    type(countwise_reading), intent(out) :: reading
    integer, intent(out), optional :: status
    call pass_on(c_read(region // c_null_char, name // c_null_char, reading), status)
  end subroutine countwise_region_read

  recursive subroutine countwise_regions_write(status)
    integer, intent(out), optional :: status
    call pass_on(c_write(), status)
  end subroutine countwise_regions_write

  recursive subroutine countwise_regions_enable(on, were_on)
    logical, intent(in) :: on
    logical, intent(out), optional :: were_on
    integer(c_int) :: earlier
    earlier = c_enable(merge(1_c_int, 0_c_int, on))
    if (present(were_on)) were_on = earlier /= 0
  end subroutine countwise_regions_enable

  ! As in: call countwise_name_data(c_loc(pool(first)), 8_c_size_t * count, 'pressure')
  recursive subroutine countwise_name_data(start, bytes, name)
    type(c_ptr), intent(in) :: start
    integer(c_size_t), intent(in) :: bytes
    character(len=*), intent(in) :: name
    character(kind=c_char, len=len(name) + 1) :: text
    call terminate(trim(adjustl(name)), text(:len_trim(adjustl(name)) + 1))
    call c_name_data(start, bytes, text)
  end subroutine countwise_name_data

  recursive function countwise_last_error() result(message)
    character(len=:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(c_last_error(), letters, [c_length(c_last_error())])
    allocate(character(len=size(letters)) :: message)
    do i = 1, size(letters)
      message(i:i) = letters(i)
    end do
  end function countwise_last_error

  ! Concatenation would allocate, inside the region.
  recursive subroutine terminate(name, text)
    character(len=*), intent(in) :: name
    character(kind=c_char, len=*), intent(out) :: text
    text(:len(name)) = name
    text(len(text):) = c_null_char
  end subroutine terminate

  recursive subroutine pass_on(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: status
    if (present(status)) status = outcome
  end subroutine pass_on
end module countwise
