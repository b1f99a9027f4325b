#include "probes/mpi/requests.h"

typedef struct {
    lp_handle_node node;
    uint32_t peer;
} match;

static lp_handle_table requests, matches;

static void free_request(lp_mpi_request *request)
{
    lp_mpi_comm_drop(request->any_source);
    lp_mpi_release(request, sizeof *request);
}

static void fill_in(lp_mpi_request *request, const lp_mpi_call *call)
{
    request->is_persistent = lp_mpi_has(call, LP_ARG_PERSISTENT);
    request->is_active = !request->is_persistent;
    request->is_claimed = request->is_replaced = false;
    request->site = call->site;
    request->node.handle =
        lp_mpi_handle_behind(call, request->is_persistent ? LP_ARG_PERSISTENT : LP_ARG_REQUEST);
}

/* One that had the handle before is freed by whoever has claimed it, or else here. */
static void enter(lp_mpi_request *request)
{
    lp_mpi_lock();
    lp_mpi_request *earlier = lp_handle_put(&requests, &request->node);
    bool is_abandoned = earlier && !earlier->is_claimed;
    if (earlier)
        earlier->is_replaced = true;
    lp_mpi_unlock();

    if (is_abandoned)
        free_request(earlier);
}

lp_mpi_request *lp_mpi_request_made(const lp_mpi_call *call, lp_mpi_request_sort sort)
{
    lp_mpi_request *request = lp_mpi_allocate(sizeof *request);
    if (!request)
        return NULL;

    request->sort = sort;
    request->any_source = NULL;
    request->message = (lp_mpi_message){.peer = LP_NO_PEER};
    fill_in(request, call);
    enter(request);
    return request;
}

void lp_mpi_collective_made(const lp_mpi_call *call, const lp_mpi_request *request)
{
    lp_mpi_request *copy = lp_mpi_allocate(sizeof *copy);
    if (!copy)
        return;

    *copy = *request;
    fill_in(copy, call);
    enter(copy);
}

lp_mpi_request *lp_mpi_request_claim(lp_mpi_handle handle)
{
    lp_mpi_lock();
    lp_mpi_request *request = lp_handle_find(&requests, handle);
    if (request && request->is_claimed)
        request = NULL;
    if (request)
        request->is_claimed = true;
    lp_mpi_unlock();
    return request;
}

void lp_mpi_request_return(lp_mpi_request *request, bool is_freed)
{
    lp_mpi_lock();
    bool is_listed = !request->is_replaced;
    if (is_listed && is_freed)
        lp_handle_take(&requests, request->node.handle);
    request->is_claimed = false;
    lp_mpi_unlock();

    if (is_freed || !is_listed)
        free_request(request);
}

void lp_mpi_match_made(lp_mpi_handle message, uint32_t peer)
{
    match *made = lp_mpi_allocate(sizeof *made);
    if (!made)
        return;
    *made = (match){{.handle = message}, peer};

    lp_mpi_lock();
    match *earlier = lp_handle_put(&matches, &made->node);
    lp_mpi_unlock();
    lp_mpi_release(earlier, sizeof *earlier);
}

bool lp_mpi_match_take(lp_mpi_handle message, uint32_t *peer)
{
    lp_mpi_lock();
    match *found = lp_handle_take(&matches, message);
    lp_mpi_unlock();
    if (!found)
        return false;

    *peer = found->peer;
    lp_mpi_release(found, sizeof *found);
    return true;
}
