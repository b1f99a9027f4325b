#include "probes/mpi/traffic.h"

/* The arguments that describe a buffer. */
typedef struct {
    const lp_mpi_call *call;
    lp_mpi_letter count, counts, type, types;
} side;

static side outgoing(const lp_mpi_call *call)
{
    return (side){call, LP_ARG_COUNT, LP_ARG_COUNTS, LP_ARG_TYPE, LP_ARG_TYPES};
}

static side incoming(const lp_mpi_call *call)
{
    if (!lp_mpi_has(call, LP_ARG_IN_TYPE) && !lp_mpi_has(call, LP_ARG_IN_TYPES))
        return outgoing(call);
    return (side){call, LP_ARG_IN_COUNT, LP_ARG_IN_COUNTS, LP_ARG_IN_TYPE, LP_ARG_IN_TYPES};
}

static bool is_regular(const lp_mpi_call *call)
{
    return !lp_mpi_has(call, LP_ARG_COUNTS) && !lp_mpi_has(call, LP_ARG_IN_COUNTS);
}

static bool is_in_place(const lp_mpi_call *call)
{
    return *lp_mpi_argument(call, LP_ARG_BUFFER) == lp_mpi.in_place;
}

static int64_t count_at(side s, int index)
{
    if (lp_mpi_has(s.call, s.count))
        return lp_mpi_count(s.call, s.count);

    const void *counts = lp_mpi_pointer(s.call, s.counts);
    if (s.call->entry->is_large)
        return ((const int64_t *)counts)[index];
    return ((const int *)counts)[index];
}

static uint64_t block_bytes(side s, int index)
{
    int64_t count = count_at(s, index);

    if (count > 0 && lp_mpi_has(s.call, s.types))
        return lp_mpi_bytes(count, lp_mpi_handle_at(lp_mpi_pointer(s.call, s.types), index));
    return count > 0 ? lp_mpi_bytes(count, lp_mpi_handle_in(s.call, s.type)) : 0;
}

/* Of so many blocks, without the one at `skipped`, which may be -1. */
static uint64_t sum_bytes(side s, int block_count, int skipped)
{
    int summed = block_count - (skipped >= 0);
    if (summed <= 0)
        return 0;
    if (lp_mpi_has(s.call, s.count))
        return summed * block_bytes(s, 0);

    bool has_one_type = lp_mpi_has(s.call, s.type);
    uint64_t sum = 0;
    for (int i = 0; i < block_count; i++)
        if (i != skipped)
            sum += has_one_type ? (uint64_t)count_at(s, i) : block_bytes(s, i);
    return has_one_type ? lp_mpi_bytes((int64_t)sum, lp_mpi_handle_in(s.call, s.type)) : sum;
}

static int own_index(const lp_mpi_comm *comm)
{
    return comm->is_inter ? -1 : comm->rank;
}

static uint64_t other_count(const lp_mpi_comm *comm)
{
    return comm->peer_count - !comm->is_inter;
}

static uint64_t bytes_of_others(side s, const lp_mpi_comm *comm)
{
    return sum_bytes(s, comm->peer_count, own_index(comm));
}

static lp_mpi_traffic of_barrier(const lp_mpi_call *call __attribute__((unused)),
                                 const lp_mpi_comm *comm __attribute__((unused)))
{
    return (lp_mpi_traffic){.size_bytes = LP_NO_SIZE, .flow = LP_MPI_ALL_TO_ALL};
}

LP_FREQUENT static lp_mpi_traffic of_rooted(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    bool scatters = call->shape->kind == LP_KIND_SCATTER;
    int root = lp_mpi_int(call, LP_ARG_ROOT);
    lp_mpi_traffic traffic = {.size_bytes = LP_NO_SIZE,
                              .flow = scatters ? LP_MPI_FROM_ROOT : LP_MPI_TO_ROOT,
                              .is_root = root == (comm->is_inter ? lp_mpi.root : comm->rank)};
    if (root == lp_mpi.proc_null)
        return traffic;

    bool sends = scatters == traffic.is_root;
    side s = sends ? outgoing(call) : incoming(call);
    uint64_t bytes = traffic.is_root ? bytes_of_others(s, comm) : block_bytes(s, 0);

    *(sends ? &traffic.sent_bytes : &traffic.received_bytes) = bytes;
    if (is_regular(call))
        traffic.size_bytes = traffic.is_root ? block_bytes(s, 0) : bytes;
    return traffic;
}

/* An empty block need not be waited for. */
static lp_mpi_flow flow_among_all(uint64_t size_bytes)
{
    return size_bytes && size_bytes != LP_NO_SIZE ? LP_MPI_ALL_TO_ALL : LP_MPI_PARTIAL;
}

/* Each rank gives one buffer and gets one, since the reduction happens on the way. */
LP_FREQUENT static lp_mpi_traffic of_allreduce(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    uint64_t size = block_bytes(outgoing(call), 0), bytes = other_count(comm) ? size : 0;
    return (lp_mpi_traffic){bytes, bytes, size, flow_among_all(size), false};
}

