/* Finds the function that a wrapper hides from one caller, and remembers it. It also starts the
 * library: in its constructor, or at the first call before that. */
#pragma once

#include "probes/mpi/calls.h"

typedef enum {
    LP_WAY_INTO_MPI,
    LP_WAY_WITHIN_MPI, /* the MPI library calls itself */
    LP_WAY_TO_LAYER,   /* a binding, a tool, a stub or an unknown MPI: not measured */
} lp_mpi_way;

typedef struct {
    void *real; /* NULL if the process has no such function */
    lp_mpi_way way;
} lp_mpi_route;

/* Keeps errno. */
lp_mpi_route lp_mpi_route_of(const lp_mpi_entry *entry, uint64_t caller);
