/* What the wrappers tell the search for the causes of waiting.
 *
 * A hook runs on the calling thread, after a call has succeeded and has been booked. Several
 * threads may be in the hooks at once. They must keep errno, and must not call MPI. */
#pragma once

#include "probes/ledger.h"

#include <stdbool.h>

/* One call. Times are this host's CLOCK_MONOTONIC. */
typedef struct {
    lp_account *account; /* the calling thread's, which has got the call's time; never NULL */
    uint64_t entry_ns, exit_ns;
} lp_mpi_span;

/* Who cannot leave a collective before whom has entered it. */
typedef enum {
    LP_MPI_ALL_TO_ALL, /* nobody before everybody: Barrier, Allreduce, Comm_split, Win_fence */
    LP_MPI_FROM_ROOT,  /* nobody before the root: Bcast, Scatter */
    LP_MPI_TO_ROOT,    /* the root not before everybody: Reduce, Gather */
    LP_MPI_PARTIAL,    /* some before some: Scan, Alltoallv, neighbours, any intercommunicator */
} lp_mpi_flow;

typedef struct {
    uint64_t communicator; /* the same in all its ranks, and never used for another one */
    uint64_t sequence;     /* how many collectives were started on it before this one */
    uint64_t started_ns;   /* the entry of the call that started it */
    uint32_t size;         /* its ranks; of both groups, for an intercommunicator */
    lp_mpi_flow flow;
    bool is_root;
} lp_mpi_collective;

typedef struct {
    uint64_t communicator; /* as above */
    uint64_t bytes;
    uint64_t started_ns; /* the entry of the call that sent it, or that posted its receive */
    uint32_t peer;       /* a rank of the world */
    int tag;
} lp_mpi_message;

/* Once in a process, before any other hook. */
void lp_mpi_observe_start(lp_ledger *ledger, uint32_t world_rank, uint32_t world_size);

/* The span is that of the call that completed it: the collective itself, or a wait or a test. */
void lp_mpi_observe_collective(const lp_mpi_span *span, const lp_mpi_collective *collective);

/* The span is that of the call that started it: a send of any kind, or MPI_Start. Messages to
 * MPI_PROC_NULL or to another world are left out, here and below. */
void lp_mpi_observe_send(const lp_mpi_span *span, const lp_mpi_message *message);

/* The span is that of the call that completed it, so the messages of one MPI_Waitall share a span.
 * After a matched probe, it is that of the probe, which did the waiting. MPI_Sendrecv tells of its
 * send first. */
void lp_mpi_observe_receive(const lp_mpi_span *span, const lp_mpi_message *message);

/* MPI_Probe has waited for this message. A receive will tell of it again. */
void lp_mpi_observe_probe(const lp_mpi_span *span, const lp_mpi_message *message);
