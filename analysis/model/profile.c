#include "analysis/model/profile.h"

#include "counters/catalog/catalog.h"

const lp_profile_event *lp_profile_column(const lp_profile *profile, const char *column)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (g_strcmp0(event->column, column) == 0)
            return event;
    }
    return NULL;
}

const lp_profile_event *lp_profile_first(const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (!event->missing && !event->of_regions)
            return event;
    }
    return NULL;
}

const lp_profile_event *lp_profile_role(const lp_profile *profile, const char *portable_name)
{
    const lp_portable_event *wanted = lp_catalog_find(portable_name);
    const lp_profile_event *found = NULL;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        g_autofree char *base = g_strndup(event->name, strcspn(event->name, ":"));
        if (event->missing || event->formula || event->twin_of || lp_stands_in(event->provenance))
            continue;
        if (lp_catalog_find(event->column) == wanted)
            return event;
        if (!found && lp_catalog_find(base) == wanted)
            found = event;
    }
    return found;
}

static const lp_profile_event *in_group(const lp_profile *profile, const lp_profile_event *event,
                                        uint64_t group)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *other = profile->events->pdata[i];
        if (other->group == group && !other->missing &&
            (other == event || other->twin_of == event->column))
            return other;
    }
    return NULL;
}

void lp_profile_prefer_group(const lp_profile *profile, const lp_profile_event **events,
                             unsigned count)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        uint64_t group = ((const lp_profile_event *)profile->events->pdata[i])->group;
        gboolean has_all = group > 0;
        for (unsigned j = 0; has_all && j < count; j++)
            has_all = !events[j] || !events[j]->group || in_group(profile, events[j], group);
        for (unsigned j = 0; has_all && j < count; j++)
            if (events[j] && events[j]->group)
                events[j] = in_group(profile, events[j], group);
        if (has_all)
            return;
    }
}

double lp_profile_evaluate(const lp_profile *profile, const lp_formula *formula,
                           const double *values, double seconds)
{
    if (!formula)
        return NAN;
    const GPtrArray *names = lp_formula_names(formula);
    g_autofree const lp_profile_event **events = g_new(const lp_profile_event *, names->len);
    g_autofree double *terms = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++)
        events[i] = lp_profile_column(profile, names->pdata[i]);
    lp_profile_prefer_group(profile, events, names->len);
    for (unsigned i = 0; i < names->len; i++)
        if (events[i])
            terms[i] = events[i]->missing || events[i]->formula ? NAN : values[events[i]->index];
        else
            terms[i] = g_str_equal(names->pdata[i], "seconds") ? seconds : NAN;
    return lp_formula_evaluate(formula, terms);
}

double lp_metric_within_bounds(const lp_profile_metric *metric, double value)
{
    return metric->is_share ? CLAMP(value, 0, 1) : value;
}

double lp_profile_value(const lp_profile *profile, const lp_profile_event *event,
                        const double *values)
{
    if (!event || event->missing)
        return NAN;
    return event->formula ? lp_profile_evaluate(profile, event->formula, values, NAN)
                          : values[event->index];
}

gboolean lp_profile_multiplexed(const lp_profile_event *event)
{
    return !event->missing && event->running_ns < LP_WHOLE_SHARE * event->task_ns;
}

double lp_count_scale(const lp_count_record *count)
{
    /* The two times are read one after the other, and stop at slightly different moments. */
    if (!count->running_ns || (double)count->running_ns > LP_WHOLE_SHARE * (double)count->task_ns)
        return 1;
    return (double)count->task_ns / (double)count->running_ns;
}
