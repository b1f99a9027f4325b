#include "analysis/diff/measures.h"

#include "analysis/model/time_range.h"
#include "analysis/query/columns.h"
#include "analysis/query/stand_ins.h"
#include "counters/catalog/spec.h"

#define STRETCH_TOLERANCE 0.02

static const lp_profile_event *measured(const lp_profile *profile, const char *column)
{
    const lp_profile_event *event = lp_profile_column(profile, column);
    return event && !event->missing && !event->twin_of ? event : NULL;
}

static const lp_part *first_part(const lp_profile *profile)
{
    return profile->parts->pdata[0];
}

/* To a tenth of their unit, as lastprof 0.1.0 recorded no more. */
static gboolean same_size(uint64_t first_bytes, uint64_t second_bytes)
{
    g_autofree char *first = g_format_size_full(first_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *second = g_format_size_full(second_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_str_equal(first, second);
}

/* Why an event's figures in two profiles cannot be set side by side, or NULL. */
static const char *why_unlike(const lp_profile *first, const lp_profile *second, const char *column)
{
    const lp_profile_event *a = measured(first, column), *b = measured(second, column);
    if (!a || !b)
        return "not every recording has measured that";
    if (a->level != b->level)
        return "the cache levels differ";
    if (a->modes != b->modes && a->modes && b->modes)
        return "only some recordings count kernel mode";
    if (a->native != b->native && a->name != b->name && a->native && b->native)
        return "the name stands for different events";
    if (!same_size(a->first_cache_bytes, b->first_cache_bytes) ||
        !same_size(a->last_cache_bytes, b->last_cache_bytes))
        return "the simulated caches differ; record with the same --topology";
    return NULL;
}

static const char *why_unshared(const lp_sides *sides, const lp_profile *owner, const char *column)
{
    const char *cause = NULL;
    for (unsigned i = 0; !cause && i < sides->profiles->len; i++)
        cause = why_unlike(owner, sides->profiles->pdata[i], column);
    return cause;
}

static lp_diff_measure measure_of(const lp_profile *profile, const lp_profile_event *event)
{
    gboolean is_time = event->unit == LP_UNIT_NS;
    gboolean follows_code = event == lp_profile_role(profile, "instructions") ||
                            event == lp_profile_role(profile, "branches");
    return (lp_diff_measure){.column = event->column,
                             .is_time = is_time,
                             .is_elapsed = is_time && event->source == LP_EXACT,
                             .is_cpu_time = (is_time || event->unit == LP_UNIT_CYCLES) &&
                                            event->source != LP_EXACT,
                             .drifts = is_time || lp_profile_multiplexed(event) ||
                                       ((event->hardware || event->formula) && !follows_code),
                             .stands_in = lp_stands_in(event->provenance)};
}

/* Of the events that are left out for one cause. Empties their list. */
static void warn_of_events(lp_notes *notes, GString *names, const char *cause)
{
    if (names->len)
        lp_note_add(notes, LP_ON_COMPARISON, LP_WARNING, "the events differ. %s left out: %s.",
                    names->str, cause);
    g_string_truncate(names, 0);
}

static void add_events(GArray *measures, const lp_sides *sides, lp_notes *notes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    const char *pending = NULL;
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        const lp_profile *profile = sides->profiles->pdata[i];
        for (unsigned j = 0; j < profile->events->len; j++) {
            const lp_profile_event *event = profile->events->pdata[j];
            if (!measured(profile, event->column) || !g_hash_table_add(seen, (void *)event->column))
                continue;
            const char *cause = why_unshared(sides, profile, event->column);
            lp_diff_measure measure = measure_of(profile, event);
            if (!cause) {
                g_array_append_val(measures, measure);
                continue;
            }
            if (cause != pending)
                warn_of_events(notes, names, pending);
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", event->column);
            pending = cause;
        }
    }
    warn_of_events(notes, names, pending);
}

static int index_of(const GArray *measures, const char *column)
{
    for (unsigned i = 0; column && i < measures->len; i++)
        if (g_ascii_strcasecmp(g_array_index(measures, lp_diff_measure, i).column, column) == 0)
            return (int)i;
    return -1;
}

static gboolean shares_counted_ipc(const GArray *measures, const lp_sides *sides)
{
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        const lp_profile_event *both[2];
        if (!lp_ratio_operands(sides->profiles->pdata[i], lp_ratio_rules, both) ||
            index_of(measures, both[0]->column) < 0 || index_of(measures, both[1]->column) < 0)
            return FALSE;
    }
    return TRUE;
}

