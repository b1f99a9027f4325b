! One of the statement's four arrays is walked across its rows.
program rows
  implicit none
  integer, parameter :: n = 1024
  real(8), allocatable :: a(:, :), b(:, :), c(:, :), d(:, :)
  integer :: k

  allocate(a(n, n), b(n, n), c(n, n), d(n, n))
  a = 1
  b = 2
  c = 3
  d = 0
  do k = 1, 40
    call step(a, b, c, d, n)
  end do
  print *, d(3, 3)
end program

subroutine step(a, b, c, d, n)
  implicit none
  integer :: i, j, n
  real(8) :: a(n, n), b(n, n), c(n, n), d(n, n)

  do j = 1, n
    do i = 1, n
      d(i, j) = d(i, j) + a(i, j) * b(j, i) + c(i, j) ! line: strided
    end do
  end do
end subroutine
