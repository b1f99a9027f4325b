! Sums a matrix by rows and by columns. In Fortran it is the columns that lie together in memory.
module sums
  implicit none
  integer, parameter :: n = 1024
  real(8), volatile :: cells(n, n)
contains
  real(8) function by_rows() result(total)
    integer :: i, j
    total = 0
    do i = 1, n
      do j = 1, n
        total = total + cells(i, j) ! line: rows
      end do
    end do
  end function

  real(8) function by_columns() result(total)
    integer :: i, j
    total = 0
    do j = 1, n
      do i = 1, n
        total = total + cells(i, j) ! line: columns
      end do
    end do
  end function
end module

program matrix
  use sums
  cells = 1 ! untouched, they would all lie in one page of zeros
  print *, by_rows() + by_columns()
end program
