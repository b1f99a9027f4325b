#include "analysis/diff/scaling.h"

#include "analysis/diff/match.h"
#include "analysis/diff/scaling_factors.h"
#include "analysis/model/time_range.h"
#include "analysis/query/notes.h"
#include "analysis/query/query.h"
#include "analysis/ranks/balance.h"

#define FAIL(error, ...)                                                                           \
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED, __VA_ARGS__)

/* A thread with less of the busiest one's time is a helper, not a worker. */
#define WORKER_SHARE 0.02
/* Of the busiest thread's time: a smaller loss is not given a cause. */
#define NOTABLE_LOSS 0.05
/* Of the elapsed time: less is mostly sampling noise. */
#define SHOWN_SHARE 0.02
/* Of a function's CPU time in one thread. */
#define SERIAL_SHARE 0.8

enum { KEYS = 3, MOST_FINDINGS = 3 };

typedef enum { NO_CAUSE, WAITING, MORE_WORK, SERIAL, IMBALANCE } loss_cause;

static const char *const cause_names[] = {NULL, "waiting", "more work", "serial", "imbalance"};

typedef struct {
    double seconds, cpu_seconds; /* of the slowest worker, and of all */
} timing;

typedef struct {
    lp_cell cells[KEYS];
    gboolean is_waiting;
    double lost_seconds; /* at the largest count */
    timing at[];         /* per point */
} subject;

typedef struct {
    double workers, recordings;
    double busiest_seconds; /* the CPU time of the busiest thread */
} point;

typedef struct {
    const lp_scaling_query *query;
    GPtrArray *where; /* for the profile at hand */
    GArray *points;
    GPtrArray *subjects; /* the whole run first */
    GHashTable *by_identity;
    GPtrArray *keys;
    lp_matcher *matcher;
} study;

static double number_in(const lp_table *table, unsigned row, const char *column)
{
    return lp_table_get(table, row, column).number;
}

static point *point_at(const study *s, unsigned index)
{
    return &g_array_index(s->points, point, index);
}

/* A launcher's own processes are no workers. */
static lp_table *ask(const study *s, const lp_profile *profile, lp_query query, GError **error)
{
    g_ptr_array_set_size(s->where, 0);
    for (char *const *condition = query.where; condition && *condition; condition++)
        g_ptr_array_add(s->where, *condition);
    if (profile->ranks->len > 0)
        g_ptr_array_add(s->where, "rank=*");
    g_ptr_array_add(s->where, NULL);
    query.where = (char **)s->where->pdata;
    lp_table *table = lp_query_run(LP_WHOLE_RUN_OF(profile), &query, error);
    if (!table || (table->rows->len > 0 && !isnan(number_in(table, 0, "seconds_est"))))
        return table;
    FAIL(error, "%s has no samples of cycles or a clock%s", profile->name,
         s->query->where ? " that match --where" : " as its first event");
    lp_table_free(table);
    return NULL;
}

static gboolean is_worker(const lp_table *threads, unsigned row)
{
    return number_in(threads, row, "seconds_est") >=
           WORKER_SHARE * number_in(threads, 0, "seconds_est");
}

static gboolean survey(const study *s, const lp_profile *profile, point *found, GError **error)
{
    *found = (point){MAX(profile->ranks->len, 1), 1, NAN};
    if (!profile->tells_code)
        return TRUE;
    g_autoptr(lp_table) threads = ask(s, profile, (lp_query){.by = "thread"}, error);
    if (!threads)
        return FALSE;
    double working = 0;
    found->busiest_seconds = number_in(threads, 0, "seconds_est");
    for (unsigned row = 0; row < threads->rows->len; row++)
        working += is_worker(threads, row);
    found->workers = fmax(found->workers, round(working / profile->repeats));
    return TRUE;
}

static void add_point(const study *s, point found)
{
    unsigned at = 0;
    while (at < s->points->len && point_at(s, at)->workers < found.workers)
        at++;
    if (at == s->points->len || point_at(s, at)->workers != found.workers)
        g_array_insert_vals(s->points, at, &(point){.workers = found.workers}, 1);
    point_at(s, at)->recordings++;
    point_at(s, at)->busiest_seconds += found.busiest_seconds;
}

static subject *subject_of(const study *s, const char *function, lp_cell file, lp_cell module)
{
    lp_cell cells[KEYS] = {lp_text(function), file, module}, identity[KEYS];
    lp_matcher_translate(s->matcher, s->keys, memcpy(identity, cells, sizeof cells));
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    subject *found = g_hash_table_lookup(s->by_identity, key);
    if (!found) {
        found = g_malloc0(sizeof *found + s->points->len * sizeof(timing));
        memcpy(found->cells, cells, sizeof cells);
        g_ptr_array_add(s->subjects, found);
        g_hash_table_insert(s->by_identity, g_bytes_ref(key), found);
    }
    return found;
}

