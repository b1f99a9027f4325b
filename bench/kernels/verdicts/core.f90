! Fortran that waits for the core: chains, divisions, calls, scalar code and branches.
module core
  use driver
  implicit none

contains

  real(8) function residual(a, b)
    real(8), contiguous, intent(in) :: a(:), b(:)

    residual = sum((a - b)**2) ! culprit: residual
  end function

  subroutine run_residual(cured) bind(c)
    logical(c_bool), value :: cured
    integer(8), parameter :: n = 1536
    real(8) :: a(n), b(n)

    call fill_doubles(a, n)
    call fill_doubles(b, n)

    call declare(truth(elements=n, flops=3, trip_count=n, stride_bytes=8, footprint_bytes=16 * n, &
                       fits_l1=.true.))
    do while (next_pass())
      call keep(residual(a, b))
    end do
  end subroutine

  subroutine substitute(x, lower, right, n, systems)
    integer, intent(in) :: n, systems
    real(8), intent(inout) :: x(n, systems)
    real(8), intent(in) :: lower(n), right(n)
    integer :: i, s

    do s = 1, systems
      do i = 2, n
        x(i, s) = right(i) - lower(i) * x(i - 1, s) ! culprit: substitution
      end do
    end do
  end subroutine

  subroutine substitute_together(x, lower, right, n, systems)
    integer, intent(in) :: n, systems
    real(8), intent(inout) :: x(n, systems)
    real(8), intent(in) :: lower(n), right(n)
    integer :: i, s

    do i = 2, n
      do s = 1, systems
        x(i, s) = right(i) - lower(i) * x(i - 1, s)
      end do
    end do
  end subroutine

  subroutine run_substitution(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: n = 450, systems = 6
    real(8) :: x(n, systems), lower(n), right(n)

    call fill_doubles(x, size(x, kind=8))
    call fill_doubles(lower, size(lower, kind=8))
    call fill_doubles(right, size(right, kind=8))
    lower = lower / 3

    call declare(truth(elements=(n - 1) * systems, flops=2, trip_count=n - 1, stride_bytes=8, &
                       footprint_bytes=24 * n, fits_l1=.true.))
    do while (next_pass())
      if (cured) then
        call substitute_together(x, lower, right, n, systems)
      else
        call substitute(x, lower, right, n, systems)
      end if
      call keep(x(7, systems))
    end do
  end subroutine

  subroutine velocities(rho, mx, my, mz, u, v, w, n)
    integer, intent(in) :: n
    real(8), intent(in) :: rho(n), mx(n), my(n), mz(n)
    real(8), intent(out) :: u(n), v(n), w(n)
    integer :: i

    do i = 1, n
      u(i) = mx(i) / rho(i) ! culprit: velocities
      v(i) = my(i) / rho(i) ! culprit: velocities
      w(i) = mz(i) / rho(i) ! culprit: velocities
    end do
  end subroutine

  subroutine velocities_by_volume(rho, mx, my, mz, u, v, w, n)
    integer, intent(in) :: n
    real(8), intent(in) :: rho(n), mx(n), my(n), mz(n)
    real(8), intent(out) :: u(n), v(n), w(n)
    real(8) :: volume
    integer :: i

    do i = 1, n
      volume = 1 / rho(i)
      u(i) = mx(i) * volume
      v(i) = my(i) * volume
      w(i) = mz(i) * volume
    end do
  end subroutine

  subroutine run_velocities(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: n = 480
    real(8) :: q(n, 4), u(n), v(n), w(n)

    call fill_doubles(q, size(q, kind=8))

    call declare(truth(elements=n, flops=3, trip_count=n, stride_bytes=8, footprint_bytes=56 * n, &
                       fits_l1=.true.))
    do while (next_pass())
      if (cured) then
        call velocities_by_volume(q(:, 1), q(:, 2), q(:, 3), q(:, 4), u, v, w, n)
      else
        call velocities(q(:, 1), q(:, 2), q(:, 3), q(:, 4), u, v, w, n)
      end if
      call keep(w(7))
    end do
  end subroutine

  subroutine reaction_rates(coldness, rate)
    real(8), contiguous, intent(in) :: coldness(:)
    real(8), contiguous, intent(out) :: rate(:)
    integer :: i

    do i = 1, size(rate)
      rate(i) = 3.5d4 * exp(-4.2d0 * coldness(i)) ! culprit: reaction_rates
    end do
  end subroutine

  subroutine run_reaction_rates(cured) bind(c)
    logical(c_bool), value :: cured
    integer(8), parameter :: n = 1024
    real(8) :: coldness(n), rate(n)

    call fill_doubles(coldness, n)

    call declare(truth(elements=n, trip_count=n, stride_bytes=8))
    do while (next_pass())
      call reaction_rates(coldness, rate)
      call keep(rate(7))
    end do
  end subroutine

  subroutine leapfrog(next, now, last, c)
    real(4), intent(out) :: next(:)
    real(4), intent(in) :: now(:), last(:)
    real(4), value :: c
    integer :: i

    do i = 1, size(next) ! culprit: assumed_shape debug_leapfrog
      next(i) = c * now(i) - last(i) ! culprit: assumed_shape debug_leapfrog
    end do
  end subroutine

  subroutine run_assumed_shape(cured) bind(c)
    logical(c_bool), value :: cured
    integer(8), parameter :: n = 2048
    real(4) :: next(n), now(n), last(n)

    call fill_floats(now, n)
    call fill_floats(last, n)

    call declare(truth(elements=n, flops=2, trip_count=n, stride_bytes=4, footprint_bytes=12 * n, &
                       fits_l1=.true.))
    do while (next_pass())
      call leapfrog(next, now, last, 1.9)
      call keep(dble(next(7)))
    end do
  end subroutine

  subroutine run_debug_leapfrog(cured) bind(c)
    logical(c_bool), value :: cured

    call run_assumed_shape(cured)
  end subroutine

  subroutine upwind(wind, q, flux, n)
    integer, intent(in) :: n
    real(4), intent(in) :: wind(n), q(n + 1)
    real(4), intent(out) :: flux(n)
    integer :: i

    do i = 1, n
      if (wind(i) > 0) then ! culprit: upwind
        flux(i) = wind(i) * q(i)
      else
        flux(i) = wind(i) * q(i + 1)
      end if
    end do
  end subroutine

  subroutine upwind_without_branch(wind, q, flux, n)
    integer, intent(in) :: n
    real(4), intent(in) :: wind(n), q(n + 1)
    real(4), intent(out) :: flux(n)
    integer :: i

    do i = 1, n
      flux(i) = 0.5 * ((wind(i) + abs(wind(i))) * q(i) + (wind(i) - abs(wind(i))) * q(i + 1))
    end do
  end subroutine

  subroutine run_upwind(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: n = 60000
    real(4), allocatable :: wind(:), q(:), flux(:)

    allocate(wind(n), q(n + 1), flux(n))
    call fill_floats(wind, size(wind, kind=8))
    call fill_floats(q, size(q, kind=8))
    wind = wind - 1.5

    call declare(truth(elements=n, trip_count=n, stride_bytes=4, footprint_bytes=12 * n))
    do while (next_pass())
      if (cured) then
        call upwind_without_branch(wind, q, flux, n)
      else
        call upwind(wind, q, flux, n)
      end if
      call keep(dble(flux(7)))
    end do
  end subroutine
end module
