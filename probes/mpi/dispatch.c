#include "probes/mpi/dispatch.h"

#include "probes/mpi/handlers.h"
#include "probes/mpi/routes.h"
#include "probes/mpi/weak.h"
#include "probes/preload/rules.h"

/* MPI_ERR_OTHER in Open MPI, and MPI_ERR_INTERN in MPICH. */
enum { NO_SUCH_FUNCTION = 16 };

enum { SHORTCUT_BITS = 6 };

static int (*const handlers[LP_MPI_KINDS])(lp_mpi_call *call) = {
    [LP_KIND_TIMED] = lp_mpi_on_timed,
    [LP_KIND_SEND] = lp_mpi_on_send,
    [LP_KIND_RECEIVE] = lp_mpi_on_receive,
    [LP_KIND_EXCHANGE] = lp_mpi_on_exchange,
    [LP_KIND_POST] = lp_mpi_on_post,
    [LP_KIND_PROBE] = lp_mpi_on_probe,
    [LP_KIND_RECEIVE_MATCHED] = lp_mpi_on_receive_matched,
    [LP_KIND_PREPARE_SEND] = lp_mpi_on_prepare_send,
    [LP_KIND_PARTITIONED] = lp_mpi_on_partitioned,
    [LP_KIND_START] = lp_mpi_on_start,
    [LP_KIND_COMPLETE] = lp_mpi_on_complete,
    [LP_KIND_FREE_REQUEST] = lp_mpi_on_free_request,
    [LP_KIND_BARRIER] = lp_mpi_on_collective,
    [LP_KIND_SCATTER] = lp_mpi_on_collective,
    [LP_KIND_GATHER] = lp_mpi_on_collective,
    [LP_KIND_ALLREDUCE] = lp_mpi_on_collective,
    [LP_KIND_ALLGATHER] = lp_mpi_on_collective,
    [LP_KIND_ALLTOALL] = lp_mpi_on_collective,
    [LP_KIND_REDUCE_SCATTER] = lp_mpi_on_collective,
    [LP_KIND_SCAN] = lp_mpi_on_collective,
    [LP_KIND_NEIGHBOURS] = lp_mpi_on_collective,
    [LP_KIND_FENCE] = lp_mpi_on_fence,
    [LP_KIND_CREATE] = lp_mpi_on_create,
    [LP_KIND_FREE] = lp_mpi_on_free,
    [LP_KIND_SPAWN] = lp_mpi_on_spawn,
    [LP_KIND_REMOTE] = lp_mpi_on_remote,
    [LP_KIND_ATOMIC] = lp_mpi_on_atomic,
    [LP_KIND_WRITE] = lp_mpi_on_write,
    [LP_KIND_READ] = lp_mpi_on_read,
};

/* The program's call that a binding or a tool is about to pass on to MPI itself. */
static LP_PER_THREAD struct {
    unsigned row_from_1;
    uint64_t caller;
} noted;

/* All that a call needs, for a place that calls MPI itself and always has the same account. */
typedef struct {
    const lp_mpi_entry *entry;
    uint64_t caller, epoch;
    const lp_ledger *ledger; /* another after a fork */
    int (*handler)(lp_mpi_call *call);
    const lp_mpi_shape *shape;
    void *real;
    lp_account *site;
} shortcut;

static LP_PER_THREAD shortcut shortcuts[1 << SHORTCUT_BITS];

static shortcut *shortcut_for(uint64_t caller)
{
    return &shortcuts[lp_mpi_mix(0, caller) >> (64 - SHORTCUT_BITS)];
}

static void keep_shortcut(const lp_mpi_call *call, uint64_t caller, uint64_t epoch)
{
    bool site_depends_on_stack = lp_probes & LP_PROBE_STACKS || lp_is_in_runtime(caller);
    if (!call->site || site_depends_on_stack || !lp_code_is_steady(epoch))
        return;

    *shortcut_for(caller) = (shortcut){.entry = call->entry,
                                       .caller = caller,
                                       .epoch = epoch,
                                       .ledger = lp_taken_ledger(),
                                       .handler = handlers[call->shape->kind],
                                       .shape = call->shape,
                                       .real = call->real,
                                       .site = call->site};
}

static int note_and_pass_on(const lp_mpi_entry *entry, uint64_t caller, void *real,
                            const lp_word *arguments)
{
    if (noted.row_from_1 != entry->row + 1U) {
        noted.row_from_1 = entry->row + 1U;
        noted.caller = caller;
    }

    int code = lp_mpi_invoke(real, entry->argument_count, arguments);
    noted.row_from_1 = 0;
    return code;
}

LP_FREQUENT static __attribute__((noinline)) int
dispatch_by_route(const lp_mpi_entry *entry, uint64_t caller, lp_word *arguments)
{
    uint64_t epoch = lp_code_epoch;
    lp_mpi_route route = lp_mpi_route_of(entry, caller);
    if (!route.real)
        return NO_SUCH_FUNCTION;
    if (route.way == LP_WAY_TO_LAYER)
        return note_and_pass_on(entry, caller, route.real, arguments);

    bool is_noted = noted.row_from_1 == entry->row + 1U;
    if (is_noted) {
        caller = noted.caller;
        noted.row_from_1 = 0;
    }

    const lp_mpi_shape *shape = &lp_mpi_shapes[entry->row];
    if (shape->kind == LP_KIND_UNCOUNTED) {
        /* The code that starts MPI may have been loaded since this library was. */
        lp_mpi_unbind_weak_references();
        return lp_mpi_invoke(route.real, entry->argument_count, arguments);
    }
    if (route.way == LP_WAY_WITHIN_MPI && !is_noted)
        return lp_mpi_invoke(route.real, entry->argument_count, arguments);

    lp_mpi_call call = {.entry = entry, .shape = shape, .arguments = arguments, .real = route.real};
    lp_mpi_open_call(&call, caller);
    if (!is_noted)
        keep_shortcut(&call, caller, epoch);
    return handlers[shape->kind](&call);
}

int lp_mpi_dispatch(const lp_mpi_entry *entry, uint64_t caller, lp_word *arguments)
{
    const shortcut *known = shortcut_for(caller);
    bool is_valid = known->caller == caller && known->entry == entry &&
                    known->epoch == lp_code_epoch && known->ledger == lp_taken_ledger();
    if (!LP_LIKELY(is_valid && !noted.row_from_1))
        return dispatch_by_route(entry, caller, arguments);

    lp_mpi_call call = {.entry = entry,
                        .shape = known->shape,
                        .arguments = arguments,
                        .real = known->real,
                        .site = known->site};
    return known->handler(&call);
}
