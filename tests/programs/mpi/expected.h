/* Lets a program say what it does, in the file expected.RANK. Each row has a line of the source, a
 * call of MPI, a peer (or -1), and the calls, sent bytes and received bytes to add there. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { NOBODY = -1 };

static FILE *expected;
static int rank, ranks, next, previous;
static __thread int last_line;
static __thread const char *last_call;

static void open_expected(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;

    char name[32];
    snprintf(name, sizeof name, "expected.%d", rank);
    expected = fopen(name, "w");
}

static void note_call(int line, const char *call)
{
    last_line = line;
    last_call = call;
    fprintf(expected, "%d MPI_%s %d 1 0 0\n", line, call, NOBODY);
}

#define CALL(name, ...) (note_call(__LINE__, #name), MPI_##name(__VA_ARGS__))

/* The form with large counts is reported under the plain name. */
#define LARGE(name, ...) (note_call(__LINE__, #name), MPI_##name##_c(__VA_ARGS__))

/* The bytes that belong to the last call. */
static void moved(int peer, long sent, long received)
{
    fprintf(expected, "%d MPI_%s %d 0 %ld %ld\n", last_line, last_call, peer, sent, received);
}

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: not %s\n", __LINE__, #condition);                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)
