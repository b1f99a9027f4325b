/* Makes calls of every kind on three ranks, and says what they move.
 *
 * usage: every_call messages|unmatched */
#include "expected.h"

#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORED MPI_STATUS_IGNORE
#define ALL_IGNORED MPI_STATUSES_IGNORE

enum { ROOM = 1024, MANY = 200 };

static int out[ROOM], in[MANY][ROOM];

static void blocking(void)
{
    MPI_Status status;
    if (rank == 0) {
        CALL(Send, out, 250, MPI_INT, 1, 7, WORLD); /* line: a thousand bytes */
        moved(1, 1000, 0);
        CALL(Ssend, out, 0, MPI_INT, 2, 7, WORLD); /* line: no bytes */
    } else {
        CALL(Recv, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, &status);
        moved(0, 0, rank == 1 ? 1000 : 0);
        CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 7);
    }

    CALL(Sendrecv, out, 1 + rank, MPI_INT, next, 0, in, ROOM, MPI_INT, previous, 0, WORLD, IGNORED);
    moved(next, 4 + 4 * rank, 0);
    moved(previous, 0, 4 + 4 * previous);
    CALL(Sendrecv_replace, in, 3, MPI_DOUBLE, next, 0, previous, 0, WORLD, IGNORED);
    moved(next, 24, 0);
    moved(previous, 0, 24);

    MPI_Request request;
    CALL(Send, out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    CALL(Recv, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORED);
    CALL(Irecv, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    CALL(Wait, &request, IGNORED);
}

static void send_on(int count, MPI_Datatype type, int tag, long bytes)
{
    MPI_Request request;
    CALL(Isend, out, count, type, next, tag, WORLD, &request);
    moved(next, bytes, 0);
    CALL(Request_free, &request);
}

/* The first request is always null, so that indexes matter. */
static void post(MPI_Request *requests, int count)
{
    requests[0] = MPI_REQUEST_NULL;
    for (int i = 1; i < count; i++) {
        CALL(Irecv, in[i], ROOM, MPI_INT, i % 2 ? MPI_ANY_SOURCE : previous, i, WORLD,
             requests + i);
        moved(previous, 0, 4L * i);
    }
    for (int i = count - 1; i > 0; i--)
        send_on(i, MPI_INT, i, 4L * i);
}

static void completions(void)
{
    MPI_Request requests[MANY];
    MPI_Status statuses[4];
    int index, count, indexes[4], is_done;

    post(requests, MANY);
    CALL(Waitall, MANY, requests, ALL_IGNORED);

    post(requests, 4);
    do
        CALL(Waitany, 4, requests, &index, IGNORED);
    while (index != MPI_UNDEFINED);

    post(requests, 4);
    do
        CALL(Waitsome, 4, requests, &count, indexes, statuses);
    while (count != MPI_UNDEFINED);

    post(requests, 4);
    do
        CALL(Testsome, 4, requests, &count, indexes, ALL_IGNORED);
    while (count != MPI_UNDEFINED);

    post(requests, 4);
    do
        CALL(Testany, 4, requests, &index, &is_done, IGNORED);
    while (!is_done || index != MPI_UNDEFINED);

    post(requests, 4);
    do
        CALL(Testall, 4, requests, &is_done, statuses);
    while (!is_done);
    CHECK(statuses[3].MPI_TAG == 3);

    post(requests, 3);
    do
        CALL(Test, &requests[1], &is_done, IGNORED);
    while (!is_done);
    do
        CALL(Request_get_status, requests[2], &is_done, statuses);
    while (!is_done);
    CALL(Request_free, &requests[2]);

    CALL(Irecv, in, ROOM, MPI_INT, previous, 999, WORLD, requests);
    CALL(Cancel, requests);
    CALL(Wait, requests, statuses);
    MPI_Test_cancelled(statuses, &is_done);
    CHECK(is_done);
}

static void persistent(void)
{
    MPI_Request requests[2];
    CALL(Recv_init, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 300, WORLD, &requests[0]);
    CALL(Send_init, out, 5, MPI_INT, next, 300, WORLD, &requests[1]);

    for (int turn = 0; turn < 3; turn++) {
        CALL(Startall, 2, requests);
        moved(next, 20, 0);
        moved(previous, 0, 20);
        CALL(Waitall, 2, requests, ALL_IGNORED);
    }

    /* They are inactive now, so this completes nothing. */
    CALL(Waitall, 2, requests, ALL_IGNORED);
    CALL(Request_free, &requests[0]);
    CALL(Request_free, &requests[1]);
}

static void probes(void)
{
    /* Its gaps are not sent. */
    MPI_Datatype strided;
    MPI_Type_vector(6, 1, 3, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    send_on(2, strided, 400, 48);
    MPI_Type_free(&strided);
    send_on(7, MPI_INT, 401, 28);

    MPI_Message message;
    CALL(Probe, MPI_ANY_SOURCE, 400, WORLD, IGNORED);
    CALL(Mprobe, MPI_ANY_SOURCE, 400, WORLD, &message, IGNORED);
    CALL(Mrecv, in, ROOM, MPI_INT, &message, IGNORED);
    moved(previous, 0, 48);

    MPI_Request request;
    for (int is_found = 0; !is_found;)
        CALL(Improbe, MPI_ANY_SOURCE, 401, WORLD, &is_found, &message, IGNORED);
    CALL(Imrecv, in, ROOM, MPI_INT, &message, &request);
    moved(previous, 0, 28);
    CALL(Wait, &request, IGNORED);
}

/* Each turn has other ranks behind the same handle. Its receive outlives it. */
static void communicators(void)
{
    for (int turn = 0; turn < 2; turn++) {
        MPI_Comm ordered, copy;
        MPI_Request request;
        CALL(Comm_split, WORLD, 0, turn ? -rank : next, &ordered);
        CALL(Comm_idup, ordered, &copy, &request);
        CALL(Wait, &request, IGNORED);

        int place;
        MPI_Comm_rank(copy, &place);
        CALL(Irecv, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 0, copy, &request);
        moved(turn ? next : previous, 0, 8);
        CALL(Send, out, 2, MPI_INT, (place + 1) % ranks, 0, copy);
        moved(turn ? previous : next, 8, 0);

        CALL(Comm_free, &copy);
        CALL(Comm_free, &ordered);
        CALL(Wait, &request, IGNORED);
    }
}

/* Ranks 0 and 1 face rank 2. */
static void intercommunicator(void)
{
    MPI_Comm side, both;
    CALL(Comm_split, WORLD, rank / 2, 0, &side);
    CALL(Intercomm_create, side, 0, WORLD, rank < 2 ? 2 : 0, 500, &both);

    if (rank == 1) {
        CALL(Send, out, 3, MPI_INT, 0, 0, both);
        moved(2, 12, 0);
    } else if (rank == 2) {
        CALL(Recv, in, 3, MPI_INT, MPI_ANY_SOURCE, 0, both, IGNORED);
        moved(1, 0, 12);
    }

    const int roots[] = {MPI_PROC_NULL, MPI_ROOT, 1};
    CALL(Bcast, in, 5, MPI_INT, roots[rank], both);
    moved(NOBODY, rank == 1 ? 20 : 0, rank == 2 ? 20 : 0);
    CALL(Allgather, out, 1, MPI_INT, in, 1, MPI_INT, both);
    moved(NOBODY, rank == 2 ? 8 : 4, rank == 2 ? 8 : 4);

    CALL(Comm_free, &both);
    CALL(Comm_free, &side);
}

/* What only the root has to give is null elsewhere. */
static void rooted(void)
{
    int is_root = rank == 1, counts[] = {1, 2, 4}, starts[] = {0, 10, 20};
    int *root_counts = is_root ? counts : NULL;
    MPI_Datatype root_type = is_root ? MPI_INT : MPI_DATATYPE_NULL;
    MPI_Datatype other_type = is_root ? MPI_DATATYPE_NULL : MPI_INT;
    void *own = is_root ? MPI_IN_PLACE : out;

    CALL(Bcast, in, 10, MPI_INT, 1, WORLD);
    moved(NOBODY, is_root ? 80 : 0, is_root ? 0 : 40);
    CALL(Reduce, own, in, 3, MPI_INT, MPI_SUM, 1, WORLD);
    moved(NOBODY, is_root ? 0 : 12, is_root ? 24 : 0);
    CALL(Gather, own, 2, other_type, in, 2, root_type, 1, WORLD);
    moved(NOBODY, is_root ? 0 : 8, is_root ? 16 : 0);
    CALL(Gatherv, own, counts[rank], other_type, in, root_counts, starts, root_type, 1, WORLD);
    moved(NOBODY, is_root ? 0 : 4 * counts[rank], is_root ? 20 : 0);
    CALL(Scatterv, in, root_counts, starts, root_type, own, counts[rank], other_type, 1, WORLD);
    moved(NOBODY, is_root ? 20 : 0, is_root ? 0 : 4 * counts[rank]);
}

static void among_all(void)
{
    int counts[] = {1, 2, 4}, starts[] = {0, 16, 32}, own = counts[rank];
    MPI_Request request;

    out[0] = rank + 1;
    CALL(Allreduce, out, in, 6, MPI_INT, MPI_SUM, WORLD);
    moved(NOBODY, 24, 24);
    CHECK(in[0][0] == 6);
    CALL(Iallreduce, MPI_IN_PLACE, in, 2, MPI_INT, MPI_MAX, WORLD, &request);
    moved(NOBODY, 8, 8);
    CALL(Wait, &request, IGNORED);

    CALL(Allgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, starts, MPI_INT, WORLD);
    moved(NOBODY, 8 * own, 4 * (7 - own));
    CALL(Alltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 3, MPI_INT, WORLD);
    moved(NOBODY, 24, 24);

    int owns[] = {own, own, own};
    CALL(Ialltoallv, out, counts, starts, MPI_INT, in, owns, starts, MPI_INT, WORLD, &request);
    moved(NOBODY, 4 * (7 - own), 8 * own);
    CALL(Wait, &request, IGNORED);

    int ones[] = {1, 1, 1};
    MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
    MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    CALL(Alltoallw, out, ones, starts, types, in, ones, starts, own_types, WORLD);
    moved(NOBODY, 7 - own, 2 * own);

    CALL(Reduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    moved(NOBODY, 4 * (7 - own), 8 * own);
    CALL(Exscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    moved(NOBODY, rank < 2 ? 8 : 0, rank > 0 ? 8 : 0);
}

static void neighbours(void)
{
    MPI_Comm row, ring;
    int is_periodic = 0, weight = 1;

    CALL(Cart_create, WORLD, 1, &ranks, &is_periodic, 0, &row);
    CALL(Neighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, row);
    moved(NOBODY, rank == 1 ? 16 : 8, rank == 1 ? 16 : 8);

    CALL(Dist_graph_create_adjacent, WORLD, 1, &previous, &weight, 1, &next, &weight, MPI_INFO_NULL,
         0, &ring);
    CALL(Neighbor_allgather, out, 5, MPI_INT, in, 5, MPI_INT, ring);
    moved(NOBODY, 20, 20);

    CALL(Comm_free, &row);
    CALL(Comm_free, &ring);
}

static void newer_calls(void)
{
#if MPI_VERSION >= 4
    MPI_Request requests[2];
    MPI_Count counts[] = {1, 2, 4};
    MPI_Aint starts[] = {0, 16, 32};

    LARGE(Allgatherv, out, counts[rank], MPI_INT, in, counts, starts, MPI_INT, WORLD);
    moved(NOBODY, 8 * counts[rank], 4 * (7 - counts[rank]));

    CALL(Allreduce_init, out, in, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
    for (int turn = 0; turn < 2; turn++) {
        CALL(Start, requests);
        moved(NOBODY, 12, 12);
        CALL(Wait, requests, IGNORED);
    }
    CALL(Request_free, requests);

    CALL(Psend_init, out, 2, 5, MPI_INT, next, 601, WORLD, MPI_INFO_NULL, &requests[0]);
    CALL(Precv_init, in, 2, 5, MPI_INT, previous, 601, WORLD, MPI_INFO_NULL, &requests[1]);
    CALL(Startall, 2, requests);
    moved(next, 40, 0);
    moved(previous, 0, 40);
    MPI_Pready_range(0, 1, requests[0]);
    CALL(Waitall, 2, requests, ALL_IGNORED);
    CALL(Request_free, &requests[0]);
    CALL(Request_free, &requests[1]);
#endif
}

static void one_sided(void)
{
    MPI_Comm reversed;
    MPI_Win window;
    int *memory, target = ranks - 1 - next;
    CALL(Comm_split, WORLD, 0, -rank, &reversed);
    CALL(Win_allocate, sizeof out, sizeof *out, MPI_INFO_NULL, reversed, &memory, &window);
    CALL(Comm_free, &reversed);

    CALL(Win_fence, 0, window);
    CALL(Put, out, 10, MPI_INT, target, 0, 10, MPI_INT, window);
    moved(next, 40, 0);
    CALL(Put, out, 10, MPI_INT, MPI_PROC_NULL, 0, 10, MPI_INT, window);
    CALL(Get, in, 3, MPI_INT, target, 20, 3, MPI_INT, window);
    moved(next, 0, 12);
    CALL(Accumulate, out, 2, MPI_INT, target, 30, 2, MPI_INT, MPI_SUM, window);
    moved(next, 8, 0);
    CALL(Win_fence, MPI_MODE_NOSUCCEED, window);

    CALL(Win_lock, MPI_LOCK_SHARED, target, 0, window);
    CALL(Get_accumulate, NULL, 0, MPI_INT, in, 4, MPI_INT, target, 0, 4, MPI_INT, MPI_NO_OP,
         window);
    moved(next, 0, 16);
    CALL(Fetch_and_op, out, in[1], MPI_INT, target, 40, MPI_SUM, window);
    moved(next, 4, 4);
    CALL(Compare_and_swap, out, out + 1, in[2], MPI_INT, target, 50, window);
    moved(next, 8, 4);
    CALL(Win_unlock, target, window);
    CALL(Win_free, &window);
}

static void files(void)
{
    MPI_File file;
    MPI_Request request;
    CALL(File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(File_write_at_all, file, 400L * rank, out, 100, MPI_INT, IGNORED);
    moved(NOBODY, 400, 0);
    CALL(File_sync, file);
    CALL(Barrier, WORLD);

    /* The file ends before the buffer is full. */
    CALL(File_read_at, file, 1100, in, 100, MPI_INT, IGNORED);
    moved(NOBODY, 0, 100);
    CALL(File_iread_at, file, 0, in, 8, MPI_INT, &request);
    moved(NOBODY, 0, 32);
    CALL(Wait, &request, IGNORED);
    CALL(File_close, &file);
}

static void print_class(int code)
{
    int class;
    MPI_Error_class(code, &class);
    CHECK(class != MPI_SUCCESS);
    if (rank == 0)
        printf("error of class %d\n", class);
}

/* A call that fails is counted, but has moved nothing. */
static void errors(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

    print_class(CALL(Send, out, 1, MPI_INT, 99, 0, WORLD));
    print_class(CALL(Send, out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    print_class(CALL(Bcast, out, 1, MPI_INT, 0, MPI_COMM_NULL));
    print_class(CALL(Waitall, 2, NULL, ALL_IGNORED));

    MPI_Request requests[2];
    CALL(Irecv, in[0], 8, MPI_INT, previous, 700, WORLD, &requests[0]);
    moved(previous, 0, 32);
    CALL(Irecv, in[1], 1, MPI_INT, previous, 701, WORLD, &requests[1]);
    send_on(8, MPI_INT, 700, 32);
    send_on(8, MPI_INT, 701, 32);
    print_class(CALL(Waitall, 2, requests, ALL_IGNORED));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    open_expected();
    CHECK(argc == 2 && ranks == 3);

    if (strcmp(argv[1], "messages") == 0) {
        blocking();
        completions();
        persistent();
        probes();
        communicators();
        intercommunicator();
        rooted();
        among_all();
        neighbours();
        newer_calls();
    } else {
        one_sided();
        files();
        errors();
    }

    CALL(Barrier, WORLD);
    fclose(expected);
    MPI_Finalize();
    return 0;
}
