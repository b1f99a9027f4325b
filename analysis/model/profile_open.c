/* Joins the parts of a recording, or of one of its steps, into a profile. */
#include "analysis/model/profile.h"

#include "analysis/model/activity.h"
#include "analysis/model/belief.h"
#include "analysis/parts/parts.h"
#include "analysis/parts/periods.h"
#include "analysis/parts/step_parts.h"
#include "analysis/waits/waits.h"
#include "counters/catalog/catalog.h"

#include <linux/perf_event.h>

static void free_event(void *data)
{
    lp_profile_event *event = data;
    g_clear_pointer(&event->formula, lp_formula_free);
    g_free(event);
}

static void free_metric(void *data)
{
    lp_profile_metric *metric = data;
    g_clear_pointer(&metric->formula, lp_formula_free);
    g_free(metric);
}

void lp_profile_close(lp_profile *profile)
{
    g_hash_table_unref(profile->of_steps);
    g_clear_pointer(&profile->steps, g_ptr_array_unref);
    g_clear_pointer(&profile->mismatch, lp_mismatch_free);
    g_clear_pointer(&profile->waits, lp_waits_free);
    if (!profile->whole) {
        g_clear_pointer(&profile->digests, lp_digests_free);
        g_clear_pointer(&profile->frames, lp_frames_free);
        g_clear_pointer(&profile->codes, lp_codes_free);
        g_clear_pointer(&profile->folder, lp_folder_close);
    }
    g_ptr_array_unref(profile->parts);
    g_ptr_array_unref(profile->events);
    g_ptr_array_unref(profile->metrics);
    g_ptr_array_unref(profile->from_loops);
    g_ptr_array_unref(profile->problems);
    g_hash_table_unref(profile->sources_read);
    g_ptr_array_unref(profile->teams);
    g_ptr_array_unref(profile->placement);
    g_array_unref(profile->ranks);
    g_free(profile);
}

static const lp_encoding_record *first_encoding(const lp_part *part, const lp_event_record *event)
{
    return lp_records_find(part->records, LP_ENCODING, &(lp_encoding_record){.event = event->id});
}

/* Why a part has no figures for an event, or NULL. */
static const char *why_missing(const lp_part *part, const lp_event_record *event)
{
    const char *cause = lp_why_uncounted(part, event);

    return cause ? cause : lp_why_unsampled(part, event);
}

gboolean lp_part_measures(const lp_part *part, const lp_event_record *event)
{
    return !why_missing(part, event);
}

static lp_provenance provenance_of(const lp_event_record *record)
{
    if (record->provenance)
        return MIN(record->provenance, LP_BY_MODEL);

    gboolean is_sampled = record->source == LP_SAMPLED || record->traits & LP_ESTIMATED;
    return is_sampled ? LP_BY_SAMPLING : LP_BY_COUNTING;
}

/* Of an event that events.def lacks, only its name and the user's label can tell. */
static gboolean counts_misses(const lp_profile_event *event)
{
    g_autofree char *base = g_strndup(event->name, strcspn(event->name, ":"));
    const lp_portable_event *known = lp_catalog_find(event->stands_for ? event->stands_for : base);
    g_autofree char *words =
        known ? g_strdup(known->name) : g_strconcat(event->name, " ", event->column, NULL);

    return strstr(words, "misses") || strstr(words, "faults");
}

