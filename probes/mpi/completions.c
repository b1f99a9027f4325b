/* The calls that start, complete and free requests. */
#include "probes/mpi/handlers.h"
#include "probes/mpi/requests.h"

enum { FEW_REQUESTS = 16 };

/* The requests of one wait or test. */
typedef struct {
    const void *handles;
    int count;
    lp_mpi_request **claimed; /* by index; NULL for those that are not known */
    const void *statuses;
} request_set;

static int request_count(const lp_mpi_call *call)
{
    if (!lp_mpi_pointer(call, LP_ARG_REQUEST))
        return 0;
    return lp_mpi_has(call, LP_ARG_COUNT) ? lp_mpi_int(call, LP_ARG_COUNT) : 1;
}

static void start(const lp_mpi_call *call, lp_mpi_request *request)
{
    request->site = call->site;
    request->is_active = true;

    if (request->sort == LP_REQUEST_COLLECTIVE) {
        lp_account *account = lp_mpi_account(call->site, LP_NO_PEER, request->size_bytes);
        lp_mpi_add(account, LP_SENT_VALUE, request->sent_bytes);
        lp_mpi_add(account, LP_RECEIVED_VALUE, request->received_bytes);
        request->collective.sequence++;
        request->collective.started_ns = call->span.entry_ns;
        return;
    }

    lp_mpi_message *message = &request->message;
    message->started_ns = call->span.entry_ns;
    if (request->sort == LP_REQUEST_SEND) {
        lp_mpi_add_message(lp_mpi_account(call->site, message->peer, message->bytes),
                           message->bytes);
        lp_mpi_tell(lp_mpi_observe_send, call, message);
    }
}

int lp_mpi_on_start(lp_mpi_call *call)
{
    int code = lp_mpi_pass_on(call);
    if (code)
        return code;
    lp_mpi_book_plainly(call);

    const void *handles = lp_mpi_pointer(call, LP_ARG_REQUEST);
    for (int i = 0, count = request_count(call); i < count; i++) {
        lp_mpi_request *request = lp_mpi_request_claim(lp_mpi_handle_at(handles, i));
        if (!request)
            continue;
        start(call, request);
        lp_mpi_request_return(request, false);
    }
    return code;
}

static void add_received(const lp_mpi_request *request, uint32_t peer, uint64_t bytes)
{
    lp_mpi_add(lp_mpi_account(request->site, peer, bytes), LP_RECEIVED_VALUE, bytes);
}

static void finish_receive(const lp_mpi_call *call, const lp_mpi_request *request,
                           lp_mpi_status status)
{
    if (status.is_cancelled || status.source < 0)
        return;

    lp_mpi_message message = request->message;
    message.bytes = status.bytes;
    message.tag = status.tag;
    if (request->any_source)
        message.peer = lp_mpi_world_rank(request->any_source, status.source);

    add_received(request, message.peer, message.bytes);
    lp_mpi_tell(lp_mpi_observe_receive, call, &message);
}

static void finish(const lp_mpi_call *call, lp_mpi_request *request, lp_mpi_status status)
{
    if (!request || !request->is_active)
        return;
    request->is_active = false;

    if (request->sort == LP_REQUEST_RECEIVE)
        finish_receive(call, request, status);
    else if (request->sort == LP_REQUEST_READ)
        add_received(request, LP_NO_PEER, status.bytes);
    else if (request->sort == LP_REQUEST_PARTITIONED_RECEIVE)
        add_received(request, request->message.peer, request->message.bytes);
    else if (request->sort == LP_REQUEST_COLLECTIVE)
        lp_mpi_tell_collective(call, &request->collective);
}

/* The statuses that the call can fill. */
static int status_count(const lp_mpi_call *call, const request_set *set)
{
    bool is_any = lp_mpi_has(call, LP_ARG_INDEX) && !lp_mpi_has(call, LP_ARG_INDEX_COUNT);
    return is_any ? 1 : set->count;
}

static bool is_error_in_status(int code)
{
    int class = 0;

    lp_mpi.Error_class(code, &class);
    return class == lp_mpi.error_in_status;
}

