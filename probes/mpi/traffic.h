/* The bytes of a collective, as if each rank sent the others what they need of it directly. What
 * stays within a rank is not counted. So over all ranks, as much is received as is sent. */
#pragma once

#include "probes/mpi/call.h"

typedef struct {
    uint64_t sent_bytes, received_bytes;
    uint64_t size_bytes; /* of one rank's block; LP_NO_SIZE if the blocks may differ */
    lp_mpi_flow flow;
    bool is_root;
} lp_mpi_traffic;

/* The call must have succeeded. */
lp_mpi_traffic lp_mpi_traffic_of(const lp_mpi_call *call, const lp_mpi_comm *comm);
