#include "counters/catalog/catalog.h"

#include <linux/perf_event.h>

/* Each table below redefines one of these around its inclusion of events.def. */
#define LP_UARCH(...)
#define LP_EVENT(...)
#define LP_FALLBACK_PERIOD(...)
#define LP_NATIVE(...)
#define LP_PRECISE(...)
#define LP_ADDRESS(...)
#define LP_SET(...)
#define LP_FORMULA(...)
#define LP_TERM(...)

#undef LP_UARCH
#define LP_UARCH(id, ...) id##_BIT,
enum {
#include "events.def"
    UARCH_COUNT
};
_Static_assert(UARCH_COUNT <= 61, "events.def has more LP_UARCH rows than lp_cores has bits");

#define OTHER LP_UNKNOWN_CORE
#define SMT LP_WITH_SMT
#define SLOTS_GROUP LP_WITH_SLOTS_GROUP
#define CONDITIONS (SMT | SLOTS_GROUP)
#define ALL (~CONDITIONS)

/* EVERY_BIT makes the constants as wide as lp_cores, and so their complements too. */
#undef LP_UARCH
#define LP_UARCH(id, ...) id = UINT64_C(1) << id##_BIT,
enum {
#include "events.def"
    EVERY_BIT = UINT64_MAX
};

#undef LP_UARCH
#define LP_UARCH(...) {__VA_ARGS__},
const lp_uarch lp_uarchs[] = {
#include "events.def"
    {0},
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
#define PER_SLOT LP_PERIOD_PER_SLOT
#undef LP_EVENT
#define LP_EVENT(...) {__VA_ARGS__},
const lp_portable_event lp_portable_events[] = {
#include "events.def"
    {0},
};
#undef LP_EVENT
#define LP_EVENT(...)

#undef LP_FALLBACK_PERIOD
#define LP_FALLBACK_PERIOD(...) {__VA_ARGS__},
static const struct {
    const char *event;
    uint64_t period;
} fallback_periods[] = {
#include "events.def"
};
#undef LP_FALLBACK_PERIOD
#define LP_FALLBACK_PERIOD(...)

#undef LP_NATIVE
#define LP_NATIVE(name, where, how, code, vendors, ...)                                            \
    {name, where, code, vendors, .use = LP_USE_##how, __VA_ARGS__},
static const lp_native_event natives[] = {
#include "events.def"
    {0},
};
#undef LP_NATIVE
#define LP_NATIVE(...)

enum { ANY_CODE = -1, ANY_MASK = -1 };

typedef struct {
    lp_cores cores;
    int code, mask;
    lp_data_detail detail;
} code_row;

#undef LP_PRECISE
#define LP_PRECISE(...) {__VA_ARGS__, LP_TELLS_NOTHING},
static const code_row precise_codes[] = {
#include "events.def"
};
#undef LP_PRECISE
#define LP_PRECISE(...)

#undef LP_ADDRESS
#define LP_ADDRESS(cores, code, mask, what) {cores, code, mask, LP_TELLS_##what},
static const code_row address_codes[] = {
#include "events.def"
};
#undef LP_ADDRESS
#define LP_ADDRESS(...)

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
#define LP_TERM(name, cores, formula) {NULL, name, cores, 0, formula},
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

uint64_t lp_catalog_fallback_period(const lp_portable_event *event)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fallback_periods); i++)
        if (g_str_equal(fallback_periods[i].event, event->name))
            return fallback_periods[i].period;
    return event->period;
}

gboolean lp_uarch_has_id(const lp_uarch *uarch, const char *cpu_id)
{
    g_autofree char *with_stepping = g_strdup_printf("^%s(-[0-9A-F]+)?$", uarch->ids);
    return g_regex_match_simple(with_stepping, cpu_id, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *without_punctuation(const char *name)
{
    GString *plain = g_string_new(NULL);
    for (const char *c = name; *c; c++)
        if (!strchr("-_ ", *c))
            g_string_append_c(plain, g_ascii_tolower(*c));
    return g_string_free(plain, FALSE);
}

gboolean lp_uarch_has_name(const lp_uarch *uarch, const char *name)
{
    g_autofree char *wanted = without_punctuation(name);
    g_autofree char *list = g_strjoin(" ", uarch->name, uarch->other_names, NULL);
    g_auto(GStrv) names = g_strsplit(g_strstrip(list), " ", -1);
    for (char **own = names; *own; own++) {
        g_autofree char *plain = without_punctuation(*own);
        if (g_str_equal(plain, wanted))
            return TRUE;
    }
    return FALSE;
}

const lp_uarch *lp_catalog_uarch(const char *cpu_id, const char *driver)
{
    for (const lp_uarch *uarch = lp_uarchs; cpu_id && uarch->name; uarch++) {
        gboolean driver_fits = !uarch->driver || !driver || g_str_equal(uarch->driver, driver);
        if (driver_fits && lp_uarch_has_id(uarch, cpu_id))
            return uarch;
    }
    return NULL;
}

const lp_native_event *lp_catalog_next_native(const lp_portable_event *event, lp_cores core,
                                              const lp_native_event *previous)
{
    for (const lp_native_event *row = previous ? previous + 1 : natives; row->event; row++)
        if (row->cores & core && g_str_equal(row->event, event->name))
            return row;
    return NULL;
}

gboolean lp_catalog_is_precise(lp_cores core, uint64_t config)
{
    int code = (int)(config & 0xff);
    uint64_t masks = config >> 8; /* with a counter mask or a flag, no row has them all */
    for (size_t i = 0; i < G_N_ELEMENTS(precise_codes); i++) {
        const code_row *row = &precise_codes[i];
        if (!(row->cores & core))
            continue;

        gboolean has_masks = masks ? !(masks & ~(uint64_t)row->mask) : row->mask == 0;
        if (row->code == ANY_CODE || (row->code == code && has_masks))
            return TRUE;
    }
    return FALSE;
}

lp_data_detail lp_catalog_data_detail(lp_cores core, uint64_t config)
{
    int code = (int)(config & 0xff), mask = (int)(config >> 8 & 0xff);
    for (size_t i = 0; i < G_N_ELEMENTS(address_codes); i++) {
        const code_row *row = &address_codes[i];
        if (row->cores & core && row->code == code && (row->mask == ANY_MASK || row->mask == mask))
            return row->detail;
    }
    return LP_TELLS_NOTHING;
}

const lp_formula_row *lp_catalog_formula(const char *name, lp_cores cores)
{
    for (const lp_formula_row *row = lp_formula_rows; row->name; row++) {
        gboolean has_every_core = !(cores & ALL & ~row->cores);
        gboolean conditions_hold = !(row->cores & CONDITIONS & ~cores);
        if (has_every_core && conditions_hold && g_str_equal(row->name, name))
            return row;
    }
    return NULL;
}
