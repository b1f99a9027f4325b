#include "counters/doctor/listing.h"

#include "counters/catalog/catalog.h"
#include "counters/plan/metrics.h"
#include "counters/plan/trial.h"
#include "counters/pmu/perf.h"
#include "counters/pmu/preset.h"

#include <inttypes.h>
#include <papi.h>
#include <perfmon/pfmlib.h>
#include <unistd.h>

typedef struct {
    const lp_machine *machine;
    const char *pattern; /* folded */
    gboolean kernel;
    GPtrArray *found;
    lp_event_check *check;
} search;

static char *fold(const char *text)
{
    return g_strdelimit(g_strstrip(g_ascii_strdown(text ? text : "", -1)), "_", '-');
}

/* NULL unless it matches the pattern. */
static lp_listed *add(const search *s, const char *kind, const char *name, const char *description)
{
    g_autofree char *folded_name = fold(name), *folded_description = fold(description);
    if (strpbrk(s->pattern, "*?")
            ? !g_pattern_match_simple(s->pattern, folded_name)
            : !strstr(folded_name, s->pattern) && !strstr(folded_description, s->pattern))
        return NULL;
    lp_listed *listed = g_new(lp_listed, 1);
    *listed = (lp_listed){g_strdup(name), kind, .description = g_strdup(description)};
    g_ptr_array_add(s->found, listed);
    return listed;
}

static void free_listed(void *data)
{
    lp_listed *listed = data;
    g_free(listed->name);
    g_free(listed->description);
    g_free(listed->native);
    g_free(listed->reason);
    g_free(listed->config);
    g_free(listed);
}

/* Takes the same way as -e, so that the answer holds for it. */
static void try_event(const search *s, lp_listed *listed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_plan) plan = lp_plan_new(s->machine, FALSE, s->kernel);
    if (!lp_plan_add(plan, listed->name, FALSE, &error)) {
        listed->reason = g_strdup(error->message);
        return;
    }
    lp_probe(plan);
    const lp_event *event = plan->events->pdata[0];
    if (event->missing) {
        listed->reason = g_strdup(event->missing->message);
        return;
    }
    listed->counts = LP_COUNTS_YES;
    listed->native = g_strdup(event->formula ?: lp_event_encoding(event, 0)->native);
}

static void add_portable(const search *s)
{
    for (const lp_portable_event *event = lp_portable_events; event->name; event++) {
        lp_listed *listed = add(s, "portable", event->name, event->description);
        if (!listed)
            continue;
        listed->curated = TRUE;
        try_event(s, listed);
    }
}

/* Takes the same way as -m. Under `strict` the error names the first metric that is missing. */
static gboolean set_opens(const search *s, lp_listed *listed, gboolean strict)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_plan) plan = lp_plan_new(s->machine, FALSE, s->kernel);
    if (lp_plan_add_metrics(plan, listed->name, s->check, strict, &error))
        return TRUE;
    /* The row names the set already. */
    const char *cause = strict ? NULL : strstr(error->message, ": ");
    listed->reason = g_strdup(cause ? cause + 2 : error->message);
    return FALSE;
}

static void add_sets(const search *s)
{
    for (const lp_metric_set *set = lp_metric_sets; set->name; set++) {
        lp_listed *listed = add(s, "set", set->name, set->description);
        if (!listed)
            continue;
        listed->curated = TRUE;
        if (set_opens(s, listed, FALSE))
            listed->counts = set_opens(s, listed, TRUE) ? LP_COUNTS_YES : LP_COUNTS_PARTLY;
    }
}

static void add_presets(const search *s)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    lp_preset_add_names(names);
    for (unsigned i = 0; i < names->len; i++) {
        int code = 0;
        PAPI_event_info_t info = {0};
        if (PAPI_event_name_to_code(names->pdata[i], &code) == PAPI_OK)
            PAPI_get_event_info(code, &info);
        lp_listed *listed = add(s, "preset", names->pdata[i], info.long_descr);
        if (listed)
            try_event(s, listed);
    }
}

/* Of NAME or NAME:MASK. */
static char *describe_native(const char *name)
{
    int index = pfm_find_event(name);
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return NULL;
    const char *colon = strchr(name, ':');
    for (int i = 0; colon && i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            g_str_equal(mask.name, colon + 1))
            return g_strdup_printf("%s (%s)", mask.desc, event.desc);
    }
    return g_strdup(event.desc);
}

