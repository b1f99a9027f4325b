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

GError *lp_explain_bad_event(const lp_spec *spec, const char *reason)
{
    if (is_known(spec->base))
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "bad event '%s': %s",
                           spec->text, reason);

    g_autoptr(GPtrArray) names = known_names();
    const char *pmu_end = strstr(spec->base, "::");
    const char *name = pmu_end ? pmu_end + 2 : spec->base;
    g_autofree char *masks = list_masks(name, names);
    g_autofree char *nearest = lp_suggest(name, names);
    return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "unknown event '%s': %s%s",
                       spec->text, reason, *masks ? masks : nearest);
}
