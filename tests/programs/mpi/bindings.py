"""Two ranks exchange 80 and 88 bytes five times, on a communicator in which they change places."""
from array import array

from mpi4py import MPI

rank = MPI.COMM_WORLD.rank
reversed_world = MPI.COMM_WORLD.Split(0, -rank)
out, room = array("d", [rank + 1] * 100), array("d", [0] * 100)

for _ in range(5):
    MPI.Request.Waitall([reversed_world.Irecv(room, MPI.ANY_SOURCE, 0),
                         reversed_world.Isend([out, 10 + rank, MPI.DOUBLE], rank, 0)])

reversed_world.Allreduce(MPI.IN_PLACE, [out, 3, MPI.DOUBLE])
MPI.COMM_WORLD.Barrier()
assert out[0] == 3
