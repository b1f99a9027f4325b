#include "probes/mpi/observer.h"

#define UNUSED __attribute__((unused))

void lp_mpi_observe_start(lp_ledger *ledger UNUSED, uint32_t world_rank UNUSED,
                          uint32_t world_size UNUSED)
{
}

void lp_mpi_observe_collective(const lp_mpi_span *span UNUSED,
                               const lp_mpi_collective *collective UNUSED)
{
}

void lp_mpi_observe_send(const lp_mpi_span *span UNUSED, const lp_mpi_message *message UNUSED)
{
}

void lp_mpi_observe_receive(const lp_mpi_span *span UNUSED, const lp_mpi_message *message UNUSED)
{
}

void lp_mpi_observe_probe(const lp_mpi_span *span UNUSED, const lp_mpi_message *message UNUSED)
{
}
