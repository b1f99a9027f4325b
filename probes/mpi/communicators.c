#include "probes/mpi/communicators.h"

#include "probes/mpi/observer.h"
#include "probes/preload/process.h"

#include <pthread.h>
#include <string.h>

/* How many have been made of one set of ranks without a seed. */
typedef struct {
    lp_handle_node node;
    uint64_t count;
} namesakes;

static lp_handle_table tables[LP_WINDOW + 1], namesakes_by_members;

static lp_mpi_comm world;
static atomic_bool has_world;

static void describe_world(void)
{
    int level = LP_MPI_THREAD_MULTIPLE;
    lp_mpi.Query_thread(&level);
    lp_mpi_is_threaded = level == LP_MPI_THREAD_MULTIPLE;

    lp_mpi.Comm_rank(lp_mpi.world, &world.rank);
    lp_mpi.Comm_size(lp_mpi.world, &world.size);
    world.node.handle = lp_mpi.world;
    world.peer_count = world.size;
    world.id = lp_mpi_mix(1, 1);
    world.holders = 1;
    world.is_world = world.is_described = world.is_of_world = true;

    lp_mpi_observe_start(lp_own_ledger(), world.rank, world.size);
    has_world = true;
}

/* A program that has only sessions has no world, and asking for it would be an error. */
static bool find_world(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int is_initialised = has_world;

    if (!is_initialised)
        lp_mpi.Initialized(&is_initialised);
    if (is_initialised && lp_own_ledger())
        pthread_once(&once, describe_world);
    return has_world;
}

static lp_mpi_handle group_from(int (*query)(lp_mpi_handle, void *), lp_mpi_handle handle)
{
    union {
        lp_word word;
        uint32_t number;
    } place = {0};

    query(handle, &place);
    return lp_mpi.is_mpich ? place.number : place.word;
}

static void free_group(lp_mpi_handle group)
{
    uint32_t number = group;
    lp_mpi.Group_free(lp_mpi.is_mpich ? (void *)&number : (void *)&group);
}

static __attribute__((noinline)) uint32_t ask_world_rank(lp_mpi_handle group, int rank)
{
    int found = LP_MPI_UNDEFINED;
    lp_mpi_handle everyone = group_from(lp_mpi.Comm_group, lp_mpi.world);

    lp_mpi.Group_translate_ranks(group, 1, &rank, everyone, &found);
    free_group(everyone);
    return found < 0 ? LP_NO_PEER : (uint32_t)found;
}

static uint64_t hash_of_ranks(lp_mpi_handle group, int count)
{
    uint64_t hash = count;

    for (int rank = 0; rank < count; rank++)
        hash = lp_mpi_mix(hash, ask_world_rank(group, rank) + UINT64_C(2));
    return hash;
}

static uint64_t count_namesakes(uint64_t members)
{
    namesakes *fresh = lp_mpi_allocate(sizeof *fresh);

    lp_mpi_lock();
    namesakes *known = lp_handle_find(&namesakes_by_members, members);
    if (!known && fresh) {
        *fresh = (namesakes){.node.handle = members};
        lp_handle_put(&namesakes_by_members, &fresh->node);
        known = fresh;
        fresh = NULL;
    }
    uint64_t count = known ? ++known->count : 0;
    lp_mpi_unlock();

    lp_mpi_release(fresh, sizeof *fresh);
    return count;
}

/* Those that one call makes are disjoint, so their first ranks tell them apart. The two sides of an
 * intercommunicator see its groups in opposite order, hence the sum. */
static uint64_t identity_of(const lp_mpi_comm *comm, lp_mpi_handle own_group, uint64_t seed)
{
    uint64_t members = hash_of_ranks(own_group, seed ? 1 : comm->size);

    if (comm->is_inter)
        members += hash_of_ranks(comm->peers, seed ? 1 : comm->peer_count);
    return lp_mpi_mix(members, seed ? seed : count_namesakes(members));
}

static lp_mpi_comm *describe(lp_mpi_comm_sort sort, lp_mpi_handle handle, uint64_t seed)
{
    lp_mpi_comm *comm = lp_mpi_allocate(sizeof *comm);
    if (!comm)
        return NULL;
    *comm = (lp_mpi_comm){.node.handle = handle, .holders = 1, .is_described = true};

    int is_inter = false;
    if (sort == LP_COMMUNICATOR)
        lp_mpi.Comm_test_inter(handle, &is_inter);
    comm->is_inter = is_inter;

    lp_mpi_handle own_group =
        group_from(sort == LP_WINDOW ? lp_mpi.Win_get_group : lp_mpi.Comm_group, handle);
    comm->peers = is_inter ? group_from(lp_mpi.Comm_remote_group, handle) : own_group;
    lp_mpi.Group_rank(own_group, &comm->rank);
    lp_mpi.Group_size(own_group, &comm->size);
    lp_mpi.Group_size(comm->peers, &comm->peer_count);

    comm->is_of_world = find_world();
    if (comm->is_of_world)
        comm->id = identity_of(comm, own_group, seed);
    if (is_inter)
        free_group(own_group);
    return comm;
}

