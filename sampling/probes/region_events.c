#include "sampling/probes/region_events.h"

#include "counters/plan/resolve.h"
#include "counters/pmu/perf.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <unistd.h>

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

static const lp_event *event_at(const lp_plan *plan, const int places[LP_MAX_EVENTS],
                                unsigned place)
{
    unsigned index = 0;
    while (places[index] != (int)place)
        index++;
    return plan->events->pdata[index];
}

/* PAPI takes only names, and encodes them as libpfm4 does, without our corrections. */
static gboolean check_name(const lp_plan *plan, const lp_event *event, GError **error)
{
    const lp_encoding *encoding = lp_event_encoding(event, 0);
    if (encoding->type != PERF_TYPE_SOFTWARE && plan->machine->kinds->len > 1)
        return FAIL(error, "cannot count %s by region on two kinds of core; --pin to one kind",
                    event->spec->text);
    if (!papi_counts())
        return TRUE;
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

/* These two give how many of a pass's events can be counted together, and why no more. */
static unsigned fit_papi(const GPtrArray *names, const char **cause)
{
    int set = PAPI_NULL, status = PAPI_create_eventset(&set);
    unsigned added = 0;
    while (status == PAPI_OK && added < MIN(names->len, LP_MAX_REGION_EVENTS) &&
           (status = PAPI_add_named_event(set, names->pdata[added])) == PAPI_OK)
        added++;
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
    *cause = PAPI_strerror(status);
    return added;
}

static unsigned fit_group(const lp_plan *plan, const int places[LP_MAX_EVENTS], unsigned count,
                          const char **cause)
{
    int fds[LP_MAX_REGION_EVENTS];
    unsigned added = 0;
    for (; added < MIN(count, LP_MAX_REGION_EVENTS); added++) {
        struct perf_event_attr attr =
            lp_perf_attr(lp_event_encoding(event_at(plan, places, added), 0));
        attr.disabled = added == 0; /* the kernel checks only that the enabled ones fit */
        if ((fds[added] = lp_perf_open(&attr, 0, -1, added ? fds[0] : -1)) < 0)
            break;
    }
    *cause = g_strerror(errno);
    for (unsigned i = added; i-- > 0;)
        close(fds[i]);
    return added;
}

static gboolean check_pass(const lp_plan *plan, unsigned pass, GError **error)
{
    int places[LP_MAX_EVENTS];
    g_autoptr(GPtrArray) names = names_of(plan, pass, places);
    const char *cause;
    unsigned added =
        papi_counts() ? fit_papi(names, &cause) : fit_group(plan, places, names->len, &cause);
    if (added == names->len)
        return TRUE;
    const char *text = event_at(plan, places, added)->spec->text;
    if (added == 0)
        return FAIL(error, "cannot count %s by region: %s", text, cause);
    return FAIL(error,
                "cannot count %s by region together with the %u before it, since regions are never "
                "multiplexed; name fewer events, or rerun for the rest with --no-multiplex",
                text, added);
}

gboolean lp_region_events_check(const lp_plan *plan, unsigned passes, GError **error)
{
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
    for (unsigned i = 0; i < names->len; i++) {
        const lp_encoding *e = lp_event_encoding(event_at(plan, places, i), 0);
        g_strlcpy(board->events[i], names->pdata[i], sizeof board->events[i]);
        board->encodings[i] = (__typeof__(*board->encodings)){e->config, e->config1, e->config2,
                                                              e->type,   e->user,    e->kernel};
    }
    if (!papi_counts())
        return;
    board->papi_version = PAPI_VER_CURRENT;
    g_strlcpy(board->papi_path, papi_path(), sizeof board->papi_path);
}
