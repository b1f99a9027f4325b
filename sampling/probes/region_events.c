#include "sampling/probes/region_events.h"

#include "counters/plan/fit.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <papi.h>

#define FAIL(error, ...)                                                                           \
    (g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT, __VA_ARGS__), FALSE)

static const char *papi_path(void)
{
    Dl_info info;
    void *function = dlsym(RTLD_DEFAULT, "PAPI_library_init");
    return function && dladdr(function, &info) ? info.dli_fname : NULL;
}

/* On a CPU that its libpfm4 does not know, PAPI disables even the software events. */
static gboolean papi_counts(void)
{
    return papi_path() &&
           (PAPI_is_initialized() || PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT) &&
           PAPI_event_name_to_code("PERF_COUNT_SW_TASK_CLOCK", &(int){0}) == PAPI_OK;
}

static char *papi_name(const lp_encoding *encoding)
{
    return g_strdup_printf("%s:u=%d:k=%d", encoding->native, !!encoding->user, !!encoding->kernel);
}

static gboolean count_the_same(const void *left, const void *right)
{
    const lp_encoding *a = lp_event_encoding(left, 0), *b = lp_event_encoding(right, 0);

    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2 && !a->user == !b->user && !a->kernel == !b->kernel;
}

static gboolean is_in_pass(const lp_event *event, unsigned pass)
{
    return event && lp_event_is_counted(event) && event->pass == pass;
}

/* The distinct events of a pass, with the leader first; a twin shares its place. */
static GPtrArray *members_of(const lp_plan *plan, unsigned pass, int places[LP_MAX_EVENTS])
{
    GPtrArray *members = g_ptr_array_new();
    lp_event *slots = lp_plan_find_plain(plan, LP_SLOTS_EVENT);
    if (is_in_pass(slots, pass))
        g_ptr_array_add(members, slots);

    memset(places, -1, LP_MAX_EVENTS * sizeof *places);
    for (unsigned i = 0; i < MIN(plan->events->len, LP_MAX_EVENTS); i++) {
        lp_event *event = plan->events->pdata[i];
        if (!is_in_pass(event, pass))
            continue;

        unsigned place = members->len;
        if (!g_ptr_array_find_with_equal_func(members, event, count_the_same, &place))
            g_ptr_array_add(members, event);
        places[i] = (int)place;
    }
    return members;
}

/* PAPI takes only names, and encodes them as libpfm4 does: without our corrections, and without
 * the PMU of a hybrid CPU's kind of core. */
static gboolean papi_can_name(const lp_plan *plan, const lp_event *event)
{
    const lp_encoding *ours = lp_event_encoding(event, 0);
    g_autofree char *name = papi_name(ours);

    gboolean needs_pmu_type = plan->machine->hybrid && ours->type != PERF_TYPE_SOFTWARE;
    if (needs_pmu_type || event->needs_slots || !lp_encoding_is_named(ours) ||
        strcasestr(name, "BACKEND_BOUND_SLOTS") ||
        strlen(name) >= sizeof((lp_board *)NULL)->events[0])
        return FALSE;
    return PAPI_event_name_to_code(name, &(int){0}) == PAPI_OK;
}

/* Where it cannot, the probes open the group themselves. */
static gboolean papi_can_count(const lp_plan *plan, const GPtrArray *members)
{
    if (!papi_counts())
        return FALSE;

    int set = PAPI_NULL;
    gboolean can = PAPI_create_eventset(&set) == PAPI_OK;
    for (unsigned i = 0; can && i < members->len; i++) {
        g_autofree char *name = papi_name(lp_event_encoding(members->pdata[i], 0));
        can = papi_can_name(plan, members->pdata[i]) && PAPI_add_named_event(set, name) == PAPI_OK;
    }

    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
    return can;
}

/* How many of the first members run together. */
static unsigned count_fitting(const lp_plan *plan, const GPtrArray *members)
{
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    for (unsigned i = 0; i < MIN(members->len, LP_MAX_REGION_EVENTS); i++)
        g_ptr_array_add(tried, members->pdata[i]);

    while (tried->len && !lp_fit_on_counters(plan, tried))
        g_ptr_array_remove_index(tried, tried->len - 1);
    return tried->len;
}

/* Whoever names events can name fewer, but a set of metrics needs all of its own. */
static gboolean may_take_turns(const lp_plan *plan, const GPtrArray *members)
{
    for (unsigned i = 0; i < members->len; i++)
        if (((const lp_event *)members->pdata[i])->needs_slots)
            return FALSE;
    return plan->metrics->len > 0 && members->len <= LP_MOST_IN_TURNS;
}

static gboolean check_pass(const lp_plan *plan, unsigned pass, GError **error)
{
    int places[LP_MAX_EVENTS];
    g_autoptr(GPtrArray) members = members_of(plan, pass, places);
    unsigned fitting = count_fitting(plan, members);
    if (fitting == members->len || (fitting && may_take_turns(plan, members)))
        return TRUE;

    const char *text = ((const lp_event *)members->pdata[fitting])->spec->text;
    if (fitting == 0)
        return FAIL(error, "cannot count %s by region: no counter is free for it", text);
    return FAIL(error,
                "cannot count %s by region together with the %u before it, as the counters "
                "are too few; name fewer events, or rerun for the rest with --no-multiplex",
                text, fitting);
}

static gboolean check_kinds(const lp_plan *plan, const lp_event *event, GError **error)
{
    if (lp_event_encoding(event, 0)->type != PERF_TYPE_SOFTWARE && plan->machine->kinds->len > 1)
        return FAIL(error, "cannot count %s by region on two kinds of core; --pin to one kind",
                    event->spec->text);
    return TRUE;
}

gboolean lp_region_events_check(const lp_plan *plan, unsigned passes, GError **error)
{
    for (unsigned i = 0; i < plan->events->len; i++)
        if (lp_event_is_counted(plan->events->pdata[i]) &&
            !check_kinds(plan, plan->events->pdata[i], error))
            return FALSE;
    for (unsigned pass = 0; pass < passes; pass++)
        if (!check_pass(plan, pass, error))
            return FALSE;
    return TRUE;
}

unsigned lp_region_events_post(const lp_plan *plan, unsigned pass, lp_board *board,
                               int places[LP_MAX_EVENTS])
{
    g_autoptr(GPtrArray) members = members_of(plan, pass, places);
    board->event_count = members->len;
    for (unsigned i = 0; i < members->len; i++) {
        const lp_encoding *e = lp_event_encoding(members->pdata[i], 0);
        g_autofree char *name = papi_name(e);
        g_strlcpy(board->events[i], name, sizeof board->events[i]);
        board->encodings[i] = (__typeof__(*board->encodings)){e->config, e->config1, e->config2,
                                                              e->type,   e->user,    e->kernel};
    }

    if (may_take_turns(plan, members) && count_fitting(plan, members) < members->len) {
        board->papi_version = LP_OWN_TURNS;
        board->event_count = 2 * members->len + 1;
        return members->len;
    }

    board->papi_version = LP_OWN_GROUP;
    if (papi_can_count(plan, members)) {
        board->papi_version = PAPI_VER_CURRENT;
        g_strlcpy(board->papi_path, papi_path(), sizeof board->papi_path);
    }
    return 0;
}