/* Left out are names that mean nothing without a mask, those that a portable event hides, and
 * tracepoints, of which there are thousands that take tens of milliseconds each to close. */
static gboolean is_listable(const char *name)
{
    lp_encoding encoding;
    return !lp_catalog_find(name) && lp_encode(name, FALSE, &encoding, NULL) &&
           encoding.type != PERF_TYPE_TRACEPOINT;
}

static void add_natives(const search *s)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    lp_encoding_add_names(names);
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_hash_table_add(seen, names->pdata[i]) || !is_listable(name))
            continue;
        g_autofree char *description = describe_native(name);
        lp_listed *listed = add(s, "native", name, description);
        if (listed)
            try_event(s, listed);
    }
}

GPtrArray *lp_list_events(const lp_machine *machine, const char *pattern, gboolean kernel)
{
    g_autofree char *folded = fold(pattern);
    search s = {machine, folded, kernel, g_ptr_array_new_with_free_func(free_listed),
                lp_probe_from};
    /* x86 sets up buffers on every CPU for the first hardware event, and frees them with the
     * last. With this one held, that happens once and not for each event. */
    struct perf_event_attr attr =
        lp_perf_attr(&(lp_encoding){.type = PERF_TYPE_HARDWARE, .user = TRUE});
    int held = lp_perf_open(&attr, 0, -1, -1);
    add_sets(&s);
    add_portable(&s);
    add_presets(&s);
    add_natives(&s);
    if (held >= 0)
        close(held);
    return s.found;
}

/* In place of the kernel. Whether it has a generic hardware event cannot be told from here. */
static void check_by_rows(lp_plan *plan, unsigned first)
{
    for (unsigned i = first; i < plan->events->len; i++) {
        lp_event *event = plan->events->pdata[i];
        if (!lp_event_is_counted(event))
            continue;

        uint32_t type = lp_event_encoding(event, 0)->type;
        if (type != PERF_TYPE_RAW && type != PERF_TYPE_SOFTWARE)
            g_set_error(&event->missing, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                        "lastprof knows no such event on %s",
                        lp_machine_kind(plan->machine, 0)->uarch->name);
    }
}

static gboolean look_up(const search *s, lp_listed *listed, gboolean sampling)
{
    g_autoptr(lp_plan) plan = lp_plan_new(s->machine, sampling, FALSE);
    if (!lp_plan_add(plan, listed->name, FALSE, NULL))
        return FALSE;
    check_by_rows(plan, 0);

    const lp_event *event = plan->events->pdata[0];
    g_clear_pointer(&listed->reason, g_free);
    if (event->missing) {
        listed->reason = g_strdup(event->missing->message);
        return FALSE;
    }

    const lp_encoding *encoding = lp_event_encoding(event, 0);
    listed->counts = LP_COUNTS_YES;
    listed->native = g_strdup(event->formula ?: encoding->native);
    if (encoding && encoding->type == PERF_TYPE_RAW) {
        listed->config = g_strdup_printf("0x%" PRIx64, encoding->config);
        listed->precise = encoding->precise > 0;
    }
    return TRUE;
}

/* Each as `run` would sample it, or else as `stat` would count it. */
static void add_portable_by_rows(const search *s)
{
    for (const lp_portable_event *event = lp_portable_events; event->name; event++) {
        lp_listed *listed = add(s, "portable", event->name, event->description);
        if (listed && !look_up(s, listed, TRUE))
            look_up(s, listed, FALSE);
    }
}

GPtrArray *lp_list_cpu(const lp_machine *machine, const char *pattern)
{
    g_autofree char *folded = fold(pattern);
    GPtrArray *found = g_ptr_array_new_with_free_func(free_listed);
    for (unsigned i = 0; i < machine->kinds->len; i++) {
        const lp_core_kind *kind = lp_machine_kind(machine, i);
        g_autoptr(GArray) one_kind = g_array_new(FALSE, FALSE, sizeof *kind);
        lp_machine part = *machine;
        part.kinds = g_array_append_vals(one_kind, kind, 1);

        unsigned first = found->len;
        search s = {&part, folded, FALSE, found, check_by_rows};
        add_sets(&s);
        add_portable_by_rows(&s);
        for (unsigned row = first; row < found->len; row++)
            ((lp_listed *)found->pdata[row])->core = kind->uarch->driver;
    }
    return found;
}
