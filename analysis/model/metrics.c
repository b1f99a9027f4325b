#include "analysis/model/metrics.h"

/* Beyond this share of throttled time, an event's samples no longer stand for the run. */
#define MOST_THROTTLED 0.05

typedef struct {
    const lp_profile_event *event;
    double factor;
} term;

struct lp_sampled_metric {
    const lp_profile_metric *of;
    const lp_formula *formula; /* NULL if a name in it has no figures */
    unsigned count;
    double *values, *samples; /* room for one row */
    term terms[];
};

gboolean lp_event_is_sound(const lp_profile_event *event)
{
    return event && event->throttled_ns <= MOST_THROTTLED * event->running_ns;
}

const lp_profile_event *lp_native_time_event(const lp_profile *profile,
                                             const lp_profile_metric *metric)
{
    if (!profile->mismatch || !metric || !metric->formula ||
        g_strcmp0(metric->stands_for, "ipc") != 0)
        return NULL;

    const GPtrArray *names = lp_formula_names(metric->formula);
    for (unsigned i = 0; i < names->len; i++) {
        const lp_profile_event *event = lp_profile_column(profile, names->pdata[i]);
        if (event && !lp_stands_in(event->provenance))
            return event;
    }
    return NULL;
}

lp_sampled_metric *lp_sampled_metric_new(const lp_profile *profile, const lp_profile_metric *metric,
                                         double seconds_per_unit)
{
    unsigned count = metric->formula ? lp_formula_names(metric->formula)->len : 0;
    lp_sampled_metric *m = g_malloc(sizeof *m + count * sizeof(term));
    *m = (lp_sampled_metric){metric, metric->formula, count, g_new(double, count),
                             g_new(double, count)};
    for (unsigned i = 0; i < count; i++) {
        const char *name = lp_formula_names(metric->formula)->pdata[i];
        term t = g_str_equal(name, "seconds") ? (term){lp_profile_first(profile), seconds_per_unit}
                                              : (term){lp_profile_column(profile, name), 1};
        if (!lp_event_is_sound(t.event) || t.event->missing || t.event->formula)
            m->formula = NULL;
        m->terms[i] = t;
    }
    return m;
}

void lp_sampled_metric_free(lp_sampled_metric *metric)
{
    g_free(metric->values);
    g_free(metric->samples);
    g_free(metric);
}

/* The metric if one event had another weight. */
static double value_with(const lp_sampled_metric *m, const lp_estimate *estimates,
                         const lp_profile_event *changed, double weight)
{
    for (unsigned i = 0; i < m->count; i++) {
        const term *t = &m->terms[i];
        m->values[i] =
            t->factor * (t->event == changed ? weight : estimates[t->event->index].tally.weight);
    }
    return lp_formula_evaluate(m->formula, m->values);
}

static gboolean has_enough_samples(const lp_sampled_metric *m, const lp_estimate *estimates)
{
    for (unsigned i = 0; i < m->count; i++) {
        const lp_profile_event *event = m->terms[i].event;
        m->samples[i] =
            event->source == LP_EXACT ? INFINITY : lp_usable_samples(&estimates[event->index]);
    }
    return lp_formula_least_divisor(m->formula, m->samples) >= LP_LEAST_SAMPLES;
}

static gboolean is_new_noise(const lp_sampled_metric *m, unsigned index)
{
    for (unsigned i = 0; i < index; i++)
        if (m->terms[i].event == m->terms[index].event)
            return FALSE;
    return m->terms[index].event->source != LP_EXACT;
}

/* Events are sampled independently, so what each can move the metric by adds up in quadrature. */
lp_ratio lp_sampled_metric_in(const lp_sampled_metric *metric, const lp_estimate *estimates)
{
    double value = metric->formula && has_enough_samples(metric, estimates)
                       ? value_with(metric, estimates, NULL, 0)
                       : NAN;
    double down = 0, up = 0;
    for (unsigned i = 0; !isnan(value) && i < metric->count; i++) {
        if (!is_new_noise(metric, i))
            continue;
        const lp_profile_event *event = metric->terms[i].event;
        lp_ratio count = lp_count_of(&estimates[event->index]);
        double a = value_with(metric, estimates, event, count.low) - value;
        double b = value_with(metric, estimates, event, count.high) - value;
        if (isnan(a + b))
            return (lp_ratio){NAN, NAN, NAN};
        down = hypot(down, fmin(fmin(a, b), 0));
        up = hypot(up, fmax(fmax(a, b), 0));
    }
    return (lp_ratio){lp_metric_within_bounds(metric->of, value),
                      lp_metric_within_bounds(metric->of, value - down),
                      lp_metric_within_bounds(metric->of, value + up)};
}

double lp_sampled_metric_overall(const lp_sampled_metric *metric)
{
    if (!metric->formula)
        return NAN;
    for (unsigned i = 0; i < metric->count; i++)
        metric->values[i] = metric->terms[i].factor * metric->terms[i].event->total;
    return lp_metric_within_bounds(metric->of,
                                   lp_formula_evaluate(metric->formula, metric->values));
}
