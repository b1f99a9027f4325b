! Each loop's first line says "loop +LINES FUNCTION": it ends that many lines further on.
subroutine relax(n, a, b)
  integer :: n, i, j
  real(8) :: a(n, n), b(n, n)

  !$omp parallel do
  do j = 1, n
    !$omp simd
    do i = 1, n ! loop +4 relax
      ! The first line with code is the second of the statement.
      a(i, j) = 1 / &
                (b(i, j) + a(i, j))
    end do
  end do
end subroutine

subroutine shrink(n, a)
  integer :: n, j
  real(8) :: a(n, n)

  do j = 1, n
    a(:, j) = sqrt(a(:, j)) ! loop +0 shrink
  end do
end subroutine

program statements
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: n, step

  n = 256 + command_argument_count()
  allocate (a(n, n), b(n, n), source=1d0)
  do step = 1, 400
    call relax(n, a, b)
    call shrink(n, a)
  end do
  if (a(1, 1) < 0) stop 1
end program
