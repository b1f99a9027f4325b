/* Collectives, including those that make and free communicators and windows. */
#include "probes/mpi/handlers.h"
#include "probes/mpi/requests.h"
#include "probes/mpi/traffic.h"
#include "probes/preload/process.h"

static const lp_mpi_traffic no_traffic = {.size_bytes = LP_NO_SIZE, .flow = LP_MPI_PARTIAL};

/* MPI has the threads of a rank make their collectives on one communicator in turn. */
static uint64_t next_sequence(lp_mpi_comm *comm)
{
    uint64_t sequence = atomic_load_explicit(&comm->sequence, memory_order_relaxed);

    atomic_store_explicit(&comm->sequence, sequence + 1, memory_order_relaxed);
    return sequence;
}

/* For what a collective makes. Never 0. */
static uint64_t seed_from(const lp_mpi_collective *collective)
{
    return lp_mpi_mix(collective->communicator, collective->sequence + 1) | 1;
}

static void keep_for_later(const lp_mpi_call *call, lp_mpi_collective collective,
                           const lp_mpi_traffic *traffic)
{
    /* Ranks may start persistent ones in any order, so each has a sequence of its own. */
    if (lp_mpi_has(call, LP_ARG_PERSISTENT)) {
        collective.communicator = seed_from(&collective);
        collective.sequence = UINT64_MAX;
    }

    lp_mpi_collective_made(call, &(lp_mpi_request){.sort = LP_REQUEST_COLLECTIVE,
                                                   .collective = collective,
                                                   .sent_bytes = traffic->sent_bytes,
                                                   .received_bytes = traffic->received_bytes,
                                                   .size_bytes = traffic->size_bytes});
}

/* Books the call too. Returns the seed for what it has made, or 0 if `comm` is NULL. */
static inline uint64_t take_part(lp_mpi_call *call, lp_mpi_comm *comm,
                                 const lp_mpi_traffic *traffic)
{
    bool is_persistent = lp_mpi_has(call, LP_ARG_PERSISTENT);
    lp_account *account =
        lp_mpi_book(call, LP_NO_PEER, is_persistent ? LP_NO_SIZE : traffic->size_bytes);
    if (!comm)
        return 0;

    if (!is_persistent) {
        lp_mpi_add(account, LP_SENT_VALUE, traffic->sent_bytes);
        lp_mpi_add(account, LP_RECEIVED_VALUE, traffic->received_bytes);
    }

    lp_mpi_collective collective = {.communicator = comm->id,
                                    .sequence = next_sequence(comm),
                                    .started_ns = call->span.entry_ns,
                                    .size = comm->size + (comm->is_inter ? comm->peer_count : 0),
                                    .flow = comm->is_inter ? LP_MPI_PARTIAL : traffic->flow,
                                    .is_root = traffic->is_root};
    if (!comm->is_of_world)
        collective.size = 0;

    if (is_persistent || lp_mpi_has(call, LP_ARG_REQUEST))
        keep_for_later(call, collective, traffic);
    else
        lp_mpi_tell_collective(call, &collective);
    return seed_from(&collective);
}

LP_FREQUENT int lp_mpi_on_collective(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    lp_mpi_comm *comm = lp_mpi_comm_in(call);
    lp_mpi_traffic traffic = comm ? lp_mpi_traffic_of(call, comm) : no_traffic;
    take_part(call, comm, &traffic);
    return code;
}

int lp_mpi_on_fence(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);

    if (!code)
        take_part(call, lp_mpi_comm_of(LP_WINDOW, lp_mpi_handle_in(call, LP_ARG_WINDOW)),
                  &no_traffic);
    return code;
}

static lp_mpi_comm_sort sort_in(const lp_mpi_call *call)
{
    return lp_mpi_has(call, LP_ARG_WINDOW_PLACE) ? LP_WINDOW : LP_COMMUNICATOR;
}

static const void *place_in(const lp_mpi_call *call)
{
    return lp_mpi_pointer(call,
                          sort_in(call) == LP_WINDOW ? LP_ARG_WINDOW_PLACE : LP_ARG_COMM_PLACE);
}

int lp_mpi_on_create(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    lp_mpi_comm *parent = lp_mpi_has(call, LP_ARG_COMM) ? lp_mpi_comm_in(call) : NULL;
    uint64_t seed = take_part(call, parent, &no_traffic);

    lp_mpi_handle made = lp_mpi_handle_at(place_in(call), 0);
    if (made != lp_mpi.comm_null)
        lp_mpi_comm_made(sort_in(call), made, seed, !lp_mpi_has(call, LP_ARG_REQUEST));
    return code;
}

int lp_mpi_on_free(lp_mpi_call *call)
{
    const void *place = place_in(call);
    lp_mpi_comm *comm = place ? lp_mpi_comm_take(sort_in(call), lp_mpi_handle_at(place, 0)) : NULL;
    int code = lp_mpi_on_timed(call);

    if (code && comm)
        lp_mpi_comm_put(sort_in(call), comm);
    else
        lp_mpi_comm_drop(comm);
    return code;
}

/* Only the root counts the new world, so that a recorder of several ranks hears of it once. */
int lp_mpi_on_spawn(lp_mpi_call *call)
{
    int code = lp_mpi_on_timed(call);
    if (code)
        return code;

    const lp_mpi_comm *comm = lp_mpi_comm_in(call);
    if (comm && comm->rank == lp_mpi_int(call, LP_ARG_ROOT))
        lp_the_board->spawned_worlds++;
    return code;
}
