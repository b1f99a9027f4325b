#include "counters/plan/misspelt.h"

#include "counters/catalog/catalog.h"
#include "counters/catalog/suggest.h"
#include "counters/pmu/encoding.h"
#include "counters/pmu/preset.h"

static GPtrArray *known_names(void)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const lp_portable_event *event = lp_portable_events; event->name; event++)
        g_ptr_array_add(names, g_strdup(event->name));
    lp_encoding_add_names(names);
    lp_preset_add_names(names);
    return names;
}

/* "; its masks are A, B", or "" if the event has none. */
static char *list_masks(const char *event, const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    size_t length = strlen(event);
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (g_ascii_strncasecmp(name, event, length) == 0 && name[length] == ':')
            g_string_append_printf(text, "%s%s", text->len ? ", " : "; its masks are ",
                                   name + length + 1);
    }
    return g_string_free(text, FALSE);
}

static gboolean is_known(const char *name)
{
    lp_encoding encoding;
    g_autofree char *upper = g_ascii_strup(name, -1);
    g_autoptr(lp_preset) preset =
        g_str_has_prefix(upper, "PAPI_") ? lp_preset_resolve(upper, NULL) : NULL;
    return preset || lp_catalog_find(name) || lp_encode(name, FALSE, &encoding, NULL);
}

/* Events of perf's that have no equal here. */
static const char *advice_on_name(const char *name)
{
    static const struct {
        const char *pattern, *advice;
    } names[] = {
        {"^duration_time$", "'lastprof stat' always gives the elapsed time, as seconds"},
        {"^(user|system)_time$", "count task-clock; the notes say how much of it is system time"},
        {"^(dummy|bpf-output)$", "it counts nothing, and lastprof does not need it"},
        {"^mem-(loads|stores)", "to see which data is touched, use --data-addresses"},
        {"^mem:", "lastprof sets no breakpoints; --data-addresses shows which data is touched"},
        {"^sched:", "lastprof has no tracepoints; --off-cpu shows where threads are blocked"},
        {"^(raw_)?syscalls:|^(block|ext4|xfs|nfs):",
         "lastprof has no tracepoints; --io records I/O"},
        {"^kmem:", "lastprof has no tracepoints; --heap records allocations"},
        {"^(probe|sdt)\\w*:", "lastprof has no dynamic probes; --calls counts calls"},
        {"^unc_", "it is an uncore event, which belongs to no one program; try -m memory"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_regex_match_simple(names[i].pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return names[i].advice;
    return NULL;
}

/* For a known event with modifiers that only perf has, as in cycles:uD. */
static const char *advice_on_modifiers(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon)
        return NULL;

    g_autofree char *event = g_strndup(text, colon - text);
    const char *advice = NULL;
    for (const char *c = colon + 1; *c; c++) {
        if (strchr("ukpP", *c))
            continue;
        if (!(advice = lp_modifier_advice(*c)))
            return NULL;
    }
    return is_known(event) ? advice : NULL;
}

GError *lp_explain_bad_event(const lp_machine *machine, const lp_spec *spec, const char *reason)
{
    const char *advice = advice_on_name(spec->text);
    if (!advice)
        advice = advice_on_modifiers(spec->text);
    if (advice)
        reason = advice;
    if (advice || spec->terms || is_known(spec->base))
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "bad event '%s': %s",
                           spec->text, reason);

    g_autoptr(GPtrArray) names = known_names();
    const char *pmu_end = strstr(spec->base, "::");
    const char *name = pmu_end ? pmu_end + 2 : spec->base;
    g_autofree char *masks = list_masks(name, names);
    g_autofree char *with_colons = g_strdelimit(g_strdup(name), ".", ':');
    g_autofree char *nearest = lp_suggest(with_colons, names);
    const char *hint = *masks ? masks : nearest;
    if (!strchr(name, '.'))
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "unknown event '%s': %s%s",
                           spec->text, reason, hint);

    /* perf has the vendors' tables built in, and prints an event's terms from them. */
    return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE,
                       "unknown event '%s': libpfm4 has no %s this CPU, so write it as "
                       "'perf list --details' shows it, such as cpu/event=0xd1,umask=0x20/%s",
                       spec->text, machine->pmus->len ? "such name for" : "names for", hint);
}
