! As two_callers.c. GCC inlines some of these, which must still show as frames.
module two_callers_work
  implicit none
  integer(8), volatile :: product = 3, calls = 0
contains
  subroutine leaf(steps)
    integer(8), intent(in) :: steps
    integer(8) :: step
    do step = 1, steps
      product = ieor(product, step)
    end do
  end subroutine

  subroutine often(part)
    integer(8), intent(in) :: part
    call leaf(9*part)
    calls = calls + 1
  end subroutine

  subroutine seldom(part)
    integer(8), intent(in) :: part
    call leaf(part)
    calls = calls + 2
  end subroutine
end module

program two_callers
  use two_callers_work
  implicit none
  character(20) :: word
  integer(8) :: millions, done, turn, part
  call get_command_argument(1, word)
  read (word, *) millions
  done = 0
  turn = 0
  do while (done < millions*100000)
    part = 20000 + mod(turn*7919, 20000_8)
    call often(part)
    call seldom(part)
    done = done + part
    turn = turn + 1
  end do
end program
