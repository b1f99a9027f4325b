/* The requests of which something is booked later, and the messages that probes have matched. A
 * plain non-blocking send is booked at once, so it is not among them. */
#pragma once

#include "probes/mpi/call.h"

typedef enum {
    LP_REQUEST_RECEIVE,
    LP_REQUEST_READ, /* of a file */
    LP_REQUEST_SEND,
    LP_REQUEST_PARTITIONED_RECEIVE, /* it gets exactly what it has asked for */
    LP_REQUEST_COLLECTIVE,
} lp_mpi_request_sort;

typedef struct {
    lp_handle_node node;
    lp_mpi_request_sort sort;
    bool is_persistent;
    bool is_active;
    bool is_claimed;
    bool is_replaced;        /* another has got its handle */
    const lp_account *site;  /* of the call that started it */
    lp_mpi_comm *any_source; /* held, for a receive whose sender is not known yet */
    union {
        lp_mpi_message message; /* the observer hears of it unless its communicator is 0 */
        struct {
            lp_mpi_collective collective;
            uint64_t sent_bytes, received_bytes, size_bytes; /* of each start */
        };
    };
} lp_mpi_request;

/* For the request that the call has just made; NULL if there is no memory. The program cannot hand
 * it to another thread before the wrapper returns, so the caller may still fill it in. */
lp_mpi_request *lp_mpi_request_made(const lp_mpi_call *call, lp_mpi_request_sort sort);

/* Likewise, but keeps a request that may share its handle with others. */
void lp_mpi_collective_made(const lp_mpi_call *call, const lp_mpi_request *request);

/* A call claims its requests beforehand, because MPI may give a finished one's handle to another
 * thread before the call returns. NULL if the handle is not known. */
lp_mpi_request *lp_mpi_request_claim(lp_mpi_handle handle);

/* Ends the claim. */
void lp_mpi_request_return(lp_mpi_request *request, bool is_freed);

/* Keeps the peer of a matched message until it is received. */
void lp_mpi_match_made(lp_mpi_handle message, uint32_t peer);

/* False if the handle is not known, as that from MPI_PROC_NULL is not. */
bool lp_mpi_match_take(lp_mpi_handle message, uint32_t *peer);
