! As stalls.c, in Fortran.
module kernels
  implicit none
  integer, parameter :: large = 2**25, turns = 2**16, side = 4100
  integer, allocatable :: table(:), places(:)
  real(8), allocatable :: matrix(:, :)
  real(8) :: values(1024), results(1024)
  integer :: position = 1, round = 0
contains
  subroutine index_chase()
    integer :: i, at
    at = position
    do i = 1, turns
      at = table(at) ! stalls: index_chase
    end do
    position = at
  end subroutine

  subroutine gather()
    integer :: i, first, place
    integer(8) :: total
    first = mod(round, 31) * turns
    total = 0
    do i = 1, turns
      place = places(first + i)
      total = total + table(place) ! stalls: gather
    end do
    results(1) = total
  end subroutine

  subroutine row_sum()
    integer :: j, i
    real(8) :: total
    i = mod(round * 67, side) + 1
    total = 0
    do j = 1, side
      total = total + matrix(i, j) ! stalls: row_sum
    end do
    results(1) = total
  end subroutine

  subroutine float_division()
    integer :: i
    real(8) :: s
    s = 1
    do i = 1, size(values)
      s = values(i) / s ! stalls: float_division
    end do
    results(1) = s
  end subroutine

  subroutine recurrence()
    integer :: i
    do i = 2, size(values)
      results(i) = 0.5d0 * results(i - 1) + values(i) ! stalls: recurrence
    end do
  end subroutine

  subroutine math_call()
    integer :: i
    do i = 1, size(values)
      results(i) = tanh(values(i)) ! stalls: math_call
    end do
  end subroutine

  subroutine prepare()
    integer :: i
    allocate(table(large), places(32 * turns), matrix(side, side))
    ! A full-period congruential sequence, so one ring of all elements.
    do i = 1, large
      table(i) = int(mod(1664525_8 * (i - 1) + 1013904223_8, int(large, 8))) + 1
    end do
    do i = 1, size(places)
      position = table(position)
      places(i) = position
    end do
    matrix = 1
    results = 0
    values = [(0.3d0 + 0.1d0 * mod(i, 7), i = 1, size(values))]
  end subroutine

  subroutine repeat_for(kernel, seconds)
    interface
      subroutine kernel()
      end subroutine
    end interface
    real, intent(in) :: seconds
    real :: start, now
    integer :: i
    call cpu_time(start)
    now = start
    do while (now < start + seconds)
      do i = 1, 8
        round = round + 1
        call kernel()
      end do
      call cpu_time(now)
    end do
  end subroutine
end module

program stalls
  use kernels
  implicit none
  character(16) :: argument
  real :: seconds
  call get_command_argument(1, argument)
  read(argument, *) seconds
  seconds = seconds / 1000

  call prepare()
  call repeat_for(index_chase, seconds)
  call repeat_for(gather, seconds)
  call repeat_for(row_sum, seconds)
  call repeat_for(float_division, seconds)
  call repeat_for(recurrence, seconds)
  call repeat_for(math_call, seconds)
end program