static lp_profile_event *add_event(lp_profile *profile, const lp_part *part,
                                   const lp_event_record *record)
{
    const lp_encoding_record *encoding = first_encoding(part, record);
    lp_profile_event *event = g_new0(lp_profile_event, 1);
    event->index = profile->events->len;
    event->column = lp_text(record->column).text;
    event->name = record->name ? lp_text(record->name).text : event->column;
    event->unit = lp_unit_named(record->unit);
    event->provenance = provenance_of(record);
    event->stands_for = lp_stands_in(event->provenance) ? record->role : NULL;
    event->counts_misses = counts_misses(event);
    event->period = record->period;
    event->source = record->source;
    event->lacks = record->lacks;
    event->probe = record->probe;
    event->traits = record->traits;
    profile->has_callees |= (record->traits & LP_OF_CALLEE) != 0;
    event->group = record->group;
    event->twin_of = lp_text(record->twin_of).text;
    event->is_peak = g_strcmp0(record->aggregation, "max") == 0;
    event->of_regions = (record->traits & LP_OF_REGIONS) != 0;
    event->first_cache_bytes = record->first_cache_bytes;
    event->last_cache_bytes = record->last_cache_bytes;
    event->missing = why_missing(part, record);
    event->has_only_total = event->missing && !lp_why_uncounted(part, record);
    if (record->formula && !(event->formula = lp_formula_parse(record->formula, NULL)))
        event->missing = "this version cannot read its formula";
    if (encoding) {
        event->native = lp_text(encoding->native).text;
        event->level = lp_text(encoding->level).text;
        event->modes = encoding->modes;
        event->hardware = encoding->type != PERF_TYPE_SOFTWARE;
    }
    g_ptr_array_add(profile->events, event);
    return event;
}

/* FALSE if there is no room for it. */
static gboolean join_event(lp_profile *profile, const lp_part *part, const lp_event_record *record)
{
    lp_profile_event *event =
        (lp_profile_event *)lp_profile_column(profile, lp_text(record->column).text);
    if (!event && profile->events->len == LP_MOST_COLUMNS)
        return FALSE;
    event = event ? event : add_event(profile, part, record);
    if (!event->formula && !record->formula && lp_part_measures(part, record)) {
        event->missing = NULL;
        event->has_only_total = FALSE;
    }
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; i < counts->len; i++) {
        const lp_count_record *count = counts->pdata[i];
        if (count->event != record->id)
            continue;
        double value = event->traits & LP_SIGNED
                           ? (double)(int64_t)count->value
                           : round((double)count->value * lp_count_scale(count));
        event->total =
            event->is_peak && event->probe ? fmax(event->total, value) : event->total + value;
        event->running_ns += (double)count->running_ns;
        event->task_ns += (double)count->task_ns;
        event->throttled_ns += (double)count->throttled_ns;
    }
    return TRUE;
}

static void add_metric(lp_profile *profile, const lp_metric_record *record)
{
    if (g_strcmp0(record->role, LP_FROM_LOOPS) == 0) {
        g_ptr_array_add(profile->from_loops, (void *)lp_text(record->column).text);
        return;
    }

    lp_profile_metric *metric = g_new(lp_profile_metric, 1);
    lp_provenance measured = profile->has_readings ? LP_BY_COUNTING : LP_BY_SAMPLING;
    *metric = (lp_profile_metric){
        .column = lp_text(record->column).text,
        .missing = lp_text(record->missing).text,
        .decimals = (int)MIN(record->decimals, 9),
        .provenance = record->provenance ? MIN(record->provenance, LP_BY_MODEL) : measured,
        .stands_for = record->role,
        .is_share = record->is_share != 0,
    };
    if (!metric->missing &&
        !(metric->formula = lp_formula_parse(record->formula ? record->formula : "", NULL)))
        metric->missing = "this version cannot read its formula";
    g_ptr_array_add(profile->metrics, metric);
}

