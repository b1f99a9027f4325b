#include "counters/catalog.h"

#include <linux/perf_event.h>

/* Each table below redefines one of these around its inclusion of events.def. */
#define LP_UARCH(...)
#define LP_EVENT(...)
#define LP_NATIVE(...)

#undef LP_UARCH
#define LP_UARCH(id, pmus) id##_BIT,
enum {
#include "events.def"
};

#undef LP_UARCH
#define LP_UARCH(id, pmus) id = 1U << id##_BIT,
enum {
#include "events.def"
};

#undef LP_UARCH
#define LP_UARCH(id, pmus) " " pmus " ",
static const char *const uarch_pmus[] = {
#include "events.def"
};
#undef LP_UARCH
#define LP_UARCH(...)

#define HARDWARE(id) "PERF_COUNT_HW_" #id, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) "PERF_COUNT_SW_" #id, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define PER_CYCLE LP_PERIOD_PER_CYCLE
#undef LP_EVENT
#define LP_EVENT(...) {__VA_ARGS__},
const lp_portable_event lp_portable_events[] = {
#include "events.def"
    {0},
};
#undef LP_EVENT
#define LP_EVENT(...)

#define ANY FALSE
#define SAMPLING TRUE
#undef LP_NATIVE
#define LP_NATIVE(...) {__VA_ARGS__},
static const lp_native_event natives[] = {
#include "events.def"
    {0},
};

const lp_portable_event *lp_catalog_find(const char *name)
{
    g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');
    for (const lp_portable_event *event = lp_portable_events; event->name; event++)
        if (g_ascii_strcasecmp(dashed, event->name) == 0 ||
            (event->preset && g_ascii_strcasecmp(name, event->preset) == 0))
            return event;
    return NULL;
}

static unsigned uarch_of(const char *pmu)
{
    g_autofree char *word = g_strconcat(" ", pmu, " ", NULL);
    for (size_t i = 0; pmu && i < G_N_ELEMENTS(uarch_pmus); i++)
        if (strstr(uarch_pmus[i], word))
            return 1U << i;
    return 0;
}

const lp_native_event *lp_catalog_next_native(const lp_portable_event *event, const char *pmu,
                                              const lp_native_event *previous)
{
    unsigned uarch = uarch_of(pmu);
    for (const lp_native_event *row = previous ? previous + 1 : natives; row->event; row++)
        if (row->uarchs & uarch && g_str_equal(row->event, event->name))
            return row;
    return NULL;
}
