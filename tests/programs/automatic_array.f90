! automatic_array N: all time goes to `smooth`, below an automatic array of N numbers.
module smoothing
contains
  subroutine smooth(n, total)
    integer :: n, i, sweep
    real(8) :: total, work(n)
    do i = 1, n
      work(i) = i
    end do
    do sweep = 1, 100
      do i = 2, n
        work(i) = 0.5d0 * (work(i) + work(i - 1))
      end do
    end do
    total = total + work(n)
  end subroutine

  subroutine solver(n, total)
    integer :: n, step
    real(8) :: total
    do step = 1, 30
      call smooth(n, total)
    end do
  end subroutine
end module

program automatic_array
  use smoothing
  character(20) :: text
  integer :: n
  real(8) :: total = 0
  call get_command_argument(1, text)
  read (text, *) n
  call solver(n, total)
  print *, total
end program