static gboolean shares_ipc_stand_in(const GArray *measures, const lp_sides *sides)
{
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        const lp_profile *profile = sides->profiles->pdata[i];
        const lp_profile_event *instructions = lp_stand_in_event(profile, "instructions");
        if (!instructions || index_of(measures, instructions->column) < 0 ||
            !lp_ipc_stand_in(profile))
            return FALSE;
    }
    return TRUE;
}

static void add_ipc(GArray *measures, const lp_sides *sides)
{
    gboolean is_counted = shares_counted_ipc(measures, sides);
    lp_diff_measure ipc = {.column = lp_ipc_column(sides->profiles->pdata[0]),
                           .is_ipc = TRUE,
                           .drifts = TRUE,
                           .stands_in = !is_counted};
    if (is_counted || shares_ipc_stand_in(measures, sides))
        g_array_append_val(measures, ipc);
}

static gboolean lead_with(GArray *measures, const char *column, double cost)
{
    int index = index_of(measures, column);
    if (index < 0)
        return FALSE;
    lp_diff_measure measure = g_array_index(measures, lp_diff_measure, index);
    measure.cost = cost;
    g_array_prepend_val(g_array_remove_index(measures, index), measure);
    return TRUE;
}

static gboolean lead_with_stand_in(GArray *measures, const lp_profile *profile, const char *role,
                                   double cost)
{
    const lp_profile_event *event = lp_stand_in_event(profile, role);
    return event && lead_with(measures, event->column, cost);
}

static void choose_lead(GArray *measures, const lp_profile *profile)
{
    gboolean found = FALSE;
    for (size_t i = LP_MISS_KINDS; i-- > 0;)
        found |=
            lead_with_stand_in(measures, profile, lp_miss_kinds[i].role, lp_miss_kinds[i].cost);
    found |= lead_with_stand_in(measures, profile, "instructions", 1);

    const lp_profile_event *cycles = lp_profile_role(profile, "cycles");
    const char *const wanted[] = {cycles ? cycles->column : NULL, "cpu_clock", "task_clock",
                                  g_array_index(measures, lp_diff_measure, 0).column};
    for (size_t i = 0; !found && i < G_N_ELEMENTS(wanted); i++)
        found = lead_with(measures, wanted[i], 1);
}

static char *events_text(const lp_profile *profile)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < profile->events->len; i++) {
        const char *column = ((const lp_profile_event *)profile->events->pdata[i])->column;
        if (measured(profile, column))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", column);
    }
    return g_string_free(text->len ? text : g_string_assign(text, "none"), FALSE);
}

static const char *cpu_of(const lp_profile *profile)
{
    const char *model = first_part(profile)->run->cpu_model;
    return lp_text(model ? model : "an unknown model").text;
}

static const lp_profile *on_other_cpu(const lp_sides *sides)
{
    for (unsigned i = 1; i < sides->profiles->len; i++)
        if (cpu_of(sides->profiles->pdata[i]) != cpu_of(sides->profiles->pdata[0]))
            return sides->profiles->pdata[i];
    return NULL;
}

gboolean lp_sides_share_cpu(const lp_sides *sides)
{
    return !on_other_cpu(sides);
}

gboolean lp_sides_are_mixed(const lp_sides *sides)
{
    unsigned counted = 0;
    for (unsigned i = 0; i < sides->profiles->len; i++)
        counted += !((const lp_profile *)sides->profiles->pdata[i])->tells_code;
    return counted > 0 && counted < sides->profiles->len;
}

