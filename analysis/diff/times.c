#include "analysis/diff/times.h"

#include "analysis/query/columns.h"
#include "analysis/query/query.h"
#include "analysis/ranks/balance.h"
#include "analysis/views/time_account.h"

/* No run is taken to be steadier than this. A part is an estimate, from samples or ticks. */
#define LEAST_NOISE_NS 2e6
#define LEAST_NOISE_SHARE 0.005
#define LEAST_PART_NOISE_SHARE 0.015

/* Less compute than this does not show the machine's pace. */
#define LEAST_WITNESS_NS 50e6

/* For runs that lie apart by more than a machine drifts: the chance that noise put them there. */
#define APART_BY_CHANCE 0.001

#define TIME(name)                                                                                 \
    {                                                                                              \
        .column = (name), .is_time = TRUE                                                          \
    }

const lp_time_kind lp_time_kinds[LP_TIMES] = {
    [LP_TIME_ELAPSED] = {TIME("elapsed_ns"), "elapsed time", LP_TIME_ELAPSED, TRUE},
    [LP_TIME_CPU] = {TIME("cpu_ns"), "CPU time", LP_TIME_CPU, TRUE},
    [LP_TIME_SAMPLED] = {TIME("sampled_ns"), "sampled time", LP_TIME_CPU, TRUE},
    [LP_TIME_SYSTEM] = {TIME("system_ns"), "system time", LP_TIME_CPU, FALSE},
    [LP_TIME_UNSAMPLED] = {TIME("unsampled_ns"), "time not sampled", LP_TIME_CPU, FALSE},
    [LP_TIME_NOT_RUNNING] = {TIME("not_running_ns"), "time blocked or waiting for a CPU",
                             LP_TIME_CPU, FALSE},
    [LP_TIME_QUEUED] = {TIME("queued_ns"), "waiting for a CPU", LP_TIME_CPU, FALSE},
    [LP_TIME_BLOCKED] = {TIME("blocked_ns"), "blocked time", LP_TIME_CPU, FALSE},
    [LP_TIME_SLOWEST_RANK] = {TIME("slowest_rank_ns"), "compute of the slowest rank",
                              LP_TIME_SLOWEST_RANK, TRUE},
    [LP_TIME_IMBALANCE] = {TIME("imbalance_ns"), "imbalance", LP_TIME_SLOWEST_RANK, FALSE},
    [LP_TIME_WAITING] = {TIME("waiting_ns"), "waiting in libraries", LP_TIME_CPU, FALSE},
    [LP_TIME_COMPUTE] = {TIME("compute_ns"), "compute", LP_TIME_COMPUTE, FALSE},
    [LP_TIME_KERNEL] = {TIME("kernel_ns"), "system time", LP_TIME_CPU, FALSE},
    [LP_TIME_UNHINDERED] = {TIME("unhindered_ns"), "elapsed time", LP_TIME_UNHINDERED, TRUE},
};

typedef struct {
    double ns[LP_TIMES];
} run_times;

static void add_row(run_times *run, const lp_profile *profile, const lp_table *rows, unsigned row)
{
    double ns = 1e9 * lp_table_get(rows, row, "seconds_est").number;
    run->ns[LP_TIME_SAMPLED] += ns;

    gboolean is_launchers = profile->ranks->len && isnan(lp_table_get(rows, row, "rank").number);
    if (is_launchers)
        return;

    lp_activity activity = lp_row_activity(rows, row);
    if (lp_activities[activity].label)
        run->ns[LP_TIME_WAITING] += ns;
    if (activity == LP_KERNEL)
        run->ns[LP_TIME_KERNEL] += ns;
    if (activity == LP_COMPUTE) {
        run->ns[LP_TIME_COMPUTE] += ns;
        run->ns[LP_TIME_SLOWEST_RANK] = fmax(run->ns[LP_TIME_SLOWEST_RANK], ns);
    }
}

static gboolean samples_time(const lp_profile *profile)
{
    const lp_profile_event *first = lp_profile_first(profile);
    return profile->tells_code && first && first->source == LP_SAMPLED &&
           (first->unit == LP_UNIT_NS || first->unit == LP_UNIT_CYCLES);
}