/* Workers wait in turns, so waiting counts by its mean. */
static void add_function(const study *s, const lp_profile *profile, const lp_table *rows,
                         unsigned row, unsigned at)
{
    const point *p = point_at(s, at);
    const char *waiting = lp_activities[lp_row_activity(rows, row)].row;
    subject *own =
        waiting ? subject_of(s, waiting, lp_text(NULL), lp_text(NULL))
                : subject_of(s, lp_table_get(rows, row, "function").text,
                             lp_table_get(rows, row, "file"), lp_table_get(rows, row, "module"));
    double all = number_in(rows, row, "seconds_est"), each_run = all / profile->repeats;
    double slowest =
        all * number_in(rows, row, "max") / number_in(rows, row, lp_profile_first(profile)->column);
    own->is_waiting = waiting != NULL;
    own->at[at].cpu_seconds += each_run / p->recordings;
    own->at[at].seconds += fmax(waiting ? 0 : slowest, each_run / p->workers) / p->recordings;
}

static gboolean add_profile(const study *s, const lp_profile *profile, double workers,
                            GError **error)
{
    unsigned at = 0;
    while (point_at(s, at)->workers != workers)
        at++;
    double recordings = point_at(s, at)->recordings;
    timing *whole = &((subject *)s->subjects->pdata[0])->at[at];
    whole->seconds += lp_run_seconds(profile) / recordings;
    whole->cpu_seconds +=
        profile->task_ns > 0 ? profile->task_ns / 1e9 / profile->repeats / recordings : NAN;
    if (!profile->tells_code)
        return TRUE;
    lp_query query = {.by = "function,activity", .where = s->query->where, .across = "thread"};
    g_autoptr(lp_table) rows = ask(s, profile, query, error);
    lp_matcher_turn_to(s->matcher, profile);
    for (unsigned row = 0; rows && row < rows->rows->len; row++)
        if (number_in(rows, row, "seconds_est") > 0)
            add_function(s, profile, rows, row, at);
    return rows != NULL;
}

/* How much more work there is than at the first point. */
static double growth_at(const study *s, unsigned at)
{
    return s->query->is_weak ? point_at(s, at)->workers / point_at(s, 0)->workers : 1;
}

static double lost_at(const study *s, const subject *own, unsigned at)
{
    return own->at[at].seconds - own->at[0].seconds * growth_at(s, at) * point_at(s, 0)->workers /
                                     point_at(s, at)->workers;
}

static loss_cause cause_at(const study *s, const subject *own, unsigned at)
{
    const point *p = point_at(s, at);
    timing t = own->at[at];
    double lost = lost_at(s, own, at), workers = p->workers;
    if (own == s->subjects->pdata[0] ||
        !(lost >= NOTABLE_LOSS * p->busiest_seconds / p->recordings))
        return NO_CAUSE;
    if (own->is_waiting)
        return WAITING;
    if ((t.cpu_seconds - own->at[0].cpu_seconds * growth_at(s, at)) / workers > lost / 2)
        return MORE_WORK;
    return t.seconds >= SERIAL_SHARE * t.cpu_seconds ? SERIAL : IMBALANCE;
}

static double speedup_at(const study *s, const subject *own, unsigned at)
{
    return own->at[0].seconds > 0 ? growth_at(s, at) * own->at[0].seconds / own->at[at].seconds
                                  : NAN;
}

static double efficiency_at(const study *s, const subject *own, unsigned at)
{
    return speedup_at(s, own, at) * point_at(s, 0)->workers / point_at(s, at)->workers;
}

static int most_lost_first(const void *left, const void *right)
{
    const subject *a = *(subject *const *)left, *b = *(subject *const *)right;
    return (a->lost_seconds < b->lost_seconds) - (a->lost_seconds > b->lost_seconds);
}

