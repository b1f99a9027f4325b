#include "analysis/query/calls.h"

struct lp_calls {
    gboolean by_line;
    GHashTable *set;
    GPtrArray *all;
    GHashTable *of_frames; /* lp_frame -> lp_call */
    gboolean stops_at_mpi;
};

static guint hash_call(const void *data)
{
    const lp_call *call = data;
    uint64_t mixed =
        GPOINTER_TO_SIZE(call->caller) * 1000003 + GPOINTER_TO_SIZE(call->function) + call->line;
    return (guint)(mixed * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean same_call(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(lp_call, index)) == 0;
}

lp_calls *lp_calls_new(gboolean by_line)
{
    lp_calls *calls = g_new(lp_calls, 1);
    *calls =
        (lp_calls){by_line, g_hash_table_new(hash_call, same_call),
                   g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL), FALSE};
    return calls;
}

void lp_calls_free(lp_calls *calls)
{
    g_hash_table_unref(calls->set);
    g_hash_table_unref(calls->of_frames);
    g_ptr_array_unref(calls->all);
    g_free(calls);
}

void lp_calls_stop_at_mpi(lp_calls *calls)
{
    calls->stops_at_mpi = TRUE;
}

const GPtrArray *lp_calls_all(const lp_calls *calls)
{
    return calls->all;
}

const lp_call *lp_calls_add(lp_calls *calls, const lp_call *caller, const lp_call *like)
{
    lp_call wanted = {caller,       like->function, like->file,
                      like->module, like->line,     calls->all->len};
    lp_call *call = g_hash_table_lookup(calls->set, &wanted);
    if (!call) {
        *(call = g_new(lp_call, 1)) = wanted;
        g_hash_table_add(calls->set, call);
        g_ptr_array_add(calls->all, call);
    }
    return call;
}

static gboolean is_mpi_call(lp_code *code, uint64_t offset, const lp_spot *spot)
{
    return g_str_has_prefix(spot->function.text, "MPI_") && lp_is_mpi_code(code, offset);
}

/* Adds the function at an offset, after those that it is inlined into. */
static const lp_call *descend(lp_calls *calls, const lp_call *caller, lp_code *code,
                              uint64_t offset, unsigned inline_depth)
{
    const lp_spot *spot = lp_code_outer_place(code, offset, inline_depth);
    if (spot->is_inlined)
        caller = descend(calls, caller, code, offset, inline_depth + 1);

    if (spot->is_inlined && calls->stops_at_mpi && lp_is_mpi_code(code, offset))
        return caller;

    /* Fortran's binding calls C's, under the same name. */
    if (caller && caller->function == spot->function.text && is_mpi_call(code, offset, spot))
        return caller;

    lp_call like = {.function = spot->function.text,
                    .file = spot->function_file.text,
                    .module = code->path.text};
    if (calls->by_line && !isnan(spot->line.number)) {
        like.file = spot->file.text;
        like.line = (unsigned)spot->line.number;
    }
    return lp_calls_add(calls, caller, &like);
}

static const lp_call *call_of(lp_calls *calls, const lp_frame *frame)
{
    if (!frame || (!frame->code && frame->ending == LP_STACK_WHOLE))
        return NULL;
    const lp_call *call = g_hash_table_lookup(calls->of_frames, frame);
    if (call)
        return call;
    call = frame->code
               ? descend(calls, call_of(calls, frame->caller), frame->code, frame->offset, 0)
               : lp_calls_add(calls, NULL, &(lp_call){.function = lp_text(LP_TRUNCATED).text});
    g_hash_table_insert(calls->of_frames, (void *)frame, (void *)call);
    return call;
}

const lp_call *lp_calls_at(lp_calls *calls, const lp_site *site)
{
    if (calls->stops_at_mpi && site->stack && site->stack->mpi_entry)
        return call_of(calls, site->stack->mpi_entry);
    return descend(calls, call_of(calls, site->stack), site->code, site->offset, 0);
}

static lp_cell call_index_of(const lp_site *site)
{
    return lp_number(lp_calls_at(site->calls, site)->index);
}

const lp_key lp_call_key = {"node", LP_KEY_NUMBER,
                            LP_NEEDS_MODULE | LP_NEEDS_OFFSET | LP_NEEDS_PLACE | LP_NEEDS_STACK,
                            call_index_of, NULL};
