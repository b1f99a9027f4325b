#include "analysis/query/notes.h"

#include "analysis/model/activity.h"
#include "analysis/model/roster.h"
#include "analysis/model/time_range.h"
#include "analysis/query/mismatch_notes.h"
#include "analysis/query/stand_ins.h"

#include <inttypes.h>

/* Less than this share of the run is not worth a sentence. */
#define NOTABLE 0.02

enum { MOST_FILE_NOTES = 5 };

#define WHY_INCOMPLETE "because the job was killed or still runs, or the disk was full."

static void add_incomplete_ranks(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(lp_rank_set) incomplete = hwloc_bitmap_alloc();
    double earliest = INFINITY;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        if (!part->end && !profile->is_script) {
            lp_add_ranks_of(incomplete, part);
            earliest = fmin(earliest, lp_part_seconds(part));
        }
    }
    g_autofree char *ranks = lp_ranks_text(incomplete);
    gboolean one = hwloc_bitmap_weight(incomplete) == 1;
    if (!hwloc_bitmap_iszero(incomplete))
        lp_note_add(notes, LP_ON_FILES, LP_WARNING,
                    "%s %s incomplete: %s ends after %.1f s, " WHY_INCOMPLETE, ranks,
                    one ? "is" : "are", one ? "it" : "the shortest", earliest);
}

static void add_file_warnings(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(lp_notes) all = lp_notes_new();
    for (unsigned i = 0; i < profile->problems->len; i++)
        lp_note_add(all, LP_ON_FILES, LP_WARNING, "left out: %s.",
                    lp_text(profile->problems->pdata[i]).text);
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const char *path = lp_text(part->path).text;
        g_autofree char *bytes = lp_count_text((double)part->damaged_bytes);
        if (part->damaged_bytes || part->missing_chunks)
            lp_note_add(all, LP_ON_FILES, LP_WARNING,
                        "%s is cut or damaged (%s bytes unreadable); only its intact chunks "
                        "are reported.",
                        path, bytes);
        if (part->missing_periods)
            lp_note_add(all, LP_ON_FILES, LP_WARNING,
                        "after %s, %u of the periods are missing or cut short.", path,
                        (unsigned)part->missing_periods);
        g_autofree char *period = g_strdup_printf("period %" PRIu64, part->last_period);
        if (!part->end && (profile->is_script || lp_records_all(part->records, LP_RANK)->len == 0))
            lp_note_add(all, LP_ON_FILES, LP_WARNING,
                        "%s is incomplete: %s ends after %.1f s, " WHY_INCOMPLETE,
                        part->run->period ? period : path,
                        part->run->period ? "the recording" : "it", lp_part_seconds(part));
    }

    unsigned count = lp_notes_count(all);
    for (unsigned i = 0; i < MIN(count, MOST_FILE_NOTES); i++)
        lp_note_copy(notes, lp_notes_at(all, i), NULL);
    if (count > MOST_FILE_NOTES)
        lp_note_add(notes, LP_ON_FILES, LP_CAUTION, "There are %u more such warnings.",
                    count - MOST_FILE_NOTES);
}

static void add_recorded_note(lp_notes *notes, const lp_note_record *record, const char *subject)
{
    lp_note note = {record->kind, MIN(record->severity, LP_WARNING),
                    (char *)lp_text(record->text).text};
    lp_note_copy(notes, &note, subject);
}

/* Of a note that these ranks have, or in a script these steps. NULL if it is about all. */
static char *subject_of(const lp_profile *profile, const lp_rank_set *set)
{
    if (hwloc_bitmap_iszero(set) || hwloc_bitmap_weight(set) == (int)profile->ranks->len)
        return NULL;

    g_autofree char *list = profile->is_script ? lp_cpuset_text(set) : lp_ranks_text(set);
    if (profile->is_script)
        return g_strdup_printf("In step%s %s", hwloc_bitmap_weight(set) > 1 ? "s" : "", list);
    return g_strconcat("On ", list, NULL);
}

