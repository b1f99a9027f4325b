/* The calls that no call of another rank answers: one-sided ones, those on files, and those that
 * move no data. Their bytes are booked on this side only. */
#include "probes/mpi/handlers.h"
#include "probes/mpi/requests.h"

int lp_mpi_on_timed(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);

    if (!code)
        lp_mpi_book_plainly(call);
    return code;
}

/* With MPI_NO_OP, the arguments of the origin are ignored. */
static bool sends_data(const lp_mpi_call *call)
{
    bool only_fetches = lp_mpi_has(call, LP_ARG_OPERATION) &&
                        lp_mpi_handle_in(call, LP_ARG_OPERATION) == lp_mpi.no_operation;
    return lp_mpi_has(call, LP_ARG_TYPE) && !only_fetches;
}

/* Either amount may be LP_NO_SIZE. */
static void book_access(lp_mpi_call *call, uint64_t sent_bytes, uint64_t received_bytes)
{
    lp_mpi_comm *window = lp_mpi_comm_of(LP_WINDOW, lp_mpi_handle_in(call, LP_ARG_WINDOW));
    uint32_t peer = lp_mpi_world_rank(window, lp_mpi_int(call, LP_ARG_TARGET));
    lp_account *account =
        lp_mpi_book(call, peer, received_bytes == LP_NO_SIZE ? sent_bytes : received_bytes);

    if (sent_bytes != LP_NO_SIZE)
        lp_mpi_add_message(account, sent_bytes);
    if (received_bytes != LP_NO_SIZE)
        lp_mpi_add(account, LP_RECEIVED_VALUE, received_bytes);
}

int lp_mpi_on_remote(lp_mpi_call *call)
{
    if (lp_mpi_int(call, LP_ARG_TARGET) == lp_mpi.proc_null)
        return lp_mpi_on_timed(call);

    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    uint64_t sent_bytes = LP_NO_SIZE, received_bytes = LP_NO_SIZE;
    if (sends_data(call))
        sent_bytes = lp_mpi_bytes_in(call, LP_ARG_COUNT, LP_ARG_TYPE);
    if (lp_mpi_has(call, LP_ARG_IN_TYPE))
        received_bytes = lp_mpi_bytes_in(call, LP_ARG_IN_COUNT, LP_ARG_IN_TYPE);
    book_access(call, sent_bytes, received_bytes);
    return code;
}

int lp_mpi_on_atomic(lp_mpi_call *call)
{
    if (lp_mpi_int(call, LP_ARG_TARGET) == lp_mpi.proc_null)
        return lp_mpi_on_timed(call);

    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    /* A swap also sends the value to compare with. */
    uint64_t bytes = lp_mpi_bytes(1, lp_mpi_handle_in(call, LP_ARG_TYPE));
    uint64_t sent_bytes = lp_mpi_has(call, LP_ARG_OPERATION) ? bytes : 2 * bytes;
    book_access(call, sends_data(call) ? sent_bytes : LP_NO_SIZE, bytes);
    return code;
}

int lp_mpi_on_write(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    uint64_t bytes = lp_mpi_bytes_in(call, LP_ARG_COUNT, LP_ARG_TYPE);
    lp_mpi_add(lp_mpi_book(call, LP_NO_PEER, bytes), LP_SENT_VALUE, bytes);
    return code;
}

/* The file may end early, so the status decides. An empty read may leave that unset. */
int lp_mpi_on_read(lp_mpi_call *call)
{
    if (lp_mpi_has(call, LP_ARG_COUNT) && lp_mpi_count(call, LP_ARG_COUNT) == 0)
        return lp_mpi_on_timed(call);

    if (lp_mpi_has(call, LP_ARG_REQUEST)) {
        int code = lp_mpi_on_timed(call);
        if (!code)
            lp_mpi_request_made(call, LP_REQUEST_READ);
        return code;
    }

    lp_mpi_raw_status room = {0};
    const void *status = lp_mpi_ensure_status(call, &room);
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    uint64_t bytes = status ? lp_mpi_status_at(status, 0).bytes : 0;
    lp_mpi_add(lp_mpi_book(call, LP_NO_PEER, bytes), LP_RECEIVED_VALUE, bytes);
    return code;
}
