! The exchange of bindings.py, with mpif.h, or with -DUSE_MPI or -DUSE_F08.
program bindings
#if defined(USE_F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: reversed
#elif defined(USE_MPI)
  use mpi
  implicit none
  integer :: requests(2), reversed
#else
  implicit none
  include 'mpif.h'
  integer :: requests(2), reversed
#endif
  integer :: rank, turn, code
  double precision :: out(100), in(100)

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, code) ! line: MPI_Comm_split
  out = rank + 1

  do turn = 1, 5
    call MPI_Irecv(in, 100, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 0, reversed, requests(1), code) ! line: MPI_Irecv
    call MPI_Isend(out, 10 + rank, MPI_DOUBLE_PRECISION, rank, 0, reversed, requests(2), code) ! line: MPI_Isend
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, code) ! line: MPI_Waitall
  end do

  call MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_DOUBLE_PRECISION, MPI_SUM, reversed, code) ! line: MPI_Allreduce
  call MPI_Barrier(MPI_COMM_WORLD, code) ! line: MPI_Barrier
  if (code /= MPI_SUCCESS .or. out(1) /= 3) error stop
  call MPI_Finalize(code)
end program