static void join_part(lp_profile *profile, lp_part *part)
{
    g_ptr_array_add(profile->parts, part);
    profile->only_keys = part->run->counted_by;
    profile->has_readings = part->run->counted_by != NULL;
    profile->tells_code = !profile->has_readings;

    const lp_event_record *event;
    gboolean fits = TRUE;
    for (uint64_t id = 0; fits && (event = lp_records_find(part->records, LP_EVENT, &id)); id++)
        fits = id < LP_MOST_COLUMNS && (!event->column || join_event(profile, part, event));
    if (!fits)
        g_ptr_array_add(profile->problems, g_strdup_printf("%s goes beyond the limit of %d events",
                                                           part->path, LP_MOST_COLUMNS));
    const lp_metric_record *metric;
    for (uint64_t id = profile->metrics->len + profile->from_loops->len;
         id < LP_MOST_COLUMNS && (metric = lp_records_find(part->records, LP_METRIC, &id)) &&
         metric->column;
         id++)
        add_metric(profile, metric);
    lp_codes_add_names(profile->codes, part->records);
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
    for (unsigned i = 0; i < threads->len; i++)
        profile->has_unprobed |= ((const lp_thread_record *)threads->pdata[i])->unprobed != 0;
    profile->has_sampled_totals |= part->whole != NULL;
    profile->has_stacks |= part->run->unwinding != NULL;
    profile->is_imported = part->run->imported_from != NULL;
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    if (progress) {
        profile->repeats = CLAMP(progress->repeats, profile->repeats, LP_MAX_REPEATS);
        profile->task_ns += (double)progress->task_ns;
        profile->watched_ns += (double)progress->watched_ns;
        profile->lost += (double)progress->lost;
        profile->has_pauses |= progress->paused_ns > 0;
    }
    if (part->end) {
        lp_progress_record pauses = progress ? *progress : (lp_progress_record){0};
        profile->user_ns += fmax((double)part->end->user_ns - (double)pauses.paused_user_ns, 0);
        profile->system_ns +=
            fmax((double)part->end->system_ns - (double)pauses.paused_system_ns, 0);
    }
}

static void trace_waits(lp_profile *profile)
{
    const lp_profile_event *in_mpi = lp_profile_column(profile, "mpi_ns");
    if (!in_mpi || in_mpi->missing)
        return;

    const lp_profile_event *first = lp_profile_first(profile);
    gboolean is_time = first && first->source == LP_SAMPLED &&
                       (first->unit == LP_UNIT_NS || first->unit == LP_UNIT_CYCLES);
    lp_delay_options options = {is_time ? first->column : NULL, lp_line_of_work, profile->codes};
    profile->waits = lp_waits_trace(profile->parts, &options);

    /* A step's parts are copied from those of its script, with their totals. */
    for (const char *const *column = lp_wait_columns; *column; column++) {
        lp_profile_event *event = (lp_profile_event *)lp_profile_column(profile, *column);
        if (event)
            event->total = 0;
    }

    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const GPtrArray *events = lp_records_all(part->records, LP_EVENT);
        for (unsigned j = 0; j < events->len; j++) {
            const lp_event_record *event = events->pdata[j];
            if (event->column && g_strv_contains(lp_wait_columns, event->column))
                join_event(profile, part, event);
        }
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

static int compare_ranks(const void *left, const void *right)
{
    const lp_profile_rank *a = left, *b = right;
    return (a->record->rank > b->record->rank) - (a->record->rank < b->record->rank);
}

static void list_ranks(lp_profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const GPtrArray *records = lp_records_all(part->records, LP_RANK);
        for (unsigned j = 0; j < records->len; j++) {
            lp_profile_rank rank = {records->pdata[j], part};
            profile->job_size = MAX(profile->job_size, (uint64_t)MAX(rank.record->size, 0));
            if (g_hash_table_add(seen, GSIZE_TO_POINTER(rank.record->rank)))
                g_array_append_val(profile->ranks, rank);
        }
    }
    g_array_sort(profile->ranks, compare_ranks);
}

static lp_profile *new_profile(void)
{
    lp_profile *profile = g_new0(lp_profile, 1);
    profile->parts = g_ptr_array_new_with_free_func((GDestroyNotify)lp_part_close);
    profile->events = g_ptr_array_new_with_free_func(free_event);
    profile->metrics = g_ptr_array_new_with_free_func(free_metric);
    profile->from_loops = g_ptr_array_new();
    profile->problems = g_ptr_array_new_with_free_func(g_free);
    profile->sources_read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    profile->teams = g_ptr_array_new();
    profile->placement = g_ptr_array_new();
    profile->ranks = g_array_new(FALSE, FALSE, sizeof(lp_profile_rank));
    profile->of_steps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lp_profile_close);
    profile->repeats = 1;
    return profile;
}