static gboolean add_samples(run_times *runs, const lp_profile *profile, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, (void *)&lp_repeat_key);
    if (profile->ranks->len > 0)
        g_ptr_array_add(keys, (void *)lp_key_find("rank", NULL));
    if (lp_profile_is_parallel(profile) || lp_profile_first(profile)->modes & LP_MODE_KERNEL)
        g_ptr_array_add(keys, (void *)lp_key_find("activity", NULL));

    g_autoptr(lp_grouping) grouping =
        lp_query_group_by(LP_WHOLE_RUN_OF(profile), &(lp_query){0}, keys, NULL, error);
    if (!grouping)
        return FALSE;

    g_autoptr(lp_table) rows = lp_tabulate(profile, keys, grouping);
    for (unsigned row = 0; row < rows->rows->len; row++) {
        double run = lp_table_get(rows, row, lp_repeat_key.name).number;
        gboolean has_time = lp_table_get(rows, row, lp_profile_first(profile)->column).number > 0;
        if (run < profile->repeats && has_time)
            add_row(&runs[(unsigned)run], profile, rows, row);
    }
    return TRUE;
}

static void complete_balance(double *ns, const lp_profile *profile)
{
    if (!samples_time(profile))
        ns[LP_TIME_SAMPLED] = ns[LP_TIME_COMPUTE] = NAN;

    gboolean is_known = !isnan(ns[LP_TIME_COMPUTE]);
    if (!is_known || !lp_profile_is_parallel(profile))
        ns[LP_TIME_WAITING] = NAN;
    if (!is_known || profile->ranks->len < 2)
        ns[LP_TIME_SLOWEST_RANK] = NAN;
    ns[LP_TIME_IMBALANCE] = ns[LP_TIME_SLOWEST_RANK] - ns[LP_TIME_COMPUTE] / profile->ranks->len;
}

static void add_account(double *ns, const lp_profile *profile, lp_time_account account)
{
    lp_time_account_split(&account, profile, ns[LP_TIME_SAMPLED]);
    ns[LP_TIME_ELAPSED] = account.elapsed_ns;
    ns[LP_TIME_CPU] = account.cpu_ns;
    ns[LP_TIME_SAMPLED] = account.sampled_ns;
    ns[LP_TIME_SYSTEM] = account.system_ns;
    ns[LP_TIME_UNSAMPLED] = account.unsampled_ns;
    ns[LP_TIME_NOT_RUNNING] = account.not_running_ns;
    ns[LP_TIME_QUEUED] = account.queued_ns;
    ns[LP_TIME_BLOCKED] = account.blocked_ns;

    double active_share = 1 - account.blocked_ns / account.all_elapsed_ns;
    double queued_share = active_share * account.queued_ns / (account.cpu_ns + account.queued_ns);
    ns[LP_TIME_UNHINDERED] = account.elapsed_ns * (1 - queued_share);
}

/* Appends a run_times for each whole run. */
static gboolean add_runs(GArray *all, const lp_profile *profile, GError **error)
{
    g_autofree run_times *runs = g_new0(run_times, profile->repeats);
    if (samples_time(profile) && !add_samples(runs, profile, error)) {
        g_prefix_error(error, "%s: ", profile->name);
        return FALSE;
    }

    g_autoptr(GArray) accounts = lp_time_accounts(profile);
    for (unsigned i = 0; i < profile->repeats; i++) {
        complete_balance(runs[i].ns, profile);
        add_account(runs[i].ns, profile, g_array_index(accounts, lp_time_account, i));
    }
    g_array_append_vals(all, runs, profile->repeats);
    return TRUE;
}

static void add_to_series(lp_series *series, const run_times *run, lp_time time)
{
    lp_time whole = lp_time_kinds[time].whole;
    double share = whole == time ? LEAST_NOISE_SHARE : LEAST_PART_NOISE_SHARE;
    double noise_ns = LEAST_NOISE_NS + share * fmax(run->ns[whole], run->ns[time]);
    lp_series_add(series, fmax(run->ns[time], 0), noise_ns * noise_ns);
}

/* One time on one side: in all its runs, in the one with the least, and in that with the most. */
typedef struct {
    lp_series all, lowest, highest;
} spread;

static spread spread_of(const GArray *runs, lp_time time)
{
    spread found = {0};
    const run_times *lowest = &g_array_index(runs, run_times, 0), *highest = lowest;
    for (unsigned i = 0; i < runs->len; i++) {
        const run_times *run = &g_array_index(runs, run_times, i);
        if (!isfinite(run->ns[time]))
            return (spread){0};

        add_to_series(&found.all, run, time);
        if (run->ns[time] < lowest->ns[time])
            lowest = run;
        if (run->ns[time] > highest->ns[time])
            highest = run;
    }

    add_to_series(&found.lowest, lowest, time);
    add_to_series(&found.highest, highest, time);
    return found;
}

static double ratio_of(const lp_times *times, lp_time time)
{
    const lp_contrast *contrast = &times->of[time].change.contrast;
    return contrast->new / contrast->base;
}

