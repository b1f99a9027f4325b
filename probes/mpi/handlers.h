/* One function for each kind of call. It passes the call on, books it, and returns its code.
 *
 * A handler asks MPI about an argument only once the call has succeeded, and only if the standard
 * makes that argument significant. So it raises no error of its own. */
#pragma once

#include "probes/mpi/call.h"

/* messages.c */
int lp_mpi_on_send(lp_mpi_call *call);
int lp_mpi_on_receive(lp_mpi_call *call);
int lp_mpi_on_exchange(lp_mpi_call *call);
int lp_mpi_on_post(lp_mpi_call *call);
int lp_mpi_on_probe(lp_mpi_call *call);
int lp_mpi_on_receive_matched(lp_mpi_call *call);
int lp_mpi_on_prepare_send(lp_mpi_call *call);
int lp_mpi_on_partitioned(lp_mpi_call *call);

/* completions.c */
int lp_mpi_on_start(lp_mpi_call *call);
int lp_mpi_on_complete(lp_mpi_call *call);
int lp_mpi_on_free_request(lp_mpi_call *call);

/* collectives.c */
int lp_mpi_on_collective(lp_mpi_call *call);
int lp_mpi_on_fence(lp_mpi_call *call);
int lp_mpi_on_create(lp_mpi_call *call);
int lp_mpi_on_free(lp_mpi_call *call);
int lp_mpi_on_spawn(lp_mpi_call *call);

/* unmatched.c */
int lp_mpi_on_timed(lp_mpi_call *call);
int lp_mpi_on_remote(lp_mpi_call *call);
int lp_mpi_on_atomic(lp_mpi_call *call);
int lp_mpi_on_write(lp_mpi_call *call);
int lp_mpi_on_read(lp_mpi_call *call);
