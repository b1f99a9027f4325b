#include "analysis/model/thread_pools.h"

#include <fnmatch.h>

/* A load, a comparison and a branch, with room for fences and padding. */
enum { MOST_POLLING_INSTRUCTIONS = 16 };

gboolean lp_has_thread_pool(const char *path)
{
    static const char *const libraries[] = {
        "libopenblas*.so*", "libscipy_openblas*.so*", "libblis*.so*",     "libblas.so*",
        "libblas64.so*",    "liblapack.so*",          "liblapack64.so*",  "libmkl_*.so*",
        "libtbb.so*",       "libtbb-*.so*",           "libtbb_debug.so*",
    };
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;

    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (fnmatch(libraries[i], name, 0) == 0)
            return TRUE;
    return FALSE;
}

/* A lone multiplication or division may just share out the work. */
static gboolean is_arithmetic(const lp_operation *operation)
{
    if (operation->kind == LP_OP_MULTIPLY_ADD)
        return operation->is_float;
    return operation->kind == LP_OP_MULTIPLY && operation->is_float && operation->vector_bits > 0;
}

static gboolean calls_yield(lp_binary *binary, const lp_instruction *instruction)
{
    if (!instruction->is_call || !instruction->target)
        return FALSE;

    const char *callee = lp_binary_symbol(binary, instruction->target);
    return g_str_equal(callee, "sched_yield@plt") ||
           g_str_equal(callee, "mkl_serv_thread_yield@plt");
}

/* Whether a branch closes a loop that reads memory and changes nothing: each turn is like the one
 * before, until another thread writes. */
static gboolean closes_polling_loop(const lp_routine *routine, const lp_instruction *branch)
{
    const lp_instruction *head =
        branch->flow == LP_FLOW_BRANCH ? lp_routine_at(routine, branch->target) : NULL;
    if (!head || head > branch || branch - head >= MOST_POLLING_INSTRUCTIONS)
        return FALSE;

    lp_register_set inputs = 0, written = 0;
    gboolean loads = FALSE;
    for (const lp_instruction *at = head; at <= branch; at++) {
        lp_operation operation = lp_routine_operation(routine, at);
        gboolean goes_straight_on = at == branch || (at->flow == LP_FLOW_ON && !at->is_call);
        if (!goes_straight_on || operation.kind == LP_OP_UNKNOWN || operation.stores)
            return FALSE;

        inputs |= operation.reads & ~written;
        written |= operation.writes;
        loads |= operation.loads;
    }
    return loads && !(inputs & written);
}

static gboolean only_spins(lp_binary *binary, const lp_routine *routine)
{
    gboolean spins = FALSE;
    for (unsigned i = 0; i < routine->count; i++) {
        const lp_instruction *instruction = &routine->instructions[i];
        lp_operation operation = lp_routine_operation(routine, instruction);
        if (is_arithmetic(&operation))
            return FALSE;

        spins = spins || operation.kind == LP_OP_PAUSE || calls_yield(binary, instruction) ||
                closes_polling_loop(routine, instruction);
    }
    return spins;
}

gboolean lp_function_only_spins(lp_code *code, uint64_t offset)
{
    uint64_t address = 0;
    if (!code->binary || !lp_binary_address(code->binary, offset, &address))
        return FALSE;
    const lp_routine *routine = lp_binary_routine(code->binary, address, NULL);
    if (!routine)
        return FALSE;

    void *verdict = NULL;
    if (!g_hash_table_lookup_extended(code->spinning, routine, NULL, &verdict)) {
        verdict = GINT_TO_POINTER(only_spins(code->binary, routine));
        g_hash_table_insert(code->spinning, (void *)routine, verdict);
    }
    return GPOINTER_TO_INT(verdict);
}
