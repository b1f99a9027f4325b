#include "analysis/timing/job_clock.h"

#include "analysis/model/time_range.h"

/* A host whose ranks both start and end this much later or earlier has its clock wrong. */
#define WRONG_CLOCK_NS 0.5e9

#define USUAL_PERIOD_NS 1e6

enum { MOST_SLOTS = 1 << 18, MOST_SLOTS_OF_A_FILE = 1 << 21, LEAST_OF_MOST_SLOTS = 64 };

typedef struct {
    uint64_t realtime_ahead_ns;
    double from_ns, to_ns; /* on its monotonic clock */
} host_clock;

static gboolean has_chosen_thread(const lp_team_choice *choice, const lp_part *part)
{
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
    for (unsigned i = 0; i < threads->len; i++)
        if (lp_team_choice_has(choice, part, threads->pdata[i]))
            return TRUE;
    return threads->len == 0 && lp_team_choice_has(choice, part, NULL);
}

static uint64_t whole_runs_of(const lp_part *part)
{
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    return progress ? progress->repeats : 0;
}

/* A run that was cut short counts as many whole ones as that before it. */
static gboolean is_of_last_run(const lp_profile *profile, const lp_part *part, const GPtrArray *all)
{
    if (profile->repeats <= 1 && part->run->passes <= 1)
        return TRUE;
    if (whole_runs_of(part) < profile->repeats && !profile->has_readings)
        return FALSE;

    for (unsigned i = 0; i < all->len; i++) {
        const lp_part *other = all->pdata[i];
        if (other->run->rank_from_1 == part->run->rank_from_1 &&
            whole_runs_of(other) == whole_runs_of(part) && other->last_ns < part->last_ns)
            return FALSE;
    }
    return TRUE;
}

static lp_clocked_part on_own_clock(const lp_part *part)
{
    const lp_run_record *run = part->run;
    double from_ns = fmax((double)run->from_ns, (double)run->delay_ns);
    double to_ns = (double)run->from_ns + 1e9 * lp_part_seconds(part);
    if (run->duration_ns && to_ns > (double)run->delay_ns + (double)run->duration_ns)
        to_ns = (double)run->delay_ns + (double)run->duration_ns;

    double start_ns = (double)run->start_ns;
    return (lp_clocked_part){part, 0, start_ns + from_ns,
                             start_ns + (to_ns < from_ns ? from_ns : to_ns)};
}

static host_clock *host_of(GHashTable *hosts, const lp_part *part)
{
    void *name = (void *)lp_text(part->run->host).text;
    if (!g_hash_table_contains(hosts, name)) {
        host_clock *host = g_new(host_clock, 1);
        *host = (host_clock){part->realtime_ahead_ns, NAN, NAN};
        g_hash_table_insert(hosts, name, host);
    }
    return g_hash_table_lookup(hosts, name);
}

/* What turns a host's monotonic time into the reference's. */
static double shift_ns_of(const host_clock *host, const host_clock *reference)
{
    double shift_ns = (double)(int64_t)(host->realtime_ahead_ns - reference->realtime_ahead_ns);
    double late_start_ns = host->from_ns + shift_ns - reference->from_ns;
    double late_end_ns = host->to_ns + shift_ns - reference->to_ns;

    gboolean is_wrong = fmin(late_start_ns, late_end_ns) > WRONG_CLOCK_NS ||
                        fmax(late_start_ns, late_end_ns) < -WRONG_CLOCK_NS;
    return is_wrong ? shift_ns - late_end_ns : shift_ns;
}

static void align(lp_clocked_part *parts, unsigned count)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (const lp_clocked_part *p = parts; p < parts + count; p++) {
        host_clock *host = host_of(hosts, p->part);
        host->realtime_ahead_ns = MIN(host->realtime_ahead_ns, p->part->realtime_ahead_ns);
        host->from_ns = fmin(host->from_ns, p->from_ns);
        host->to_ns = fmax(host->to_ns, p->to_ns);
    }

    double start_ns = INFINITY;
    for (lp_clocked_part *p = parts; p < parts + count; p++) {
        p->origin_ns = -shift_ns_of(host_of(hosts, p->part), host_of(hosts, parts->part));
        start_ns = fmin(start_ns, p->from_ns - p->origin_ns);
    }
    for (lp_clocked_part *p = parts; p < parts + count; p++) {
        p->origin_ns += start_ns;
        p->from_ns -= p->origin_ns;
        p->to_ns -= p->origin_ns;
    }
}

GArray *lp_clock_parts(const lp_team_choice *choice)
{
    const lp_question *question = choice->question;
    const GPtrArray *all = question->only_parts ? question->only_parts : question->profile->parts;
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(lp_clocked_part));
    for (unsigned i = 0; i < all->len; i++) {
        const lp_part *part = all->pdata[i];
        if (part->run->failure || !has_chosen_thread(choice, part) ||
            !is_of_last_run(question->profile, part, all))
            continue;

        lp_clocked_part clocked = on_own_clock(part);
        g_array_append_val(parts, clocked);
    }

    if (parts->len > 0)
        align((lp_clocked_part *)parts->data, parts->len);
    return parts;
}

lp_time_grid lp_grid_of(const lp_team_choice *choice, const GArray *parts)
{
    const lp_profile *profile = choice->question->profile;
    const lp_time_grid none = {0};
    if (isnan(choice->ns_each) || profile->has_pauses)
        return none;

    double span_ns = 0;
    unsigned most_ranks = 1;
    for (unsigned i = 0; i < parts->len; i++) {
        const lp_clocked_part *p = &g_array_index(parts, lp_clocked_part, i);
        if (p->part->is_timeless || !isfinite(p->to_ns))
            return none;
        span_ns = fmax(span_ns, p->to_ns);
        most_ranks = MAX(most_ranks, lp_records_all(p->part->records, LP_RANK)->len);
    }

    const lp_profile_event *first = lp_profile_first(profile);
    double period_ns = first->period ? (double)first->period * choice->ns_each : USUAL_PERIOD_NS;
    unsigned most_slots = CLAMP(MOST_SLOTS_OF_A_FILE / most_ranks, LEAST_OF_MOST_SLOTS, MOST_SLOTS);
    double slot_ns = fmax(2 * period_ns, span_ns / most_slots);
    return (lp_time_grid){slot_ns, (unsigned)ceil(span_ns / slot_ns)};
}