static void list_steps_and_ranks(lp_profile *profile)
{
    profile->steps = lp_steps_find(profile->parts);
    profile->is_script = lp_steps_are_script(profile->steps);
    if (!profile->is_script)
        list_ranks(profile);
}

static lp_profile *open_step(const lp_profile *whole, const lp_job_step *step)
{
    lp_profile *profile = new_profile();
    profile->whole = whole;
    profile->name = whole->name;
    profile->folder = whole->folder;
    profile->codes = whole->codes;
    profile->frames = whole->frames;
    profile->digests = whole->digests;
    profile->steps = g_ptr_array_new();
    g_ptr_array_add(profile->steps, (void *)step);
    g_hash_table_unref(profile->sources_read);
    profile->sources_read = g_hash_table_ref(whole->sources_read);
    for (unsigned i = 0; i < whole->problems->len; i++)
        g_ptr_array_add(profile->problems, g_strdup(whole->problems->pdata[i]));

    g_autoptr(GPtrArray) parts = lp_parts_of_step(step);
    for (unsigned i = 0; i < parts->len; i++)
        join_part(profile, parts->pdata[i]);
    total_formulas(profile);
    list_ranks(profile);
    trace_waits(profile);
    return profile;
}

const lp_profile *lp_profile_of_step(const lp_profile *profile, const lp_job_step *step)
{
    if (profile->steps->len == 1)
        return profile;

    lp_profile *own = g_hash_table_lookup(profile->of_steps, step);
    if (!own) {
        own = open_step(profile, step);
        g_hash_table_insert(profile->of_steps, (void *)step, own);
    }
    return own;
}

lp_profile *lp_profile_open_file(const char *path, GError **error)
{
    lp_part *part = lp_part_open(path, error);
    if (!part)
        return NULL;
    lp_profile *profile = new_profile();
    profile->name = lp_text(path).text;
    profile->codes = lp_codes_new("");
    profile->frames = lp_frames_new(profile->codes);
    profile->digests = lp_digests_new(LP_DIGEST_ROOM_BYTES);
    join_part(profile, part);
    total_formulas(profile);
    list_steps_and_ranks(profile);
    trace_waits(profile);
    profile->mismatch = lp_mismatch_find(profile->parts, "");
    return profile;
}

lp_profile *lp_profile_open(const char *name, GError **error)
{
    lp_period_range periods;
    g_autofree char *dir = lp_split_periods(name, &periods);
    g_autoptr(lp_profile) profile = new_profile();
    if (!(profile->folder = lp_folder_open(dir, error)))
        return NULL;
    profile->name = lp_text(periods.is_given ? name : profile->folder->dir).text;
    profile->codes = lp_codes_new(profile->folder->files_dir);
    profile->frames = lp_frames_new(profile->codes);
    profile->digests = lp_digests_new(LP_DIGEST_ROOM_BYTES);
    g_autoptr(GPtrArray) parts = lp_open_parts(profile->folder, profile->problems);
    if (lp_folder_is_being_written(profile->folder))
        lp_hold_periods(parts);
    if (!lp_join_periods(parts, periods, profile->problems, error))
        return NULL;
    for (unsigned i = 0; i < parts->len; i++)
        join_part(profile, parts->pdata[i]);
    if (profile->parts->len == 0) {
        if (profile->problems->len)
            g_set_error_literal(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                                profile->problems->pdata[0]);
        else
            g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                        "%s is empty, or you may not read it", profile->folder->job_dir);
        return NULL;
    }
    total_formulas(profile);
    list_steps_and_ranks(profile);
    trace_waits(profile);
    profile->mismatch = lp_mismatch_find(profile->parts, profile->folder->files_dir);
    return g_steal_pointer(&profile);
}
