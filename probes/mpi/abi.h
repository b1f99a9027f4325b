/* What mpi.h would say, for the MPI that the process has: Open MPI, or one with MPICH's ABI. */
#pragma once

#include "probes/mpi/calls.h"
#include "probes/mpi/loader.h"

/* A pointer in Open MPI, and an int in MPICH. */
typedef lp_word lp_mpi_handle;

enum { LP_MPI_UNDEFINED = -32766, LP_MPI_THREAD_MULTIPLE = 3, LP_MPI_DIST_GRAPH = 3 };

/* Room for an MPI_Status. */
typedef union {
    struct {
        int source, tag, error, is_cancelled;
        size_t bytes;
    } open_mpi;
    struct __attribute__((packed, aligned(4))) {
        unsigned low_bytes;
        unsigned high_bytes_and_cancelled;
        int source, tag, error;
    } mpich;
} __attribute__((packed, aligned(4))) lp_mpi_raw_status;

typedef struct {
    uint64_t bytes;
    int source, tag;
    int error; /* only after MPI_ERR_IN_STATUS */
    bool is_cancelled;
} lp_mpi_status;

/* The local calls that the wrappers make for themselves: F(name, parameters). */
// clang-format off
#define LP_MPI_QUERIES(F) \
    F(Initialized, int *) \
    F(Query_thread, int *) \
    F(Error_class, int, int *) \
    F(Type_size_x, lp_mpi_handle, int64_t *) \
    F(Request_get_status, lp_mpi_handle, int *, void *) \
    F(Comm_rank, lp_mpi_handle, int *) \
    F(Comm_size, lp_mpi_handle, int *) \
    F(Comm_test_inter, lp_mpi_handle, int *) \
    F(Comm_group, lp_mpi_handle, void *) \
    F(Comm_remote_group, lp_mpi_handle, void *) \
    F(Win_get_group, lp_mpi_handle, void *) \
    F(Group_rank, lp_mpi_handle, int *) \
    F(Group_size, lp_mpi_handle, int *) \
    F(Group_translate_ranks, lp_mpi_handle, int, const int *, lp_mpi_handle, int *) \
    F(Group_free, void *) \
    F(Topo_test, lp_mpi_handle, int *) \
    F(Cartdim_get, lp_mpi_handle, int *) \
    F(Cart_shift, lp_mpi_handle, int, int, int *, int *) \
    F(Graph_neighbors_count, lp_mpi_handle, int, int *) \
    F(Dist_graph_neighbors_count, lp_mpi_handle, int *, int *, int *)
// clang-format on

#define LP_DECLARE_QUERY(name, ...) int (*name)(__VA_ARGS__);
typedef struct {
    bool is_mpich;
    unsigned status_bytes;
    lp_word handle_mask, in_place, status_ignore;
    lp_mpi_handle world, comm_null, no_operation;
    int proc_null, any_source, root, cartesian, error_in_status;
    LP_MPI_QUERIES(LP_DECLARE_QUERY)
    lp_loaded_object library;
} lp_mpi_abi;
#undef LP_DECLARE_QUERY

/* Valid once lp_mpi_adopt has been true. */
extern lp_mpi_abi lp_mpi;

/* Whether the function lies in the MPI library that is measured. That is the first one of a known
 * ABI that this is asked about. As slow as probes/mpi/loader.h. */
bool lp_mpi_adopt(const void *function);

static inline lp_mpi_handle lp_mpi_handle_at(const void *handles, size_t index)
{
    if (lp_mpi.is_mpich)
        return ((const uint32_t *)handles)[index];
    return ((const lp_word *)handles)[index];
}

static inline lp_mpi_status lp_mpi_status_at(const void *statuses, size_t index)
{
    const lp_mpi_raw_status *raw = (const void *)((char *)statuses + index * lp_mpi.status_bytes);

    if (!lp_mpi.is_mpich)
        return (lp_mpi_status){raw->open_mpi.bytes, raw->open_mpi.source, raw->open_mpi.tag,
                               raw->open_mpi.error, raw->open_mpi.is_cancelled};

    uint64_t high = raw->mpich.high_bytes_and_cancelled;
    return (lp_mpi_status){high >> 1 << 32 | raw->mpich.low_bytes, raw->mpich.source,
                           raw->mpich.tag, raw->mpich.error, high & 1};
}

/* The type need not be valid if the count is 0. */
static inline uint64_t lp_mpi_bytes(int64_t count, lp_mpi_handle type)
{
    int64_t size = 0;

    if (count > 0)
        lp_mpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * size : 0;
}
