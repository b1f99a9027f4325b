#include "counters/catalog/catalog.h"

#include <linux/perf_event.h>

/* Each table below redefines one of these around its inclusion of events.def. */
#define LP_UARCH(...)
#define LP_EVENT(...)
#define LP_NATIVE(...)
#define LP_SET(...)
#define LP_FORMULA(...)
#define LP_TERM(...)

#undef LP_UARCH
#define LP_UARCH(id, pmus) id##_BIT,
enum {
#include "events.def"
};

#undef LP_UARCH
#define LP_UARCH(id, pmus) id = 1U << id##_BIT,
enum {
    OTHER = 1U << 29, /* any CPU without a row */
    SMT = 1U << 30,
    ALL = SMT - 1,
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
#define CACHE(cache, op, result)                                                                   \
    "PERF_COUNT_HW_CACHE_" #cache ":" #op ":" #result, PERF_TYPE_HW_CACHE,                         \
        PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 |                           \
            PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define NO_GENERIC NULL, 0, 0
#define PER_CYCLE LP_PERIOD_PER_CYCLE
#undef LP_EVENT
#define LP_EVENT(...) {__VA_ARGS__},
const lp_portable_event lp_portable_events[] = {
#include "events.def"
    {0},
};
#undef LP_EVENT
#define LP_EVENT(...)

#define ANY LP_USE_ANY
#define SAMPLING LP_USE_SAMPLING
#define IN_SLOTS_GROUP LP_USE_IN_SLOTS_GROUP
#undef LP_NATIVE
#define LP_NATIVE(...) {__VA_ARGS__},
static const lp_native_event natives[] = {
#include "events.def"
    {0},
};
#undef LP_NATIVE
#define LP_NATIVE(...)

#undef LP_SET
#define LP_SET(...) {__VA_ARGS__},
const lp_metric_set lp_metric_sets[] = {
#include "events.def"
    {0},
};
#undef LP_SET
#define LP_SET(...)

#define STANDARD LP_STANDARD_RATIO
#undef LP_FORMULA
#undef LP_TERM
#define LP_FORMULA(...) {__VA_ARGS__},
#define LP_TERM(name, uarchs, formula) {NULL, name, uarchs, 0, formula},
const lp_formula_row lp_formula_rows[] = {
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
    return OTHER;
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

const lp_formula_row *lp_catalog_formula(const char *name, const char *pmu, gboolean smt)
{
    unsigned uarch = uarch_of(pmu);
    for (const lp_formula_row *row = lp_formula_rows; row->name; row++)
        if (row->uarchs & uarch && (smt || !(row->uarchs & SMT)) && g_str_equal(row->name, name))
            return row;
    return NULL;
}