/* Each once, with its ranks unless all have it. Those with figures differ from rank to rank. */
static void add_recorders_notes(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(GHashTable) ranks_of =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hwloc_bitmap_free);
    g_autoptr(GPtrArray) told = g_ptr_array_new(); /* of lp_note_record */
    unsigned untold = 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const GPtrArray *own = lp_records_all(part->records, LP_NOTE);
        for (unsigned j = 0; j < own->len; j++) {
            void *text = (void *)lp_text(((const lp_note_record *)own->pdata[j])->text).text;
            lp_rank_set *ranks = g_hash_table_lookup(ranks_of, text);
            if (!ranks && text && (i == 0 || told->len < MOST_FILE_NOTES)) {
                ranks = hwloc_bitmap_alloc();
                g_hash_table_insert(ranks_of, text, ranks);
                g_ptr_array_add(told, own->pdata[j]);
            }
            if (ranks && profile->is_script && part->step)
                hwloc_bitmap_set(ranks, part->step);
            else if (ranks && !profile->is_script)
                lp_add_ranks_of(ranks, part);
            untold += !ranks;
        }
    }
    for (unsigned i = 0; i < told->len; i++) {
        const lp_note_record *record = told->pdata[i];
        const lp_rank_set *ranks = g_hash_table_lookup(ranks_of, lp_text(record->text).text);
        g_autofree char *subject = subject_of(profile, ranks);
        add_recorded_note(notes, record, subject);
    }
    if (untold)
        lp_note_add(notes, LP_ON_ANYTHING, LP_REMARK, "Other ranks have %u more notes.", untold);
}

void lp_add_recording_notes(lp_notes *notes, const lp_profile *profile)
{
    lp_add_missing_ranks_note(notes, profile);
    add_file_warnings(notes, profile);
    add_incomplete_ranks(notes, profile);
    lp_add_chosen_ranks_note(notes, profile);
    if (!profile->has_readings && profile->repeats > 1)
        lp_note_add(notes, LP_ON_RUN, LP_REMARK, "Figures are sums over %u runs.",
                    profile->repeats);
    if (profile->has_pauses)
        lp_note_add(notes, LP_ON_RUN, LP_REMARK,
                    "What ran between lastprof_pause and lastprof_resume is left out.");
    add_recorders_notes(notes, profile);
}

static void append_item(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", item);
}

/* A label says more than the name that several events may share. */
static const char *title_of(const lp_profile *profile, const lp_profile_event *event)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *other = profile->events->pdata[i];
        if (other != event && !other->twin_of && other->name == event->name)
            return event->column;
    }
    return event->name;
}

static gboolean has_counters(const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (event->hardware && !event->missing)
            return TRUE;
    }
    return FALSE;
}

static void add_missing(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < profile->events->len; i++) {
        const char *cause = ((const lp_profile_event *)profile->events->pdata[i])->missing;
        if (!cause || ((const lp_profile_event *)profile->events->pdata[i])->twin_of ||
            !g_hash_table_add(told, (void *)cause))
            continue;
        g_autoptr(GString) names = g_string_new(NULL);
        for (unsigned j = i; j < profile->events->len; j++) {
            const lp_profile_event *event = profile->events->pdata[j];
            if (g_strcmp0(event->missing, cause) == 0 && !event->twin_of)
                append_item(names, title_of(profile, event));
        }
        const lp_profile_event *instructions = lp_profile_column(profile, "instructions");
        gboolean lacks_ipc = profile->events->pdata[i] == lp_profile_column(profile, "cycles") &&
                             instructions && g_strcmp0(instructions->missing, cause) == 0 &&
                             !lp_profile_role(profile, "instructions");
        gboolean hint = lacks_ipc && profile->tells_code && !lp_has_stand_ins(profile);
        gboolean was_counted =
            ((const lp_profile_event *)profile->events->pdata[i])->has_only_total;

        /* Where even faults cannot be counted there are no perf events, and all is coarser. */
        const lp_profile_event *faults = lp_profile_column(profile, "page_faults");
        gboolean lacks_perf = faults && g_strcmp0(faults->missing, cause) == 0;
        gboolean is_unexpected = was_counted || lacks_perf || has_counters(profile);
        lp_note_kind kind = is_unexpected && !was_counted ? LP_ON_TABLE : LP_ON_EVENTS;
        lp_note_add(notes, kind, is_unexpected ? LP_CAUTION : LP_REMARK, "%s not %s: %s.%s",
                    names->str, was_counted ? "sampled" : "counted", lp_text(cause).text,
                    hint ? " For IPC and misses without counters, add --simulate." : "");
    }
}

static void add_missing_metrics(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const char *cause = ((const lp_profile_metric *)profile->metrics->pdata[i])->missing;
        if (!cause || !g_hash_table_add(told, (void *)cause))
            continue;
        g_autoptr(GString) names = g_string_new(NULL);
        for (unsigned j = i; j < profile->metrics->len; j++) {
            const lp_profile_metric *metric = profile->metrics->pdata[j];
            if (g_strcmp0(metric->missing, cause) == 0)
                append_item(names, metric->column);
        }
        lp_note_add(notes, LP_ON_TABLE, LP_CAUTION, "No figure for %s: %s.", names->str, cause);
    }
}