void lp_warn_of_cpus(const lp_sides *sides, lp_notes *notes)
{
    const lp_profile *first = sides->profiles->pdata[0], *other = on_other_cpu(sides);
    if (other)
        lp_note_add(notes, LP_ON_COMPARISON, LP_WARNING,
                    "the CPUs differ (%s and %s), so a change in time, cycles or misses "
                    "need not be the code's.",
                    cpu_of(first), cpu_of(other));
}

static void warn_of_ranks(const lp_sides *sides, lp_notes *notes)
{
    const lp_profile *first = sides->profiles->pdata[0];
    for (unsigned i = 1; i < sides->profiles->len; i++) {
        const lp_profile *other = sides->profiles->pdata[i];
        if (other->ranks->len == first->ranks->len)
            continue;
        lp_note_add(notes, LP_ON_COMPARISON, LP_WARNING,
                    "the rank counts differ (%u and %u), and figures are sums over the "
                    "ranks; --scaling gives speed-ups.",
                    first->ranks->len, other->ranks->len);
        break;
    }
}

char *lp_unlike_stretches(const lp_sides *sides)
{
    const lp_profile *first = sides->profiles->pdata[0];
    for (unsigned i = 1; i < sides->profiles->len; i++) {
        const lp_profile *other = sides->profiles->pdata[i];
        double a = lp_stretch_seconds(first), b = lp_stretch_seconds(other);
        if (fabs(a - b) <= STRETCH_TOLERANCE * fmax(a, b))
            continue;
        return a > 0 && b > 0 ? g_strdup_printf("%s covers %.3g s, but %s covers %.3g s",
                                                first->name, a, other->name, b)
                              : g_strdup_printf("%s covers the whole run, but %s only %.3g s of it",
                                                (a > 0 ? other : first)->name,
                                                (a > 0 ? first : other)->name, a + b);
    }
    return NULL;
}

static void refuse(const lp_sides *sides, const char *column, GError **error)
{
    const lp_profile *base = lp_side_first(sides, LP_BASE), *new = lp_side_first(sides, LP_NEW);
    const lp_profile_event *first = lp_profile_first(base);
    const char *sought = column || !first ? column : first->column;
    g_autofree char *base_events = events_text(base), *new_events = events_text(new);
    g_autofree char *cause =
        measured(base, sought) && measured(new, sought)
            ? g_strdup_printf("for %s, %s", sought, why_unshared(sides, base, sought))
            : g_strdup_printf("%s has %s, and %s has %s", base->name, base_events, new->name,
                              new_events);
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                "the recordings have no event %s%sin common: %s", column ? column : "",
                column ? " " : "", cause);
}

GArray *lp_shared_measures(const lp_sides *sides, const char *event, lp_notes *notes,
                           GError **error)
{
    g_autoptr(GArray) measures = g_array_new(FALSE, FALSE, sizeof(lp_diff_measure));
    g_autofree char *column = event ? lp_column_name(event) : NULL;
    lp_warn_of_cpus(sides, notes);
    warn_of_ranks(sides, notes);
    g_autofree char *unlike = lp_unlike_stretches(sides);
    if (unlike)
        lp_note_add(notes, LP_ON_COMPARISON, LP_WARNING, "%s, and figures are sums over that time.",
                    unlike);
    add_events(measures, sides, notes);
    if (measures->len == 0 || (column && !lead_with(measures, column, 1))) {
        refuse(sides, column, error);
        return NULL;
    }
    if (!column)
        choose_lead(measures, sides->profiles->pdata[0]);
    add_ipc(measures, sides);
    return g_steal_pointer(&measures);
}

double lp_measure_value(const lp_profile *profile, const lp_diff_measure *measure,
                        const double *values)
{
    if (!measure->is_ipc)
        return lp_profile_value(profile, lp_profile_column(profile, measure->column), values);
    const lp_profile_event *both[2];
    if (!measure->stands_in && lp_ratio_operands(profile, lp_ratio_rules, both)) {
        lp_profile_prefer_group(profile, both, 2);
        return values[both[0]->index] / values[both[1]->index];
    }
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        if (g_str_equal(metric->column, measure->column))
            return lp_profile_evaluate(profile, metric->formula, values, NAN);
    }
    return NAN;
}
