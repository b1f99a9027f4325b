! Macros, continued lines and directives, which move what gfortran reports.
#define step(v) v = v * 1.0000002d0 + 1d-9
#define KERNEL(name) subroutine name(x, n)
module awkward
  implicit none
contains
  KERNEL(first)
    real(8), intent(inout) :: x
    integer, intent(in) :: n
    integer :: i
    do i = 1, n ! it's a comment
      step(x)
    end do
  end subroutine
  subroutine &
      second(x, &
             n)
    real(8), intent(inout) :: x
    integer, intent(in) :: n
    integer :: i
    !$omp parallel do reduction(+:x)
    do i = 1, n
      x = x + &
          ! between the lines
          1d0 / i
    end do
    print *, 'x! ', x
  end subroutine
end module