void lp_add_counter_notes(lp_notes *notes, const lp_profile *profile)
{
    add_missing(notes, profile);
    add_missing_metrics(notes, profile);
    lp_add_mismatch_notes(notes, profile);
    g_autoptr(GString) shares = g_string_new(NULL);
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        g_autofree char *share = g_strdup_printf("%s %.0f%%", title_of(profile, event),
                                                 100 * event->running_ns / event->task_ns);
        if (lp_profile_multiplexed(event) && !event->twin_of)
            append_item(shares, share);
        if (event->throttled_ns > 0)
            lp_note_add(
                notes, LP_ON_EVENTS, LP_CAUTION,
                "The kernel throttled %s for about %.1f%% of the time, so its figures are a "
                "lower bound; lower the rate with -F.",
                title_of(profile, event), fmin(100 * event->throttled_ns / event->running_ns, 100));
    }
    if (shares->len)
        lp_note_add(notes, LP_ON_EVENTS, LP_CAUTION,
                    "Events were multiplexed, and are scaled up from their running share: %s.",
                    shares->str);
}

static gboolean skids(const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->parts->len; i++)
        if (lp_part_skids(profile->parts->pdata[i]))
            return TRUE;
    return FALSE;
}

static void add_headline(lp_notes *notes, const lp_profile *profile, const lp_grouping *grouping)
{
    double samples = 0, heaviest = 1;
    gboolean hardware = FALSE, multiplexed = FALSE;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        samples += event->source == LP_EXACT ? 0 : grouping->totals[i].samples;
        if (event->period && event->running_ns > 0) /* without the scaling for multiplexing */
            heaviest = fmax(heaviest, grouping->totals[i].peak / (double)event->period *
                                          fmin(event->running_ns / event->task_ns, 1));
        hardware |= event->hardware && !event->missing;
        multiplexed |= lp_profile_multiplexed(event);
    }
    g_autoptr(GString) text = g_string_new(!hardware        ? "Software events"
                                           : skids(profile) ? "Hardware counters"
                                                            : "Precise hardware counters");
    const lp_profile_event *cache = lp_profile_role(profile, "cache-misses");
    if (cache && cache->native)
        g_string_append_printf(text, " (cache: %s, %s)",
                               cache->level ? cache->level : "level unknown", cache->native);

    /* Shares rest on the first event's samples, and the plots give that number too. */
    const lp_profile_event *first = lp_profile_first(profile);
    gboolean is_sampled = first && first->source == LP_SAMPLED && !first->formula;
    double behind_shares = is_sampled ? grouping->totals[first->index].samples : samples;
    g_autofree char *count = lp_count_text(behind_shares), *lost = lp_count_text(profile->lost);
    g_string_append_printf(text, ", %s sample%s", count, behind_shares == 1 ? "" : "s");
    if (is_sampled && !hardware && behind_shares < samples)
        g_string_append_printf(text, " of %s", title_of(profile, first));
    g_string_append(text, ", ");
    if (profile->lost > 0)
        g_string_append_printf(text, "%s lost (%.1f%%, so rows are a lower bound)", lost,
                               100 * profile->lost / (profile->lost + samples + grouping->merged));
    else
        g_string_append(text, "none lost");
    g_string_append(text, !hardware || multiplexed ? "."
                          : profile->is_imported   ? "; perf does not record multiplexing."
                                                   : ", no multiplexing.");
    lp_note_add(notes, LP_ON_SAMPLE_COUNT, profile->lost > 0 ? LP_CAUTION : LP_REMARK, "%s",
                text->str);
    if (grouping->merged > 0)
        lp_note_add(notes, LP_ON_SAMPLES, LP_REMARK,
                    "To stay within --max-size the samples were thinned to 1 in %.1f, at a higher "
                    "weight; at worst to 1 in %.0f.",
                    (samples + grouping->merged) / samples, ceil(heaviest));
}

static void add_blind_spots(lp_notes *notes, const lp_question *question,
                            const lp_grouping *grouping)
{
    const lp_profile *profile = question->profile;
    const lp_profile_event *first = lp_profile_first(profile);
    if (!first)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (question->has_window)
        g_string_assign(text, "Shares are of the samples within --from and --to. ");
    else if (!first->formula && first->total > 0 && !profile->is_imported &&
             !profile->has_sampled_totals)
        g_string_printf(text, "The samples explain %.0f%% of the counted %s. ",
                        fmin(100 * grouping->totals[first->index].weight / first->total, 100),
                        title_of(profile, first));
    if (first->modes == LP_MODE_USER && profile->user_ns + profile->system_ns > 0)
        g_string_append_printf(text, "System time (%.3f s) is not sampled.",
                               profile->system_ns / 1e9);
    if (text->len)
        lp_note_add(notes, LP_ON_SAMPLES, LP_REMARK, "%s", g_strchomp(text->str));
}

