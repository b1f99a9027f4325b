/* Threads of one rank exchange messages with themselves at once, so that MPI hands the handles of
 * one thread's requests and communicators on to another. Each leaves a last receive to the first.
 */
#include "expected.h"

#include <pthread.h>

enum { THREADS = 3, TURNS = 5000, TURNS_PER_COMMUNICATOR = 500 };

typedef struct {
    pthread_t thread;
    MPI_Comm parent;
    MPI_Request left;
    int index, last[THREADS];
} worker;

static void *exchange(void *data)
{
    worker *self = data;
    int out[THREADS] = {0}, in[THREADS], count = self->index + 1;

    for (int turn = 0; turn < TURNS; turn += TURNS_PER_COMMUNICATOR) {
        MPI_Comm own;
        CALL(Comm_dup, self->parent, &own);

        for (int i = 0; i < TURNS_PER_COMMUNICATOR; i++) {
            MPI_Request requests[2];
            CALL(Irecv, in, THREADS, MPI_INT, MPI_ANY_SOURCE, 0, own, &requests[0]);
            moved(rank, 0, 4L * count);
            CALL(Isend, out, count, MPI_INT, 0, 0, own, &requests[1]);
            moved(rank, 4L * count, 0);
            CALL(Waitall, 2, requests, MPI_STATUSES_IGNORE);
        }
        CALL(Comm_free, &own);
    }

    CALL(Irecv, self->last, THREADS, MPI_INT, 0, 0, self->parent, &self->left);
    moved(rank, 0, 4);
    return NULL;
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    open_expected();

    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].index = i;
        CALL(Comm_dup, MPI_COMM_SELF, &workers[i].parent);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i].thread, NULL, exchange, &workers[i]);

    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        CALL(Send, &level, 1, MPI_INT, 0, 0, workers[i].parent);
        moved(rank, 4, 0);
        CALL(Wait, &workers[i].left, MPI_STATUS_IGNORE);
        CALL(Comm_free, &workers[i].parent);
    }

    fclose(expected);
    MPI_Finalize();
    return 0;
}
