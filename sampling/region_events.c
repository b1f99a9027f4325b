#include "sampling/region_events.h"

#include "counters/resolve.h"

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

static char *papi_name(const lp_encoding *encoding)
{
    return g_strdup_printf("%s:u=%d:k=%d", encoding->native, !!encoding->user, !!encoding->kernel);
}

/* The distinct names of a pass; a twin shares its place. */
static GPtrArray *names_of(const lp_plan *plan, unsigned pass, int places[LP_MAX_EVENTS])
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    memset(places, -1, LP_MAX_EVENTS * sizeof *places);
    for (unsigned i = 0; i < MIN(plan->events->len, LP_MAX_EVENTS); i++) {
        const lp_event *event = plan->events->pdata[i];
        if (!lp_event_is_counted(event) || event->pass != pass)
            continue;
        g_autofree char *name = papi_name(lp_event_encoding(event, 0));
        unsigned place = names->len;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &place))
            g_ptr_array_add(names, g_steal_pointer(&name));
        places[i] = (int)place;
    }
    return names;
}

/* PAPI takes only names, and encodes them as libpfm4 does, without our corrections. */
static gboolean check_name(const lp_plan *plan, const lp_event *event, GError **error)
{
    const lp_encoding *encoding = lp_event_encoding(event, 0);
    if (encoding->type != PERF_TYPE_SOFTWARE && plan->machine->kinds->len > 1)
        return FAIL(error, "cannot count %s by region on two kinds of core; --pin to one kind",
                    event->spec->text);
    g_autofree char *name = papi_name(encoding);
    if (lp_is_raw_code(encoding->native) || strcasestr(name, "BACKEND_BOUND_SLOTS") ||
        strlen(name) >= sizeof((lp_board *)NULL)->events[0] ||
        PAPI_event_name_to_code(name, &(int){0}) != PAPI_OK)
        return FAIL(error,
                    "cannot count %s by region: PAPI cannot name %s; 'lastprof record' and "
                    "'report --by region' need no PAPI",
                    event->spec->text, encoding->native);
    return TRUE;
}

static gboolean check_pass(const lp_plan *plan, unsigned pass, GError **error)
{
    int places[LP_MAX_EVENTS], set = PAPI_NULL, status = PAPI_create_eventset(&set);
    g_autoptr(GPtrArray) names = names_of(plan, pass, places);
    unsigned added = 0;
    while (status == PAPI_OK && added < MIN(names->len, LP_MAX_REGION_EVENTS) &&
           (status = PAPI_add_named_event(set, names->pdata[added])) == PAPI_OK)
        added++;
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
    if (added == names->len)
        return TRUE;
    unsigned failed = 0;
    while (places[failed] != (int)added)
        failed++;
    const char *text = ((const lp_event *)plan->events->pdata[failed])->spec->text;
    if (added == 0)
        return FAIL(error, "cannot count %s by region: PAPI says '%s'", text,
                    PAPI_strerror(status));
    return FAIL(error,
                "cannot count %s by region together with the %u before it, since regions are never "
                "multiplexed; name fewer events, or rerun for the rest with --no-multiplex",
                text, added);
}

gboolean lp_region_events_check(const lp_plan *plan, unsigned passes, GError **error)
{
    if (!papi_path())
        return FAIL(error, "--by region needs a lastprof that is linked to a shared libpapi");
    if (!PAPI_is_initialized() && PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
        return FAIL(error, "--by region needs PAPI, which does not start here");
    for (unsigned i = 0; i < plan->events->len; i++)
        if (lp_event_is_counted(plan->events->pdata[i]) &&
            !check_name(plan, plan->events->pdata[i], error))
            return FALSE;
    for (unsigned pass = 0; pass < passes; pass++)
        if (!check_pass(plan, pass, error))
            return FALSE;
    return TRUE;
}

void lp_region_events_post(const lp_plan *plan, unsigned pass, lp_board *board,
                           int places[LP_MAX_EVENTS])
{
    g_autoptr(GPtrArray) names = names_of(plan, pass, places);
    board->event_count = names->len;
    for (unsigned i = 0; i < names->len; i++)
        g_strlcpy(board->events[i], names->pdata[i], sizeof board->events[i]);
    board->papi_version = PAPI_VER_CURRENT;
    g_strlcpy(board->papi_path, papi_path(), sizeof board->papi_path);
}