static __attribute__((noinline)) lp_mpi_comm *meet(lp_mpi_comm_sort sort, lp_mpi_handle handle,
                                                   uint64_t seed)
{
    if (sort == LP_COMMUNICATOR && handle == lp_mpi.world)
        return find_world() ? &world : NULL;

    lp_mpi_comm *comm = describe(sort, handle, seed);
    if (!comm)
        return NULL;

    /* Another thread may have been faster. */
    lp_mpi_lock();
    lp_mpi_comm *other = lp_handle_find(&tables[sort], handle);
    bool is_late = other && other->is_described;
    if (!is_late)
        lp_handle_put(&tables[sort], &comm->node);
    lp_mpi_unlock();

    lp_mpi_comm_drop(is_late ? comm : other);
    return is_late ? other : comm;
}

lp_mpi_comm *lp_mpi_comm_of(lp_mpi_comm_sort sort, lp_mpi_handle handle)
{
    if (LP_LIKELY(handle == lp_mpi.world && has_world))
        return &world;

    lp_mpi_lock();
    lp_mpi_comm *comm = lp_handle_find(&tables[sort], handle);
    bool is_ready = comm && comm->is_described;
    uint64_t seed = comm ? comm->id : 0;
    lp_mpi_unlock();

    return LP_LIKELY(is_ready) ? comm : meet(sort, handle, seed);
}

void lp_mpi_comm_made(lp_mpi_comm_sort sort, lp_mpi_handle handle, uint64_t seed, bool is_finished)
{
    lp_mpi_comm_drop(lp_mpi_comm_take(sort, handle));
    if (is_finished) {
        meet(sort, handle, seed);
        return;
    }

    lp_mpi_comm *comm = lp_mpi_allocate(sizeof *comm);
    if (comm) {
        *comm = (lp_mpi_comm){.node.handle = handle, .id = seed, .holders = 1};
        lp_mpi_comm_put(sort, comm);
    }
}

lp_mpi_comm *lp_mpi_comm_take(lp_mpi_comm_sort sort, lp_mpi_handle handle)
{
    lp_mpi_lock();
    lp_mpi_comm *comm = lp_handle_take(&tables[sort], handle);
    lp_mpi_unlock();
    return comm;
}

void lp_mpi_comm_put(lp_mpi_comm_sort sort, lp_mpi_comm *comm)
{
    lp_mpi_lock();
    lp_mpi_comm *other = lp_handle_put(&tables[sort], &comm->node);
    lp_mpi_unlock();
    lp_mpi_comm_drop(other);
}

lp_mpi_comm *lp_mpi_comm_hold(lp_mpi_comm *comm)
{
    if (comm && !comm->is_world)
        comm->holders++;
    return comm;
}

static size_t ranks_bytes(const lp_mpi_comm *comm)
{
    return comm->peer_count * sizeof(uint32_t);
}

void lp_mpi_comm_drop(lp_mpi_comm *comm)
{
    if (!comm || comm->is_world || --comm->holders > 0)
        return;

    if (comm->is_described)
        free_group(comm->peers);
    lp_mpi_release(comm->world_ranks, ranks_bytes(comm));
    lp_mpi_release(comm, sizeof *comm);
}

static __attribute__((noinline)) _Atomic uint32_t *make_world_ranks(lp_mpi_comm *comm)
{
    void *fresh = lp_mpi_allocate(ranks_bytes(comm));
    if (!fresh)
        return NULL;
    memset(fresh, 0, ranks_bytes(comm));

    _Atomic uint32_t *other = NULL;
    if (!atomic_compare_exchange_strong(&comm->world_ranks, &other, fresh))
        lp_mpi_release(fresh, ranks_bytes(comm));
    return comm->world_ranks;
}

/* One at a time, since Open MPI searches the whole world for each. */
__attribute__((noinline)) uint32_t lp_mpi_translate(lp_mpi_comm *comm, int rank)
{
    if (!comm->is_of_world)
        return LP_NO_PEER;

    _Atomic uint32_t *known = comm->world_ranks ? comm->world_ranks : make_world_ranks(comm);
    uint32_t peer = ask_world_rank(comm->peers, rank);
    if (known)
        known[rank] = peer + 1;
    return peer;
}