static void finish_all(const lp_mpi_call *call, const request_set *set, int code)
{
    if (!set->statuses || (code && !is_error_in_status(code)))
        return;
    if (!code && lp_mpi_has(call, LP_ARG_FLAG) && !*(int *)lp_mpi_pointer(call, LP_ARG_FLAG))
        return;

    const int *indexes = lp_mpi_has(call, LP_ARG_INDEX) ? lp_mpi_pointer(call, LP_ARG_INDEX) : NULL;
    int count = lp_mpi_has(call, LP_ARG_INDEX_COUNT)
                    ? *(int *)lp_mpi_pointer(call, LP_ARG_INDEX_COUNT)
                    : status_count(call, set);

    /* With no active request, the count or the index is MPI_UNDEFINED. */
    for (int i = 0; i < count && i < set->count; i++) {
        int index = indexes ? indexes[i] : i;
        if (index < 0 || index >= set->count || !set->claimed[index])
            continue;

        lp_mpi_status status = lp_mpi_status_at(set->statuses, i);
        if (!code || !status.error)
            finish(call, set->claimed[index], status);
    }
}

static bool claim_all(request_set *set)
{
    bool has_any = false;

    for (int i = 0; i < set->count; i++) {
        set->claimed[i] = lp_mpi_request_claim(lp_mpi_handle_at(set->handles, i));
        has_any |= set->claimed[i] != NULL;
    }
    return has_any;
}

/* MPI overwrites the handle of a request that it frees. */
static void return_all(const request_set *set)
{
    for (int i = 0; i < set->count; i++) {
        lp_mpi_request *request = set->claimed[i];
        if (request)
            lp_mpi_request_return(request,
                                  lp_mpi_handle_at(set->handles, i) != request->node.handle);
    }
}

static int complete(lp_mpi_call *call, request_set *set, void *status_room)
{
    if (!claim_all(set))
        return lp_mpi_on_timed(call);

    set->statuses = lp_mpi_ensure_status(call, status_room);
    int code = lp_mpi_pass_on(call);
    if (!code)
        lp_mpi_book_plainly(call);

    finish_all(call, set, code);
    return_all(set);
    return code;
}

LP_FREQUENT int lp_mpi_on_complete(lp_mpi_call *call)
{
    request_set set = {.handles = lp_mpi_pointer(call, LP_ARG_REQUEST),
                       .count = request_count(call)};

    /* The compiler makes this case a copy without loops. */
    if (set.count == 1) {
        lp_mpi_request *claimed = NULL;
        lp_mpi_raw_status status;
        return complete(call, &(request_set){set.handles, 1, &claimed, NULL}, &status);
    }

    if (set.count <= FEW_REQUESTS) {
        lp_mpi_request *claimed[FEW_REQUESTS] = {0};
        lp_mpi_raw_status statuses[FEW_REQUESTS];
        set.claimed = claimed;
        return complete(call, &set, statuses);
    }

    size_t bytes = set.count * (sizeof(lp_mpi_request *) + sizeof(lp_mpi_raw_status));
    set.claimed = lp_mpi_allocate(bytes);
    int code = set.claimed ? complete(call, &set, set.claimed + set.count) : lp_mpi_on_timed(call);
    lp_mpi_release(set.claimed, bytes);
    return code;
}

int lp_mpi_on_free_request(lp_mpi_call *call)
{
    lp_mpi_request *request = NULL;
    if (request_count(call))
        request = lp_mpi_request_claim(lp_mpi_handle_behind(call, LP_ARG_REQUEST));
    if (!request)
        return lp_mpi_on_timed(call);

    /* This is the last chance to see what a receive has got. */
    lp_mpi_raw_status status = {0};
    int is_complete = false;
    if (request->is_active && request->sort == LP_REQUEST_RECEIVE)
        lp_mpi.Request_get_status(request->node.handle, &is_complete, &status);

    int code = lp_mpi_on_timed(call);
    if (!code && is_complete)
        finish(call, request, lp_mpi_status_at(&status, 0));
    lp_mpi_request_return(request, !code);
    return code;
}
