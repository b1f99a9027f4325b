! The same 60, 30 and 10 percent as shares.c, of half a second.
module phases
  implicit none
  integer, volatile :: sink
contains
  real function now()
    call cpu_time(now)
  end function

  subroutine sixty(until)
    real, intent(in) :: until
    integer :: i
    do while (now() < until); do i = 1, 500000; sink = i; end do; end do ! line: sixty
  end subroutine

  subroutine thirty(until)
    real, intent(in) :: until
    integer :: i
    do while (now() < until); do i = 1, 500001; sink = i; end do; end do ! line: thirty
  end subroutine

  subroutine ten(until)
    real, intent(in) :: until
    integer :: i
    do while (now() < until); do i = 1, 500002; sink = i; end do; end do ! line: ten
  end subroutine
end module

program shares
  use phases
  call sixty(now() + 0.30)
  call thirty(now() + 0.15)
  call ten(now() + 0.05)
end program