static double pace_of(const lp_times *times)
{
    const lp_contrast *compute = &times->of[LP_TIME_COMPUTE].change.contrast;
    gboolean is_enough = compute->base >= LEAST_WITNESS_NS && compute->new >= LEAST_WITNESS_NS;
    return is_enough ? ratio_of(times, LP_TIME_COMPUTE) : 0;
}

/* Of two single runs. */
static lp_change change_with_margin(const lp_times *times, lp_time time, const lp_series *base,
                                    const lp_series *new)
{
    lp_change change = lp_change_between(base, new);
    lp_allow_for_drift(&change, lp_time_kinds[time].follows_pace ? times->pace : 0);
    if (time != LP_TIME_ELAPSED)
        return change;

    /* Other programs that take the CPUs do not show in the pace. */
    double hindrance = ratio_of(times, time) / ratio_of(times, LP_TIME_UNHINDERED);
    change.least *= fmin(hindrance, 1);
    change.most *= fmax(hindrance, 1);
    return change;
}

/* It needs no repeats, and so it keeps a few of them from deciding less than one run would. */
static void judge_extremes(lp_times *times, lp_time time, const spread sides[LP_SIDES])
{
    lp_time_change *own = &times->of[time];
    own->least_rise =
        change_with_margin(times, time, &sides[LP_BASE].highest, &sides[LP_NEW].lowest);
    lp_change least_fall =
        change_with_margin(times, time, &sides[LP_BASE].lowest, &sides[LP_NEW].highest);

    if (lp_contrast_chance(&own->least_rise.contrast, own->least_rise.most) < APART_BY_CHANCE)
        own->change.verdict = LP_WORSE;
    if (1 - lp_contrast_chance(&least_fall.contrast, least_fall.least) < APART_BY_CHANCE)
        own->change.verdict = LP_BETTER;
}

/* The times from `first` up to `end` are one family of tests. */
static void judge_by_repeats(lp_times *times, lp_time first, lp_time end)
{
    lp_change *tested[LP_TIMES];
    double chances[LP_TIMES];
    unsigned count = 0;
    for (lp_time time = first; time < end; time++) {
        if (!lp_time_is_telling(times, time))
            continue;
        tested[count] = &times->of[time].change;
        chances[count++] = lp_change_chance(&times->of[time].change);
    }

    lp_adjust_chances(chances, count);
    for (unsigned i = 0; i < count; i++)
        if (chances[i] < LP_FALSE_ALARMS)
            tested[i]->verdict = tested[i]->percent > 0 ? LP_WORSE : LP_BETTER;
}

static lp_times *compare(const GArray *base_runs, const GArray *new_runs)
{
    lp_times *times = g_new0(lp_times, 1);
    gboolean has_repeats = base_runs->len > 1 || new_runs->len > 1;
    spread spreads[LP_TIMES][LP_SIDES];

    for (lp_time time = 0; time < LP_TIMES; time++) {
        spreads[time][LP_BASE] = spread_of(base_runs, time);
        spreads[time][LP_NEW] = spread_of(new_runs, time);
        lp_change *change = &times->of[time].change;
        *change = lp_change_between(&spreads[time][LP_BASE].all, &spreads[time][LP_NEW].all);
        if (!has_repeats)
            lp_forget_noise(change);
    }

    times->pace = pace_of(times);
    if (has_repeats) {
        judge_by_repeats(times, LP_TIME_ELAPSED, LP_TIME_CPU);
        judge_by_repeats(times, LP_TIME_CPU, LP_SHOWN_TIMES);
    }
    for (lp_time time = 0; time < LP_TIMES; time++)
        judge_extremes(times, time, spreads[time]);
    return times;
}

lp_times *lp_compare_times(const lp_sides *sides, GError **error)
{
    g_autoptr(GArray) base_runs = g_array_new(FALSE, FALSE, sizeof(run_times));
    g_autoptr(GArray) new_runs = g_array_new(FALSE, FALSE, sizeof(run_times));
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        GArray *runs = lp_side_of(sides, i) == LP_BASE ? base_runs : new_runs;
        if (!add_runs(runs, sides->profiles->pdata[i], error))
            return NULL;
    }
    return compare(base_runs, new_runs);
}

gboolean lp_time_is_telling(const lp_times *times, lp_time time)
{
    const lp_change *change = &times->of[time].change;
    if (time == LP_TIME_NOT_RUNNING && times->of[LP_TIME_QUEUED].change.verdict != LP_UNMEASURED)
        return FALSE;
    return change->verdict != LP_UNMEASURED && change->contrast.base + change->contrast.new > 0;
}
