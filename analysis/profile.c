#include "analysis/profile.h"

#include "counters/catalog.h"

#include <linux/perf_event.h>

static void free_event(void *data)
{
    lp_profile_event *event = data;
    g_clear_pointer(&event->formula, lp_formula_free);
    g_free(event);
}

void lp_profile_close(lp_profile *profile)
{
    g_clear_pointer(&profile->codes, lp_codes_free);
    g_clear_pointer(&profile->folder, lp_folder_close);
    g_ptr_array_unref(profile->parts);
    g_ptr_array_unref(profile->events);
    g_ptr_array_unref(profile->problems);
    g_free(profile);
}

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
    for (unsigned i = 0; i < profile->events->len; i++)
        if (!((const lp_profile_event *)profile->events->pdata[i])->missing)
            return profile->events->pdata[i];
    return NULL;
}

const lp_profile_event *lp_profile_role(const lp_profile *profile, const char *portable_name)
{
    const lp_portable_event *wanted = lp_catalog_find(portable_name);
    const lp_profile_event *found = NULL;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        g_autofree char *base = g_strndup(event->name, strcspn(event->name, ":"));
        if (event->missing || event->formula)
            continue;
        if (lp_catalog_find(event->column) == wanted)
            return event;
        if (!found && lp_catalog_find(base) == wanted)
            found = event;
    }
    return found;
}

double lp_profile_value(const lp_profile *profile, const lp_profile_event *event,
                        const double *values)
{
    if (!event || event->missing || !event->formula)
        return event && !event->missing ? values[event->index] : NAN;
    const GPtrArray *names = lp_formula_names(event->formula);
    g_autofree double *terms = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++) {
        const lp_profile_event *term = lp_profile_column(profile, names->pdata[i]);
        terms[i] = term && !term->missing && !term->formula ? values[term->index] : NAN;
    }
    return lp_formula_evaluate(event->formula, terms);
}

double lp_count_scale(const lp_count_record *count)
{
    /* The two times are read one after the other, and stop at slightly different moments. */
    if (!count->running_ns || (double)count->running_ns > LP_WHOLE_SHARE * (double)count->task_ns)
        return 1;
    return (double)count->task_ns / (double)count->running_ns;
}

static const lp_encoding_record *first_encoding(const lp_part *part, const lp_event_record *event)
{
    return lp_records_find(part->records, LP_ENCODING, &(lp_encoding_record){.event = event->id});
}

/* Why a part has no figures for an event, or NULL. */
static const char *why_missing(const lp_part *part, const lp_event_record *event)
{
    const lp_encoding_record *encoding = first_encoding(part, event);
    if (event->missing || event->formula || !encoding)
        return event->missing;
    lp_count_record sum = {0};
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; i < counts->len; i++) {
        const lp_count_record *count = counts->pdata[i];
        if (count->event == event->id) {
            sum.value |= count->value;
            sum.running_ns |= count->running_ns;
            sum.task_ns |= count->task_ns;
        }
    }
    if (sum.task_ns && !sum.running_ns)
        return "it was never given a counter";
    if (sum.task_ns && !sum.value && encoding->type != PERF_TYPE_SOFTWARE)
        return "its counter stayed at zero, so it never happened or this machine only pretends to "
               "count it";
    return NULL;
}

gboolean lp_part_measures(const lp_part *part, const lp_event_record *event)
{
    return !why_missing(part, event);
}

static lp_profile_event *add_event(lp_profile *profile, const lp_part *part,
                                   const lp_event_record *record)
{
    const lp_encoding_record *encoding = first_encoding(part, record);
    lp_profile_event *event = g_new0(lp_profile_event, 1);
    event->index = profile->events->len;
    event->column = lp_text(record->column).text;
    event->name = record->name ? lp_text(record->name).text : event->column;
    event->unit = record->unit;
    event->period = record->period;
    event->missing = why_missing(part, record);
    if (record->formula && !(event->formula = lp_formula_parse(record->formula, NULL)))
        event->missing = "this version cannot read its formula";
    if (encoding) {
        event->native = lp_text(encoding->native).text;
        event->level = lp_text(encoding->level).text;
        event->modes = encoding->modes;
        event->hardware = encoding->type != PERF_TYPE_SOFTWARE;
        event->precise = encoding->precise > 0;
    }
    g_ptr_array_add(profile->events, event);
    return event;
}

static void join_event(lp_profile *profile, const lp_part *part, const lp_event_record *record)
{
    lp_profile_event *event =
        (lp_profile_event *)lp_profile_column(profile, lp_text(record->column).text);
    event = event ? event : add_event(profile, part, record);
    if (!event->formula && lp_part_measures(part, record))
        event->missing = NULL;
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; i < counts->len; i++) {
        const lp_count_record *count = counts->pdata[i];
        if (count->event != record->id)
            continue;
        event->total += round((double)count->value * lp_count_scale(count));
        event->running_ns += (double)count->running_ns;
        event->task_ns += (double)count->task_ns;
        event->throttled_ns += (double)count->throttled_ns;
    }
}

static void join_part(lp_profile *profile, lp_part *part)
{
    g_ptr_array_add(profile->parts, part);
    const lp_event_record *event;
    for (uint64_t id = 0; (event = lp_records_find(part->records, LP_EVENT, &id)); id++)
        if (event->column)
            join_event(profile, part, event);
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    if (progress) {
        profile->task_ns += (double)progress->task_ns;
        profile->watched_ns += (double)progress->watched_ns;
        profile->lost += (double)progress->lost;
    }
    if (part->end) {
        profile->user_ns += (double)part->end->user_ns;
        profile->system_ns += (double)part->end->system_ns;
    }
}

static void total_formulas(lp_profile *profile)
{
    g_autofree double *totals = g_new(double, profile->events->len);
    for (unsigned i = 0; i < profile->events->len; i++)
        totals[i] = ((lp_profile_event *)profile->events->pdata[i])->total;
    for (unsigned i = 0; i < profile->events->len; i++) {
        lp_profile_event *event = profile->events->pdata[i];
        if (!event->formula || event->missing)
            continue;
        event->total = lp_profile_value(profile, event, totals);
        event->missing = isnan(event->total) ? "an event in its formula was not counted" : NULL;
    }
}

lp_profile *lp_profile_open(const char *dir, GError **error)
{
    g_autoptr(lp_profile) profile = g_new0(lp_profile, 1);
    profile->parts = g_ptr_array_new_with_free_func((GDestroyNotify)lp_part_close);
    profile->events = g_ptr_array_new_with_free_func(free_event);
    profile->problems = g_ptr_array_new_with_free_func(g_free);
    if (!(profile->folder = lp_folder_open(dir, error)))
        return NULL;
    profile->codes = lp_codes_new(profile->folder->files_dir);
    g_autoptr(GPtrArray) paths = lp_folder_parts(profile->folder);
    for (unsigned i = 0; i < paths->len; i++) {
        g_autoptr(GError) problem = NULL;
        lp_part *part = lp_part_open(paths->pdata[i], &problem);
        if (part)
            join_part(profile, part);
        else
            g_ptr_array_add(profile->problems, g_strdup(problem->message));
    }
    if (profile->parts->len == 0) {
        if (paths->len)
            g_set_error_literal(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                                profile->problems->pdata[0]);
        else
            g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                        "%s is empty, or you may not read it", profile->folder->job_dir);
        return NULL;
    }
    total_formulas(profile);
    return g_steal_pointer(&profile);
}