static lp_mpi_traffic of_scan(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    uint64_t size = block_bytes(outgoing(call), 0);
    bool is_first = comm->rank == 0, is_last = comm->rank == comm->size - 1;

    return (lp_mpi_traffic){is_last ? 0 : size, is_first ? 0 : size, size, LP_MPI_PARTIAL, false};
}

static lp_mpi_traffic of_allgather(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    uint64_t own = is_in_place(call) ? block_bytes(incoming(call), comm->rank)
                                     : block_bytes(outgoing(call), 0);
    uint64_t size = is_regular(call) ? own : LP_NO_SIZE;

    return (lp_mpi_traffic){own * other_count(comm), bytes_of_others(incoming(call), comm), size,
                            flow_among_all(size), false};
}

static lp_mpi_traffic of_alltoall(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    side sent = is_in_place(call) ? incoming(call) : outgoing(call);
    uint64_t size = is_regular(call) ? block_bytes(sent, 0) : LP_NO_SIZE;

    return (lp_mpi_traffic){bytes_of_others(sent, comm), bytes_of_others(incoming(call), comm),
                            size, flow_among_all(size), false};
}

/* Its counts are those of the rank's own group, even on an intercommunicator. */
static lp_mpi_traffic of_reduce_scatter(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    uint64_t own = block_bytes(outgoing(call), comm->rank);
    uint64_t size = is_regular(call) ? own : LP_NO_SIZE;

    return (lp_mpi_traffic){sum_bytes(outgoing(call), comm->size, own_index(comm)),
                            own * other_count(comm), size, flow_among_all(size), false};
}

/* A grid has two blocks for each dimension, but no neighbour beyond an edge. */
static void add_grid(const lp_mpi_call *call, lp_mpi_handle grid, lp_mpi_traffic *traffic)
{
    int dimensions = 0;
    lp_mpi.Cartdim_get(grid, &dimensions);

    for (int dimension = 0; dimension < dimensions; dimension++) {
        int neighbours[2] = {lp_mpi.proc_null, lp_mpi.proc_null};
        lp_mpi.Cart_shift(grid, dimension, 1, &neighbours[0], &neighbours[1]);

        for (int i = 0; i < 2; i++) {
            if (neighbours[i] == lp_mpi.proc_null)
                continue;
            traffic->sent_bytes += block_bytes(outgoing(call), 2 * dimension + i);
            traffic->received_bytes += block_bytes(incoming(call), 2 * dimension + i);
        }
    }
}

static void add_graph(const lp_mpi_call *call, const lp_mpi_comm *comm, int topology,
                      lp_mpi_traffic *traffic)
{
    int sources = 0, targets = 0, is_weighted;

    if (topology == LP_MPI_DIST_GRAPH) {
        lp_mpi.Dist_graph_neighbors_count(comm->node.handle, &sources, &targets, &is_weighted);
    } else {
        lp_mpi.Graph_neighbors_count(comm->node.handle, comm->rank, &sources);
        targets = sources;
    }
    traffic->sent_bytes = sum_bytes(outgoing(call), targets, -1);
    traffic->received_bytes = sum_bytes(incoming(call), sources, -1);
}

static lp_mpi_traffic of_neighbours(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    lp_mpi_traffic traffic = {.size_bytes = LP_NO_SIZE, .flow = LP_MPI_PARTIAL};
    int topology = LP_MPI_UNDEFINED;
    lp_mpi.Topo_test(comm->node.handle, &topology);

    if (topology == lp_mpi.cartesian)
        add_grid(call, comm->node.handle, &traffic);
    else if (topology != LP_MPI_UNDEFINED)
        add_graph(call, comm, topology, &traffic);

    if (is_regular(call) && traffic.sent_bytes)
        traffic.size_bytes = block_bytes(outgoing(call), 0);
    return traffic;
}

lp_mpi_traffic lp_mpi_traffic_of(const lp_mpi_call *call, const lp_mpi_comm *comm)
{
    static lp_mpi_traffic (*const by_kind[LP_MPI_KINDS])(const lp_mpi_call *,
                                                         const lp_mpi_comm *) = {
        [LP_KIND_BARRIER] = of_barrier,
        [LP_KIND_SCATTER] = of_rooted,
        [LP_KIND_GATHER] = of_rooted,
        [LP_KIND_ALLREDUCE] = of_allreduce,
        [LP_KIND_ALLGATHER] = of_allgather,
        [LP_KIND_ALLTOALL] = of_alltoall,
        [LP_KIND_REDUCE_SCATTER] = of_reduce_scatter,
        [LP_KIND_SCAN] = of_scan,
        [LP_KIND_NEIGHBOURS] = of_neighbours,
    };

    return by_kind[call->shape->kind](call, comm);
}