static void add_escaped_time(lp_notes *notes, const lp_profile *profile)
{
    const lp_run_record *run = ((const lp_part *)profile->parts->pdata[0])->run;
    double escaped_ns = profile->task_ns - profile->watched_ns;
    if (escaped_ns > NOTABLE * profile->task_ns && escaped_ns > 1e7)
        lp_note_add(notes, LP_ON_RUN, LP_CAUTION,
                    "%.0f%% of the CPU time is missing: the program widened its binding, and ran "
                    "on CPUs that were not being measured then.",
                    100 * escaped_ns / profile->task_ns);
    double used_ns = profile->user_ns + profile->system_ns;
    /* A pause's CPU time is booked at its end, which may be in another period. */
    gboolean is_on_request = run->duration_ns || (run->period && profile->has_pauses);
    if (run->delay_ns)
        lp_note_add(notes, LP_ON_RUN, LP_REMARK, "The first %.3g s were skipped by --delay.",
                    (double)run->delay_ns / 1e9);
    else if (!is_on_request && used_ns > 1.5 * profile->task_ns + 1e8)
        lp_note_add(notes, LP_ON_RUN, LP_CAUTION,
                    "%.0f%% of the CPU time is missing: the kernel stops counting in set-user-ID "
                    "programs and in those that cannot be read.",
                    100 * (1 - profile->task_ns / used_ns));
}

static void add_time_base(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        if (metric->formula &&
            g_ptr_array_find_with_equal_func((GPtrArray *)lp_formula_names(metric->formula),
                                             "seconds", g_str_equal, NULL))
            append_item(names, metric->column);
    }
    if (names->len)
        lp_note_add(
            notes, LP_ON_EVENTS, LP_REMARK,
            "In %s, seconds are CPU time added up over threads, by the first event if that is "
            "cycles or a clock.",
            names->str);
}

void lp_add_sampling_notes(lp_notes *notes, const lp_question *question,
                           const lp_grouping *grouping)
{
    const lp_profile *profile = question->profile;
    const lp_profile_event *first = lp_profile_first(profile);
    if (!first || !lp_stands_in(first->provenance)) {
        add_headline(notes, profile, grouping);
        add_blind_spots(notes, question, grouping);
        lp_add_stack_notes(notes, profile, grouping);
    }
    add_time_base(notes, profile);
    add_escaped_time(notes, profile);
    lp_add_module_notes(notes, profile, grouping);
    lp_add_generated_code_notes(notes, profile, grouping);
}

static void add_counted_modes(lp_notes *notes, const lp_profile *profile)
{
    g_autoptr(GString) others = g_string_new(NULL);
    gboolean any = FALSE;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (event->missing || event->twin_of)
            continue;
        any |= event->modes == LP_MODE_USER;
        if (event->modes & LP_MODE_KERNEL)
            g_string_append_printf(others, " %s counts %s.", event->column,
                                   event->modes & LP_MODE_USER ? "both modes" : "kernel mode only");
    }
    if (any && profile->user_ns + profile->system_ns > 0)
        lp_note_add(notes, LP_ON_EVENTS, LP_REMARK,
                    "Events count user mode only, clocks also system time (%.2f s in all).%s",
                    profile->system_ns / 1e9, others->str);
}

void lp_add_counting_notes(lp_notes *notes, const lp_profile *profile)
{
    const lp_part *part = profile->parts->pdata[0];
    g_autoptr(GPtrArray) keys = lp_keys_expand(profile->only_keys, NULL);
    if (!part->end && keys && lp_keys_needs(keys) & LP_NEEDS_THREAD)
        lp_note_add(notes, LP_ON_RUN, LP_WARNING,
                    "threads that still ran may be missing, as they are counted when they end.");
    if (profile->repeats > 1)
        lp_note_add(notes, LP_ON_RUN, LP_REMARK,
                    "Figures are means of %u runs, with their 95%% intervals.", profile->repeats);
    const lp_profile_event *cache = lp_profile_role(profile, "cache-misses");
    if (cache && cache->native)
        lp_note_add(notes, LP_ON_EVENTS, LP_REMARK, "%s is %s (%s).", cache->column, cache->native,
                    cache->level ? cache->level : "level unknown");
    add_counted_modes(notes, profile);
    add_escaped_time(notes, profile);
}

void lp_add_heap_note(lp_notes *notes, const lp_profile *profile)
{
    const lp_profile_event *bytes = lp_profile_column(profile, "alloc_bytes");
    if (bytes && !bytes->missing && bytes->traits & LP_ESTIMATED)
        lp_note_add(notes, LP_ON_PROBES, LP_REMARK,
                    "The heap's figures are estimates where small blocks were sampled; "
                    "--heap-exact records all.");
}
