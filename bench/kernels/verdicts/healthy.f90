! Fortran with nothing to cure.
module healthy
  use driver
  implicit none

contains

  subroutine heat(old, new, m, n)
    integer, intent(in) :: m, n
    real(4), intent(in) :: old(0:m + 1, 0:n + 1)
    real(4), intent(out) :: new(m, n)
    real(4) :: across
    integer :: i, j

    do j = 1, n
      do i = 1, m
        across = old(i - 1, j) + old(i + 1, j)
        new(i, j) = 0.25 * (across + old(i, j - 1) + old(i, j + 1)) ! healthy: small_stencil
      end do
    end do
  end subroutine

  subroutine run_small_stencil(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: m = 512, n = 5
    real(4) :: old(0:m + 1, 0:n + 1), new(m, n)

    call fill_floats(old, size(old, kind=8))

    call declare(truth(elements=m * n, flops=4, trip_count=m, stride_bytes=4, &
                       footprint_bytes=16 * m, fits_l1=.true.))
    do while (next_pass())
      call heat(old, new, m, n)
    end do
  end subroutine

  subroutine equation_of_state(density, salt, warmth)
    real(8), contiguous, intent(out) :: density(:)
    real(8), contiguous, intent(in) :: salt(:), warmth(:)
    real(8) :: t, fresh, saline
    integer :: i

    do i = 1, size(density)
      t = warmth(i)
      fresh = 999.8d0 + t * (6.8d-2 + t * (9.1d-3 + t * (1.1d-4 + t * (1.2d-6 + t * 6.5d-9))))
      saline = 0.82d0 + t * (4.1d-3 + t * (7.6d-5 + t * (8.2d-7 + t * 5.4d-9)))
      density(i) = fresh + salt(i) * saline ! healthy: sea_water
    end do
  end subroutine

  ! Its data is in the second cache, which keeps up with this much arithmetic.
  subroutine run_sea_water(cured) bind(c)
    logical(c_bool), value :: cured
    integer(8), parameter :: n = 8000
    real(8), allocatable :: density(:), salt(:), warmth(:)

    allocate(density(n), salt(n), warmth(n))
    call fill_doubles(salt, n)
    call fill_doubles(warmth, n)

    call declare(truth(elements=n, flops=20, trip_count=n, stride_bytes=8, footprint_bytes=24 * n))
    do while (next_pass())
      call equation_of_state(density, salt, warmth)
    end do
  end subroutine
end module
