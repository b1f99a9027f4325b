! Fortran that waits for memory: strides, conflicts, streams, gathers and atomics.
module memory
  use driver
  implicit none

  real(8), allocatable :: pressure(:, :, :), gradient(:, :, :)

contains

  subroutine smooth(old, new)
    real(8), intent(in) :: old(:, :)
    real(8), intent(inout) :: new(:, :)
    integer :: i, j

    do i = 2, size(old, 1) - 1
      do j = 1, size(old, 2)
        new(i, j) = 0.5d0 * (old(i - 1, j) + old(i + 1, j)) ! culprit: row_order
      end do
    end do
  end subroutine

  subroutine smooth_by_columns(old, new)
    real(8), intent(in) :: old(:, :)
    real(8), intent(inout) :: new(:, :)
    integer :: i, j

    do j = 1, size(old, 2)
      do i = 2, size(old, 1) - 1
        new(i, j) = 0.5d0 * (old(i - 1, j) + old(i + 1, j))
      end do
    end do
  end subroutine

  subroutine run_row_order(cured) bind(c)
    logical(c_bool), value :: cured
    integer(8), parameter :: m = 900, n = 2000
    real(8), allocatable :: old(:, :), new(:, :)

    allocate(old(m, n), new(m, n))
    call fill_doubles(old, m * n)
    call fill_doubles(new, m * n)

    call declare(truth(elements=(m - 2) * n, flops=2, trip_count=n, stride_bytes=8 * m))
    do while (next_pass())
      if (cured) then
        call smooth_by_columns(old, new)
      else
        call smooth(old, new)
      end if
      call keep(new(7, 7))
    end do
  end subroutine

  subroutine vertical_gradient(nx, ny, nz)
    integer, intent(in) :: nx, ny, nz
    integer :: i, j, k

    do i = 1, nx
      do j = 1, ny
        do k = 1, nz
          gradient(i, j, k) = 9.81d0 * pressure(i, j, k) + 1 ! culprit: vertical_columns
        end do
      end do
    end do
  end subroutine

  subroutine vertical_gradient_by_levels(nx, ny, nz)
    integer, intent(in) :: nx, ny, nz
    integer :: i, j, k

    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          gradient(i, j, k) = 9.81d0 * pressure(i, j, k) + 1
        end do
      end do
    end do
  end subroutine

  subroutine run_vertical_columns(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: nx = 110, ny = 90, nz = 200
    integer(8), parameter :: cells = nx * ny * nz

    allocate(pressure(nx, ny, nz), gradient(nx, ny, nz))
    call fill_doubles(pressure, cells)
    call fill_doubles(gradient, cells)

    call declare(truth(elements=cells, flops=2, trip_count=nz, stride_bytes=8 * nx * ny, &
                       footprint_bytes=2 * 64 * nz))
    do while (next_pass())
      if (cured) then
        call vertical_gradient_by_levels(nx, ny, nz)
      else
        call vertical_gradient(nx, ny, nz)
      end if
      call keep(gradient(7, 7, 7))
    end do
  end subroutine

  subroutine transpose_block(a, b, leading, n)
    integer, intent(in) :: leading, n
    real(8), intent(in) :: a(leading, n)
    real(8), intent(inout) :: b(leading, n)
    integer :: i, j

    do j = 1, n
      do i = 1, n
        b(j, i) = a(i, j) ! culprit: power_of_two
      end do
    end do
  end subroutine

  ! The twin pads the leading dimension.
  subroutine run_power_of_two(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: n = 192
    real(8), allocatable :: a(:, :), b(:, :)
    integer :: leading

    leading = merge(520, 512, logical(cured))
    allocate(a(leading, n), b(leading, n))
    call fill_doubles(a, size(a, kind=8))
    call fill_doubles(b, size(b, kind=8))

    call declare(truth(elements=n * n, bytes=16, trip_count=n, stride_bytes=8 * 512, &
                       footprint_bytes=(64 + 8) * n))
    do while (next_pass())
      call transpose_block(a, b, leading, n)
      call keep(b(1, 7))
    end do
  end subroutine

  subroutine density(f, rho, leading, n)
    integer, intent(in) :: leading, n
    real(4), intent(in) :: f(leading, 27)
    real(4), intent(out) :: rho(n)
    real(4) :: a, b, c, d, e
    integer :: i

    do i = 1, n
      a = f(i, 1) + f(i, 2) + f(i, 3) + f(i, 4) + f(i, 5) + f(i, 6) ! culprit: lattice_streams
      b = f(i, 7) + f(i, 8) + f(i, 9) + f(i, 10) + f(i, 11) + f(i, 12) ! culprit: lattice_streams
      c = f(i, 13) + f(i, 14) + f(i, 15) + f(i, 16) + f(i, 17) ! culprit: lattice_streams
      d = f(i, 18) + f(i, 19) + f(i, 20) + f(i, 21) + f(i, 22) ! culprit: lattice_streams
      e = f(i, 23) + f(i, 24) + f(i, 25) + f(i, 26) + f(i, 27) ! culprit: lattice_streams
      rho(i) = a + b + c + d + e ! culprit: lattice_streams
    end do
  end subroutine

  ! Every stride is one element, but the 27 streams share a set. The twin pads them apart.
  subroutine run_lattice_streams(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: n = 256
    real(4), allocatable :: f(:, :), rho(:)
    integer :: leading, direction

    leading = merge(4096 + 272, 4096, logical(cured))
    allocate(f(leading, 27), rho(n))
    do direction = 1, 27
      call fill_floats(f(:, direction), int(n, 8))
    end do

    call declare(truth(elements=n, flops=26, trip_count=n, stride_bytes=4, footprint_bytes=112 * n))
    do while (next_pass())
      call density(f, rho, leading, n)
      call keep(dble(rho(7)))
    end do
  end subroutine

  subroutine kick(velocity, force, mass, dt)
    real(8), contiguous, intent(inout) :: velocity(:)
    real(8), contiguous, intent(in) :: force(:), mass(:)
    real(8), value :: dt

    velocity = velocity + dt * force * mass ! culprit: array_update
  end subroutine

  ! The twin takes all steps on one block before it goes on to the next.
  subroutine run_array_update(cured) bind(c)
    logical(c_bool), value :: cured
    integer(8), parameter :: n = 8 * 1024 * 1024, steps = 8
    real(8), allocatable :: velocity(:), force(:), mass(:)
    integer(8) :: length, first, last, step

    allocate(velocity(n), force(n), mass(n))
    call fill_doubles(velocity, n)
    call fill_doubles(force, n)
    call fill_doubles(mass, n)
    length = merge(1024_8, n, logical(cured))

    call declare(truth(elements=n * steps, flops=3, trip_count=n, stride_bytes=8, &
                       footprint_bytes=24 * n))
    do while (next_pass())
      do first = 1, n, length
        last = first + length - 1
        do step = 1, steps
          call kick(velocity(first:last), force(first:last), mass(first:last), 1d-3)
        end do
      end do
      call keep(velocity(7))
    end do
  end subroutine

  subroutine deposit(grid, cell, charge)
    real(8), intent(inout) :: grid(0:)
    integer, intent(in) :: cell(:)
    real(8), intent(in) :: charge(:)
    integer :: p

    do p = 1, size(cell)
      grid(cell(p)) = grid(cell(p)) + charge(p) ! culprit: deposit
    end do
  end subroutine

  ! The twin numbers the cells in the order of the particles.
  subroutine run_deposit(cured) bind(c)
    logical(c_bool), value :: cured
    integer, parameter :: cells = 8000000, particles = 1000000
    real(8), allocatable :: grid(:), charge(:)
    integer, allocatable :: cell(:)
    real(8) :: before
    integer :: p

    allocate(grid(0:cells - 1), charge(particles), cell(particles))
    call fill_doubles(grid, int(cells, 8))
    call fill_doubles(charge, int(particles, 8))
    call fill_indices(cell, int(particles, 8), cells - 1)
    if (cured) cell = [(p - 1, p = 1, particles)]
    cell(particles) = cells - 1
    before = grid(cells - 1)

    call declare(truth(elements=particles, flops=1, trip_count=particles))
    do while (next_pass())
      call deposit(grid, cell, charge)
      call keep(grid(cells - 1) - before)
    end do
  end subroutine
end module
