/* What is known of communicators and windows: who is in them, and what all their ranks call them.
 * No message is sent to find that out. Every handle given here must be valid. */
#pragma once

#include "probes/mpi/abi.h"
#include "probes/mpi/handles.h"

typedef enum { LP_COMMUNICATOR, LP_WINDOW } lp_mpi_comm_sort;

/* A peer that has no rank in the world, as after MPI_Comm_spawn. */
#define LP_NO_PEER UINT32_MAX

typedef struct {
    lp_handle_node node;
    uint64_t id;
    _Atomic uint64_t sequence; /* of its next collective */
    _Atomic unsigned holders;
    int rank, size; /* in the process's own group */
    int peer_count; /* the size of the group that its calls address */
    bool is_inter, is_world;
    bool is_described;                     /* until then it has only the seed of its id */
    bool is_of_world;                      /* its peers can be translated */
    lp_mpi_handle peers;                   /* that group */
    _Atomic uint32_t *_Atomic world_ranks; /* from 1, each once it has been asked for */
} lp_mpi_comm;

/* Valid until the handle is freed. NULL if there is no memory. */
lp_mpi_comm *lp_mpi_comm_of(lp_mpi_comm_sort sort, lp_mpi_handle handle);

/* For a handle that has just been made. The seed tells it from all others with the same first rank.
 * If that is 0, they are numbered in the order of their making. An unfinished one, as that of
 * MPI_Comm_idup, is not looked at until it is used. */
void lp_mpi_comm_made(lp_mpi_comm_sort sort, lp_mpi_handle handle, uint64_t seed, bool is_finished);

/* Takes it out of the table, before MPI can give the handle to another. The handle may be any. The
 * caller drops the result, or puts it back. */
lp_mpi_comm *lp_mpi_comm_take(lp_mpi_comm_sort sort, lp_mpi_handle handle);
void lp_mpi_comm_put(lp_mpi_comm_sort sort, lp_mpi_comm *comm);

/* Keeps it beyond the freeing of its handle. Dropping NULL does nothing. */
lp_mpi_comm *lp_mpi_comm_hold(lp_mpi_comm *comm);
void lp_mpi_comm_drop(lp_mpi_comm *comm);

uint32_t lp_mpi_translate(lp_mpi_comm *comm, int rank);

/* The peer of that rank, or LP_NO_PEER. The communicator may be NULL. */
static inline uint32_t lp_mpi_world_rank(lp_mpi_comm *comm, int rank)
{
    if (!comm || (unsigned)rank >= (unsigned)comm->peer_count)
        return LP_NO_PEER;
    if (comm->is_world)
        return rank;

    _Atomic uint32_t *known = comm->world_ranks;
    uint32_t peer_from_1 = known ? known[rank] : 0;
    return peer_from_1 ? peer_from_1 - 1 : lp_mpi_translate(comm, rank);
}