static lp_table *tabulate(const study *s)
{
    static const lp_column columns[] = {
        {.name = "workers", .type = LP_INTEGER},
        {.name = "seconds_est",
         .type = LP_REAL,
         .decimals = 3,
         .unit = LP_UNIT_SECONDS,
         .provenance = LP_BY_SAMPLING},
        {.name = "cpu_seconds_est",
         .type = LP_REAL,
         .decimals = 3,
         .unit = LP_UNIT_SECONDS,
         .provenance = LP_BY_SAMPLING,
         .quiet = TRUE},
        {.name = "speedup", .type = LP_REAL, .decimals = 2},
        {.name = "efficiency", .type = LP_REAL, .decimals = 2},
        {.name = "lost_seconds_est",
         .type = LP_REAL,
         .decimals = 3,
         .unit = LP_UNIT_SECONDS,
         .provenance = LP_BY_SAMPLING},
        {.name = "cause", .type = LP_TEXT, .detail = TRUE},
    };
    lp_table *table = lp_table_new();
    for (unsigned i = 0; i < KEYS; i++) {
        lp_column key = lp_key_column(s->keys->pdata[i]);
        key.quiet = i > 0;
        lp_table_add_column(table, key);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);
    for (unsigned i = 0; i < s->subjects->len; i++)
        for (unsigned at = 0; at < s->points->len; at++) {
            const subject *own = s->subjects->pdata[i];
            lp_cell figures[] = {
                lp_number(point_at(s, at)->workers),       lp_number(own->at[at].seconds),
                lp_number(own->at[at].cpu_seconds),        lp_number(speedup_at(s, own, at)),
                lp_number(efficiency_at(s, own, at)),      lp_number(lost_at(s, own, at)),
                lp_text(cause_names[cause_at(s, own, at)])};
            memcpy(mempcpy(lp_table_add_row(table), own->cells, sizeof own->cells), figures,
                   sizeof figures);
        }
    return table;
}

static char *explain(const study *s, const subject *own, loss_cause cause, unsigned at)
{
    timing t = own->at[at];
    if (cause == MORE_WORK)
        return g_strdup_printf("its CPU time grows from %.3g s to %.3g s, as with repeated work "
                               "or contention for memory",
                               own->at[0].cpu_seconds, t.cpu_seconds);
    if (cause == SERIAL)
        return g_strdup("it is serial");
    return g_strdup_printf("its slowest worker takes %.1f times the mean",
                           t.seconds * point_at(s, at)->workers / t.cpu_seconds);
}

#define SAY(findings, ...) g_ptr_array_add(findings, g_strdup_printf(__VA_ARGS__))

/* As a condition. Helpers, such as one that writes a log, may wait all the time. */
static char *workers_of(const study *s, const lp_profile *profile)
{
    g_autoptr(lp_table) threads = ask(s, profile, (lp_query){.by = "thread"}, NULL);
    GString *list = g_string_new("thread=");
    for (unsigned row = 0; threads && row < threads->rows->len; row++)
        if (is_worker(threads, row))
            g_string_append_printf(list, "%s%.0f", row ? "," : "",
                                   number_in(threads, row, "thread"));
    return g_string_free(list, FALSE);
}

/* A function that runs in turns behind a lock has as little CPU time as one that runs in parallel.
 */
static gboolean tell_lock(const study *s, const lp_profile *profile, GPtrArray *findings)
{
    const point *p = point_at(s, s->points->len - 1);
    if (!lp_profile_column(profile, "lock_wait_ns"))
        return FALSE;
    g_autofree char *workers = workers_of(s, profile);
    lp_query query = {.by = "line", .where = (char *[]){workers, NULL}, .sort = "lock_wait_ns"};
    g_autoptr(lp_table) waits = ask(s, profile, query, NULL);
    double elapsed = lp_run_seconds(profile);
    double each =
        waits ? number_in(waits, 0, "lock_wait_ns") / 1e9 / profile->repeats / p->workers : 0;
    if (!(each >= NOTABLE_LOSS * elapsed))
        return FALSE;
    const char *file = lp_table_get(waits, 0, "file").text;
    g_autofree char *base = file ? g_path_get_basename(file) : NULL;
    g_autofree char *place =
        base ? g_strdup_printf(" (%s:%.0f)", base, number_in(waits, 0, "line")) : g_strdup("");
    SAY(findings,
        "Waiting in %s%s costs each worker %.3g s of the %.3g s. Code under a lock is serial, "
        "whatever its speed-up in CPU time.",
        lp_table_get(waits, 0, "function").text, place, each, elapsed);
    return TRUE;
}

