/* Point-to-point calls. Bytes go to the line that starts a transfer: those of a send at once, and
 * those of a receive when its status says what came, and from whom. */
#include "probes/mpi/handlers.h"
#include "probes/mpi/requests.h"

/* In place: copying a whole message that has just been written field by field stalls the CPU. */
static inline void address(lp_mpi_message *message, const lp_mpi_call *call, lp_mpi_comm *comm,
                           int rank)
{
    message->communicator = comm ? comm->id : 0;
    message->started_ns = call->span.entry_ns;
    message->peer = lp_mpi_world_rank(comm, rank);
}

/* False if it goes to MPI_PROC_NULL. */
static inline bool read_sent(const lp_mpi_call *call, lp_mpi_comm *comm, lp_mpi_message *message)
{
    int target = lp_mpi_int(call, LP_ARG_TARGET);
    if (target == lp_mpi.proc_null)
        return false;

    address(message, call, comm, target);
    message->bytes = lp_mpi_bytes_in(call, LP_ARG_COUNT, LP_ARG_TYPE);
    message->tag = lp_mpi_int(call, LP_ARG_TAG);
    return true;
}

/* False if it came from MPI_PROC_NULL. */
static inline bool read_received(const lp_mpi_call *call, lp_mpi_comm *comm, const void *raw,
                                 lp_mpi_message *message)
{
    if (!raw)
        return false;

    lp_mpi_status status = lp_mpi_status_at(raw, 0);
    if (status.source < 0)
        return false;

    address(message, call, comm, status.source);
    message->bytes = status.bytes;
    message->tag = status.tag;
    return true;
}

/* Books the call with it. False if there is none. */
static inline bool book_send(lp_mpi_call *call, lp_mpi_comm *comm)
{
    lp_mpi_message message;
    if (!read_sent(call, comm, &message))
        return false;

    lp_mpi_add_message(lp_mpi_book(call, message.peer, message.bytes), message.bytes);
    lp_mpi_tell(lp_mpi_observe_send, call, &message);
    return true;
}

static inline void book_receive(lp_mpi_call *call, lp_mpi_comm *comm, const void *status,
                                bool is_call_booked)
{
    lp_mpi_message message;
    if (!read_received(call, comm, status, &message)) {
        if (!is_call_booked)
            lp_mpi_book_plainly(call);
        return;
    }

    lp_account *account = is_call_booked ? lp_mpi_account(call->site, message.peer, message.bytes)
                                         : lp_mpi_book(call, message.peer, message.bytes);
    lp_mpi_add(account, LP_RECEIVED_VALUE, message.bytes);
    lp_mpi_tell(lp_mpi_observe_receive, call, &message);
}

LP_FREQUENT int lp_mpi_on_send(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);

    if (!code && !book_send(call, lp_mpi_comm_in(call)))
        lp_mpi_book_plainly(call);
    return code;
}

LP_FREQUENT int lp_mpi_on_receive(lp_mpi_call *call)
{
    lp_mpi_raw_status room = {0};
    const void *status = lp_mpi_ensure_status(call, &room);
    int code = lp_mpi_pass_on(call);

    if (!code)
        book_receive(call, lp_mpi_comm_in(call), status, false);
    return code;
}

LP_FREQUENT int lp_mpi_on_exchange(lp_mpi_call *call)
{
    lp_mpi_raw_status room = {0};
    const void *status = lp_mpi_ensure_status(call, &room);
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    lp_mpi_comm *comm = lp_mpi_comm_in(call);
    book_receive(call, comm, status, book_send(call, comm));
    return code;
}

/* Returns the sender, if that is known already. */
static uint32_t expect_receive(const lp_mpi_call *call)
{
    int source = lp_mpi_int(call, LP_ARG_SOURCE);
    if (source == lp_mpi.proc_null)
        return LP_NO_PEER;

    lp_mpi_comm *comm = lp_mpi_comm_in(call);
    lp_mpi_request *request = lp_mpi_request_made(call, LP_REQUEST_RECEIVE);
    if (!request)
        return LP_NO_PEER;

    address(&request->message, call, comm, source);
    if (source == lp_mpi.any_source)
        request->any_source = lp_mpi_comm_hold(comm);
    return request->message.peer;
}

