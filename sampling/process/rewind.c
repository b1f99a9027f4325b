#include "sampling/process/rewind.h"

enum { MOST_FUNCTIONS = 1 << 14, MOST_CALLS = 8 };

typedef struct {
    const lp_module *module;
    uint64_t start;
} function;

typedef struct {
    function callee; /* the key */
    unsigned seen;   /* the calls are the latest different ones of so many */
    lp_code_place calls[MOST_CALLS];
    function callers[MOST_CALLS];
} known_calls;

struct lp_rewinder {
    GHashTable *calls; /* of known_calls */
};

static guint hash_function(const void *data)
{
    return (guint)((const function *)data)->start;
}

static gboolean is_same_function(const void *left, const void *right)
{
    const function *a = left, *b = right;
    return a->module == b->module && a->start == b->start;
}

lp_rewinder *lp_rewinder_new(void)
{
    lp_rewinder *rewinder = g_new(lp_rewinder, 1);
    rewinder->calls = g_hash_table_new_full(hash_function, is_same_function, g_free, NULL);
    return rewinder;
}

void lp_rewinder_free(lp_rewinder *rewinder)
{
    g_hash_table_unref(rewinder->calls);
    g_free(rewinder);
}

/* All of a module's code without tables counts as one function. */
static function function_of(lp_code_place place)
{
    lp_unwinder *unwinder = lp_module_unwinder(place.module);

    return (function){place.module,
                      unwinder ? lp_unwinder_function_start(unwinder, place.offset) : 0};
}

static unsigned count_of(const known_calls *known)
{
    return known ? MIN(known->seen, MOST_CALLS) : 0;
}

static void note_call(lp_rewinder *rewinder, function callee, lp_code_place call)
{
    known_calls *known = g_hash_table_lookup(rewinder->calls, &callee);
    if (!known) {
        if (g_hash_table_size(rewinder->calls) == MOST_FUNCTIONS)
            g_hash_table_remove_all(rewinder->calls);
        known = g_new0(known_calls, 1);
        known->callee = callee;
        g_hash_table_add(rewinder->calls, known);
    }

    for (unsigned i = 0; i < count_of(known); i++)
        if (known->calls[i].module == call.module && known->calls[i].offset == call.offset) {
            known->calls[i].address = call.address;
            return;
        }

    unsigned place = known->seen++ % MOST_CALLS;
    known->calls[place] = call;
    known->callers[place] = function_of(call);
}

void lp_rewinder_learn(lp_rewinder *rewinder, const lp_code_place *frames, unsigned count)
{
    /* Generated code may be gone by the next sample. */
    for (unsigned i = 1; i < MIN(count, LP_MOST_RETURNS + 1); i++)
        if (lp_module_unwinder(frames[i].module))
            note_call(rewinder, function_of(frames[i - 1]), frames[i]);
}

const lp_code_place *lp_rewinder_call(const lp_rewinder *rewinder, lp_code_place callee,
                                      unsigned index)
{
    function key = function_of(callee);
    const known_calls *known = g_hash_table_lookup(rewinder->calls, &key);

    return index < count_of(known) ? &known->calls[index] : NULL;
}

/* A frame that the program may have returned to. */
typedef struct {
    function function;
    uint64_t offset;
} destination;

/* Fills `calls` with a way from the callee through so many returns. Of the destination's calls it
 * takes the nearest before its present place or, as a loop has come round, the last of all. */
static gboolean find_way(const lp_rewinder *rewinder, function callee, unsigned returns,
                         const destination *to, lp_code_place *calls)
{
    const known_calls *known = g_hash_table_lookup(rewinder->calls, &callee);
    uint64_t least_distance = UINT64_MAX;

    for (unsigned i = 0; i < count_of(known); i++) {
        lp_code_place way[LP_MOST_RETURNS] = {known->calls[i]};
        gboolean arrives = returns == 1
                               ? is_same_function(&known->callers[i], &to->function)
                               : find_way(rewinder, known->callers[i], returns - 1, to, way + 1);

        uint64_t distance = (uint32_t)(to->offset - way[returns - 1].offset);
        if (arrives && distance < least_distance) {
            least_distance = distance;
            memcpy(calls, way, returns * sizeof *way);
        }
    }
    return least_distance < UINT64_MAX;
}

lp_rewound lp_rewind(const lp_rewinder *rewinder, lp_code_place event, const lp_code_place *frames,
                     unsigned count)
{
    function callee = function_of(event);
    destination destinations[LP_REWIND_DEPTH];
    count = MIN(count, LP_REWIND_DEPTH);

    /* The fewest calls and returns that explain the stack. */
    for (unsigned moves = 0; moves < count + LP_MOST_RETURNS; moves++) {
        if (moves < count) {
            destinations[moves] = (destination){function_of(frames[moves]), frames[moves].offset};
            if (is_same_function(&destinations[moves].function, &callee))
                return (lp_rewound){.first_kept = moves + 1};
        }

        for (unsigned returns = 1; returns <= MIN(moves, LP_MOST_RETURNS); returns++) {
            unsigned frame = moves - returns;
            lp_rewound found = {.call_count = returns, .first_kept = frame + 1};
            if (frame < count &&
                find_way(rewinder, callee, returns, &destinations[frame], found.calls))
                return found;
        }
    }

    /* It has returned, and was never seen on a stack. Most likely the interrupt is in its caller.
     */
    return (lp_rewound){0};
}