static GPtrArray *list_findings(const study *s, const lp_profile *largest)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(g_free);
    unsigned last = s->points->len - 1;
    const point *p = point_at(s, last);
    const subject *whole = s->subjects->pdata[0];
    double elapsed = whole->at[last].seconds;
    if (isnan(elapsed + whole->at[0].seconds)) {
        SAY(findings, "The whole run has no speed-up, since an imported file has no timestamps.");
        return findings;
    }

    SAY(findings, "From %.0f to %.0f workers the %sspeed-up is %.2f, an efficiency of %.0f%%.",
        point_at(s, 0)->workers, p->workers, s->query->is_weak ? "scaled " : "",
        speedup_at(s, whole, last), 100 * efficiency_at(s, whole, last));
    gboolean has_lock = tell_lock(s, largest, findings);
    /* Waiting comes last, since it often only echoes the others. */
    for (int waiting = 0; waiting <= 1; waiting++)
        for (unsigned i = 1, told = 0; i < s->subjects->len && told < MOST_FINDINGS; i++) {
            const subject *own = s->subjects->pdata[i];
            loss_cause cause = cause_at(s, own, last);
            if (cause == NO_CAUSE || own->is_waiting != waiting)
                continue;
            g_autofree char *why = waiting ? NULL : explain(s, own, cause, last);
            if (waiting)
                SAY(findings, "%s costs each worker %.3g s of the %.3g s.", own->cells[0].text,
                    own->lost_seconds, elapsed);
            else
                SAY(findings, "%s stops scaling, and loses %.3g s of the %.3g s: %s.",
                    own->cells[0].text, own->lost_seconds, elapsed, why);
            told++;
        }
    double idle = elapsed - p->busiest_seconds / p->recordings;
    if (!has_lock && idle > 4 * NOTABLE_LOSS * elapsed)
        SAY(findings,
            "Even the busiest thread has no samples for %.3g s of the %.3g s: it sleeps, is in the "
            "kernel, or shares its core. --locks and --off-cpu show where it waits.",
            idle, elapsed);
    return findings;
}

static gboolean find_points(const study *s, const GPtrArray *profiles, double *workers,
                            GError **error)
{
    for (unsigned i = 0; i < profiles->len; i++) {
        point found;
        if (!survey(s, profiles->pdata[i], &found, error))
            return FALSE;
        workers[i] = found.workers = s->query->workers ? s->query->workers[i] : found.workers;
        add_point(s, found);
    }
    if (s->points->len < 2)
        FAIL(error,
             "every recording has %.0f worker%s; record at several rank or thread counts, or name "
             "the counts with --workers",
             workers[0], workers[0] == 1 ? "" : "s");
    return s->points->len >= 2;
}

lp_scaling *lp_scaling_new(const GPtrArray *profiles, const lp_scaling_query *query, GError **error)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(point));
    g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) keys = lp_keys_expand("function", NULL), where = g_ptr_array_new();
    g_autoptr(GHashTable) by_identity =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(lp_matcher) matcher = lp_matcher_new();
    g_autofree double *workers = g_new0(double, profiles->len);
    const study s = {query, where, points, subjects, by_identity, keys, matcher};
    if (!find_points(&s, profiles, workers, error))
        return NULL;
    subject_of(&s, LP_WHOLE_RUN, lp_text(NULL), lp_text(NULL));
    unsigned largest = 0;
    for (unsigned i = 0; i < profiles->len; i++) {
        if (!add_profile(&s, profiles->pdata[i], workers[i], error))
            return NULL;
        largest = workers[i] > workers[largest] ? i : largest;
    }
    for (unsigned i = 0; i < subjects->len; i++) {
        subject *own = subjects->pdata[i];
        own->lost_seconds = i == 0 ? INFINITY : lost_at(&s, own, points->len - 1);
    }
    g_ptr_array_sort(subjects, most_lost_first);
    lp_table *factors = lp_tabulate_factors(profiles, workers, error);
    if (!factors)
        return NULL;

    lp_scaling *scaling = g_new(lp_scaling, 1);
    *scaling =
        (lp_scaling){tabulate(&s), points->len, factors,
                     list_findings(&s, profiles->pdata[largest]), g_new(gboolean, subjects->len)};
    char *fallen = lp_fallen_factor_text(factors);
    if (fallen)
        g_ptr_array_add(scaling->findings, fallen);
    for (unsigned i = 0; i < subjects->len; i++)
        scaling->is_waiting[i] = ((const subject *)subjects->pdata[i])->is_waiting;
    return scaling;
}

void lp_scaling_free(lp_scaling *scaling)
{
    lp_table_free(scaling->table);
    lp_table_free(scaling->factors);
    g_ptr_array_unref(scaling->findings);
    g_free(scaling->is_waiting);
    g_free(scaling);
}

gboolean lp_scaling_matters(const lp_scaling *scaling, unsigned row)
{
    gboolean matters = FALSE;
    for (unsigned at = 0; at < scaling->points; at++)
        matters |= number_in(scaling->table, row + at, "seconds_est") >=
                   SHOWN_SHARE * number_in(scaling->table, at, "seconds_est");
    return matters;
}