LP_FREQUENT int lp_mpi_on_post(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);

    if (!code)
        lp_mpi_book(call, expect_receive(call), LP_NO_SIZE);
    return code;
}

int lp_mpi_on_probe(lp_mpi_call *call)
{
    lp_mpi_raw_status room = {0};
    const void *status = lp_mpi_ensure_status(call, &room);
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    lp_mpi_message message;
    bool is_found = !lp_mpi_has(call, LP_ARG_FLAG) || *(int *)lp_mpi_pointer(call, LP_ARG_FLAG);
    if (!is_found || !read_received(call, lp_mpi_comm_in(call), status, &message)) {
        lp_mpi_book_plainly(call);
        return code;
    }

    bool is_matched = lp_mpi_has(call, LP_ARG_MESSAGE);
    if (is_matched)
        lp_mpi_match_made(lp_mpi_handle_behind(call, LP_ARG_MESSAGE), message.peer);

    lp_mpi_book(call, message.peer, LP_NO_SIZE);
    lp_mpi_tell(is_matched ? lp_mpi_observe_receive : lp_mpi_observe_probe, call, &message);
    return code;
}

int lp_mpi_on_receive_matched(lp_mpi_call *call)
{
    uint32_t peer = LP_NO_PEER;
    bool has_message = lp_mpi_pointer(call, LP_ARG_MESSAGE) &&
                       lp_mpi_match_take(lp_mpi_handle_behind(call, LP_ARG_MESSAGE), &peer);

    lp_mpi_raw_status room = {0};
    const void *status = lp_mpi_has(call, LP_ARG_STATUS) ? lp_mpi_ensure_status(call, &room) : NULL;
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    if (has_message && status) {
        uint64_t bytes = lp_mpi_status_at(status, 0).bytes;
        lp_mpi_add(lp_mpi_book(call, peer, bytes), LP_RECEIVED_VALUE, bytes);
        return code;
    }

    bool ends_later = has_message && lp_mpi_has(call, LP_ARG_REQUEST);
    lp_mpi_request *request = ends_later ? lp_mpi_request_made(call, LP_REQUEST_RECEIVE) : NULL;
    if (request)
        request->message.peer = peer;
    lp_mpi_book(call, peer, LP_NO_SIZE);
    return code;
}

int lp_mpi_on_prepare_send(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    lp_mpi_message message = {.peer = LP_NO_PEER};
    bool has_target = read_sent(call, lp_mpi_comm_in(call), &message);
    lp_mpi_request *request = has_target ? lp_mpi_request_made(call, LP_REQUEST_SEND) : NULL;
    if (request)
        request->message = message;
    lp_mpi_book(call, message.peer, LP_NO_SIZE);
    return code;
}

/* These match by rules of their own, so the observer does not hear of them. */
int lp_mpi_on_partitioned(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;

    bool sends = lp_mpi_has(call, LP_ARG_TARGET);
    int rank = lp_mpi_int(call, sends ? LP_ARG_TARGET : LP_ARG_SOURCE);
    uint32_t peer = lp_mpi_world_rank(lp_mpi_comm_in(call), rank);
    lp_mpi_book(call, peer, LP_NO_SIZE);
    if (rank == lp_mpi.proc_null)
        return code;

    lp_mpi_request *request =
        lp_mpi_request_made(call, sends ? LP_REQUEST_SEND : LP_REQUEST_PARTITIONED_RECEIVE);
    if (!request)
        return code;

    /* The count is large, although the name does not end in _c. */
    int64_t count = (int64_t)*lp_mpi_argument(call, LP_ARG_COUNT);
    request->message.peer = peer;
    request->message.bytes = lp_mpi_bytes(count * lp_mpi_int(call, LP_ARG_PARTITIONS),
                                          lp_mpi_handle_in(call, LP_ARG_TYPE));
    return code;
}
