#include "analysis/diff/gate_checks.h"

#include "analysis/base/ratio.h"
#include "analysis/model/metrics.h"
#include "analysis/model/roster.h"
#include "analysis/query/stand_ins.h"

/* Of the samples; with more of them lost, a regression could hide. */
#define MOST_LOST_SHARE 0.02

gboolean lp_gate_cannot(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED, "the gate cannot compare: %s",
                cause);
    return FALSE;
}

static gboolean is_whole(const lp_profile *profile)
{
    g_autoptr(lp_notes) missing = lp_notes_new();
    lp_add_missing_ranks_note(missing, profile);

    gboolean whole = lp_notes_count(missing) == 0 && profile->problems->len == 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        whole &= part->end && !part->damaged_bytes && !part->missing_chunks &&
                 !part->missing_periods && !part->run->failure;
    }
    return whole;
}

/* As a shell has it; the gravest of the parts'. -1 if the program's end was not seen. */
static int status_of(const lp_profile *profile)
{
    uint64_t status = 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_end_record *end = ((const lp_part *)profile->parts->pdata[i])->end;
        if (end->lacks_status)
            return -1;
        status = MAX(status, end->signal ? 128 + end->signal : end->status);
    }
    return (int)MIN(status, G_MAXINT);
}

static double samples_of(const lp_profile *profile)
{
    double samples = 0;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        samples += event->period && !event->missing ? event->total / (double)event->period : 0;
    }
    return samples;
}

static gboolean check_profile(gboolean has_event, const lp_profile *profile,
                              const lp_profile *first, const lp_diff_measure *lead, GError **error)
{
    const char *dir = profile->name;
    if (!is_whole(profile))
        return lp_gate_cannot(error, "%s is incomplete or damaged; 'lastprof report' says how",
                              dir);
    if (status_of(profile) != status_of(first) && MIN(status_of(profile), status_of(first)) >= 0)
        return lp_gate_cannot(error, "the program ended with status %d in %s, but with %d in %s",
                              status_of(profile), dir, status_of(first), first->name);
    if (!has_event && lp_has_stand_ins(profile) != lp_has_stand_ins(first))
        return lp_gate_cannot(error,
                              "only one of %s and %s is simulated; --event chooses another event",
                              first->name, dir);
    if (profile->job_size == first->job_size && profile->ranks->len != first->ranks->len)
        return lp_gate_cannot(error,
                              "%s and %s hold different parts of their jobs; use the same --ranks",
                              first->name, dir);
    if (!lead->stands_in && (!lp_event_is_sound(lp_profile_column(profile, lead->column)) ||
                             profile->lost > MOST_LOST_SHARE * samples_of(profile)))
        return lp_gate_cannot(error, "samples of %s were lost or throttled; lower the rate with -F",
                              dir);
    return TRUE;
}

gboolean lp_gate_check_sides(const lp_sides *sides, const lp_diff_measure *lead, gboolean has_event,
                             GError **error)
{
    for (unsigned i = 0; i < sides->profiles->len; i++)
        if (!check_profile(has_event, sides->profiles->pdata[i], sides->profiles->pdata[0], lead,
                           error))
            return FALSE;
    g_autofree char *unlike = lp_unlike_stretches(sides);
    if (unlike)
        return lp_gate_cannot(error, "%s", unlike);
    const lp_profile *first = sides->profiles->pdata[0];
    if (!has_event && !lead->stands_in && !lead->is_time &&
        lp_profile_column(first, lead->column) != lp_profile_role(first, "cycles"))
        return lp_gate_cannot(error,
                              "the recordings share neither cycles nor a clock; --event %s judges "
                              "by that",
                              lead->column);
    if (lead->drifts && !lp_sides_share_cpu(sides))
        return lp_gate_cannot(error,
                              "%s is from different CPUs; record both sides on one machine, or "
                              "with --simulate",
                              lead->column);
    return TRUE;
}

gboolean lp_gate_check_amounts(const lp_diff *diff, GError **error)
{
    const lp_diff_measure *lead = lp_diff_measure_at(diff, 0);
    const lp_profile *first = lp_side_first(diff->matched->sides, LP_BASE);
    const lp_profile_event *event = lp_profile_column(first, lead->column);
    gboolean any = FALSE;
    for (unsigned i = 0; i < diff->rows->len; i++)
        any |= ((const lp_diff_row *)diff->rows->pdata[i])->verdict != LP_UNMEASURED;
    const lp_contrast *all = &diff->total->changes[0].contrast;
    if (!any || (!diff->matched->rows_overlap && diff->total->verdict == LP_UNMEASURED))
        return lp_gate_cannot(error, "there is no %s of compute activity to judge", lead->column);
    if (lead->is_elapsed && !lp_diff_has_repeats(diff))
        return lp_gate_cannot(error,
                              "one run a side does not tell the noise of %s; record with --repeat",
                              lead->column);
    gboolean is_work =
        (lead->is_time && !lead->is_elapsed) || lead->stands_in || event->unit == LP_UNIT_CYCLES;
    if (is_work && (all->base == 0 || all->new == 0))
        return lp_gate_cannot(error, "the %s side has no %s in compute activity",
                              all->base == 0 ? "base" : "new", lead->column);
    double most = fmax(all->base * diff->runs[LP_BASE], all->new * diff->runs[LP_NEW]);
    const double *usual = diff->matched->usual->pdata[0];
    if (is_work && most < LP_LEAST_SAMPLES * usual[event->index])
        return lp_gate_cannot(
            error, "both sides have fewer than %d samples of %s; run longer, or raise -F",
            LP_LEAST_SAMPLES, lead->column);
    return TRUE;
}
