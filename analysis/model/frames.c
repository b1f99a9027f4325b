#include "analysis/model/frames.h"

#include "analysis/model/activity.h"

struct lp_frames {
    lp_codes *codes;
    lp_frame roots[LP_FIRST_FRAME];
    GHashTable *all;
};

static guint hash_frame(const void *data)
{
    const lp_frame *frame = data;
    uint64_t mixed =
        (GPOINTER_TO_SIZE(frame->caller) * 31 + GPOINTER_TO_SIZE(frame->code)) * 1000003 +
        frame->offset;
    return (guint)(mixed * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean same_frame(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(lp_frame, ending)) == 0;
}

lp_frames *lp_frames_new(lp_codes *codes)
{
    lp_frames *frames = g_new0(lp_frames, 1);
    frames->codes = codes;
    for (unsigned i = 0; i < LP_FIRST_FRAME; i++)
        frames->roots[i] = (lp_frame){.ending = i, .shown = &frames->roots[i]};
    frames->all = g_hash_table_new_full(hash_frame, same_frame, g_free, NULL);
    return frames;
}

void lp_frames_free(lp_frames *frames)
{
    g_hash_table_unref(frames->all);
    g_free(frames);
}

/* Without the library's debug file its local functions have no names, and nothing can be told. */
static uint64_t ending_in_libc(lp_code *code, uint64_t offset)
{
    const lp_spot *spot = lp_code_symbol(code, offset);
    const char *name = spot->symbol.text;
    return !spot->is_named || strstr(name, "start") || strstr(name, "clone") ? LP_STACK_WHOLE
                                                                             : LP_STACK_BROKEN;
}

/* Where runtimes begin a stack, without tables that say so. */
static gboolean is_first_function(lp_code *code, uint64_t offset)
{
    static const char *const names[] = {
        "_start",        "__clone",        "__clone3",       "__start_context", "__startcontext",
        "make_fcontext", "runtime.goexit", "runtime.mstart", "runtime.mcall",   "runtime.rt0_go",
    };
    const char *symbol = lp_code_symbol(code, offset)->symbol.text;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!g_str_has_prefix(symbol, names[i]))
            continue;

        /* Go adds this to the names of its assembler functions. */
        const char *rest = symbol + strlen(names[i]);
        if (!*rest || g_str_equal(rest, ".abi0"))
            return TRUE;
    }
    return FALSE;
}

static const lp_frame *add(lp_frames *frames, const lp_frame *caller, lp_code *code,
                           uint64_t offset)
{
    if (caller == &frames->roots[LP_STACK_IN_LIBC])
        caller = &frames->roots[ending_in_libc(code, offset)];
    if (caller->ending != LP_STACK_WHOLE && is_first_function(code, offset))
        caller = &frames->roots[LP_STACK_WHOLE];
    if (caller->depth == LP_MAX_STACK_DEPTH)
        caller = &frames->roots[LP_STACK_TOO_LONG];

    lp_owner owner = lp_owner_at(code, offset, caller->owner);
    if (owner == LP_OWNER_PROGRAM)
        caller = caller->shown;

    lp_frame wanted = {
        caller, code,         offset, caller->ending, caller->mpi_entry, caller->depth + 1,
        owner,  caller->shown};
    lp_frame *frame = g_hash_table_lookup(frames->all, &wanted);
    if (frame)
        return frame;
    *(frame = g_new(lp_frame, 1)) = wanted;
    if (owner == LP_OWNER_PROGRAM)
        frame->shown = frame;
    if (!frame->mpi_entry && lp_is_mpi_code(code, offset))
        frame->mpi_entry = frame;
    g_hash_table_add(frames->all, frame);
    return frame;
}

const lp_frame *lp_frames_at(lp_frames *frames, GHashTable *joined, uint64_t stack)
{
    if (stack < LP_FIRST_FRAME)
        return stack ? &frames->roots[stack] : NULL;
    const lp_frame *frame = g_hash_table_lookup(joined, GSIZE_TO_POINTER(stack));
    return frame ? frame : &frames->roots[LP_STACK_BROKEN];
}

GHashTable *lp_frames_join(lp_frames *frames, const lp_part *part, const GArray *own)
{
    GHashTable *joined = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL);
    /* A caller's ID is below its callees', so what is not there yet is not there at all. */
    for (unsigned i = 0; i < own->len; i++) {
        const lp_frame_record *record = &g_array_index(own, lp_frame_record, i);
        lp_code *code = lp_codes_of_id(frames->codes, part->records, record->module, codes);
        const lp_frame *frame =
            add(frames, lp_frames_at(frames, joined, record->caller), code, record->offset);
        g_hash_table_insert(joined, GSIZE_TO_POINTER(record->id), (void *)frame);
    }
    return joined;
}
