#include "analysis/threads/bodies.h"

/* Each search decodes no more. */
enum { MOST_FUNCTIONS = 2000 };

/* Functions are known by the addresses of their entries. */
struct lp_bodies {
    lp_binary *binary;
    GHashTable *entries;   /* a set */
    GHashTable *callees;   /* a function -> a GArray of those that it calls */
    GHashTable *callers;   /* a function -> a GArray of the offsets of bodies; NULL at first */
    GHashTable *from_main; /* a set; NULL at first */
    gboolean has_all_from_main;
};

lp_bodies *lp_bodies_of(lp_code *code)
{
    g_autoptr(GArray) entries = code->binary ? lp_binary_outlined_bodies(code->binary) : NULL;
    if (!entries || entries->len == 0)
        return NULL;

    lp_bodies *bodies = g_new0(lp_bodies, 1);
    bodies->binary = code->binary;
    bodies->entries = g_hash_table_new(NULL, NULL);
    bodies->callees = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (unsigned i = 0; i < entries->len; i++)
        g_hash_table_add(bodies->entries, GSIZE_TO_POINTER(g_array_index(entries, uint64_t, i)));
    return bodies;
}

void lp_bodies_free(lp_bodies *bodies)
{
    if (!bodies)
        return;

    g_hash_table_unref(bodies->entries);
    g_hash_table_unref(bodies->callees);
    g_clear_pointer(&bodies->callers, g_hash_table_unref);
    g_clear_pointer(&bodies->from_main, g_hash_table_unref);
    g_free(bodies);
}

/* 0 if there is none. */
static uint64_t function_at(const lp_bodies *bodies, uint64_t offset)
{
    uint64_t address = 0;
    if (!lp_binary_address(bodies->binary, offset, &address))
        return 0;
    return lp_binary_function_entry(bodies->binary, address);
}

static gboolean has(GHashTable *set, uint64_t function)
{
    return g_hash_table_contains(set, GSIZE_TO_POINTER(function));
}

gboolean lp_body_entry(lp_bodies *bodies, uint64_t offset, uint64_t *entry)
{
    uint64_t function = function_at(bodies, offset);
    return has(bodies->entries, function) && lp_binary_offset(bodies->binary, function, entry);
}

/* With those that it jumps to, as a body that ends in a call does. */
static const GArray *callees_of(lp_bodies *bodies, uint64_t function)
{
    GArray *callees = g_hash_table_lookup(bodies->callees, GSIZE_TO_POINTER(function));
    if (callees)
        return callees;

    callees = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const lp_routine *routine = lp_binary_routine(bodies->binary, function, NULL);
    for (unsigned i = 0; routine && i < routine->count; i++) {
        uint64_t target = routine->instructions[i].target;
        gboolean leaves = target && !lp_routine_at(routine, target);
        if (leaves && lp_binary_starts_function(bodies->binary, target))
            g_array_append_val(callees, target);
    }
    g_hash_table_insert(bodies->callees, GSIZE_TO_POINTER(function), callees);
    return callees;
}

/* Adds what direct calls lead to from `start`, nearest first. FALSE if it had to stop early. */
static gboolean search(lp_bodies *bodies, uint64_t start, GHashTable *found, unsigned most_decoded)
{
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(queue, start);

    for (unsigned next = 0; next < queue->len; next++) {
        if (g_hash_table_size(bodies->callees) >= most_decoded)
            return FALSE;

        const GArray *callees = callees_of(bodies, g_array_index(queue, uint64_t, next));
        for (unsigned i = 0; i < callees->len; i++) {
            uint64_t callee = g_array_index(callees, uint64_t, i);
            if (has(bodies->entries, callee) || !g_hash_table_add(found, GSIZE_TO_POINTER(callee)))
                continue;

            /* Where it takes objdump, that decodes a whole level at once. */
            lp_binary_expect(bodies->binary, callee);
            g_array_append_val(queue, callee);
        }
    }
    return TRUE;
}

static void add_caller(lp_bodies *bodies, GHashTable *functions, uint64_t body)
{
    uint64_t offset = 0;
    lp_binary_offset(bodies->binary, body, &offset);

    g_autoptr(GList) all = g_hash_table_get_keys(functions);
    for (const GList *at = all; at; at = at->next) {
        GArray *callers = g_hash_table_lookup(bodies->callers, at->data);
        if (!callers) {
            callers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
            g_hash_table_insert(bodies->callers, at->data, callers);
        }
        g_array_append_val(callers, offset);
    }
}

static void find_callers(lp_bodies *bodies)
{
    bodies->callers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (g_hash_table_size(bodies->entries) >= MOST_FUNCTIONS)
        return;

    unsigned most_decoded = g_hash_table_size(bodies->callees) + MOST_FUNCTIONS;
    g_autoptr(GList) entries = g_hash_table_get_keys(bodies->entries);
    for (const GList *at = entries; at; at = at->next)
        lp_binary_expect(bodies->binary, GPOINTER_TO_SIZE(at->data));

    for (const GList *at = entries; at; at = at->next) {
        g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);

        /* With some of the callers unknown, one would pass for the only one. */
        if (!search(bodies, GPOINTER_TO_SIZE(at->data), found, most_decoded)) {
            g_hash_table_remove_all(bodies->callers);
            return;
        }
        add_caller(bodies, found, GPOINTER_TO_SIZE(at->data));
    }
}

const GArray *lp_bodies_calling(lp_bodies *bodies, uint64_t offset)
{
    if (!bodies->callers)
        find_callers(bodies);
    return g_hash_table_lookup(bodies->callers, GSIZE_TO_POINTER(function_at(bodies, offset)));
}

lp_serial_calls lp_serial_calls_of(lp_bodies *bodies, uint64_t offset)
{
    if (!bodies->from_main) {
        bodies->from_main = g_hash_table_new(NULL, NULL);

        const char *const names[] = {"main", NULL};
        uint64_t main_address = 0;
        unsigned most_decoded = g_hash_table_size(bodies->callees) + MOST_FUNCTIONS;
        if (lp_binary_defines(bodies->binary, names, &main_address))
            bodies->has_all_from_main =
                search(bodies, main_address, bodies->from_main, most_decoded);
    }

    if (has(bodies->from_main, function_at(bodies, offset)))
        return LP_ALSO_SERIALLY;
    return bodies->has_all_from_main ? LP_NEVER_SERIALLY : LP_MAYBE_SERIALLY;
}
