! Rank 1 has three times the work of rank 0, in a routine that has a prefix of Open MPI's.
subroutine opal_opacity(x, seconds)
  implicit none
  real(8) :: x
  real :: seconds, start, now
  integer :: i

  call cpu_time(start)
  now = start
  do while (now < start + seconds)
    do i = 1, 1000000
      x = x * 1.0000001d0 + 1d-9
    end do
    call cpu_time(now)
  end do
end subroutine

program star
  use mpi
  implicit none
  real(8) :: x
  integer :: rank, error

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  x = 1
  call opal_opacity(x, 0.15 * (1 + 2 * rank))
  call mpi_barrier(mpi_comm_world, error)
  call mpi_finalize(error)
  if (x == 0) stop 1
end program
