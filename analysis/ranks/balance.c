#include "analysis/ranks/balance.h"

#include "analysis/base/ratio.h"
#include "analysis/query/query.h"

/* A thread with less of the busiest one's time is a helper, not one of the team. */
#define TEAM_SHARE 0.02

/* A line with less of the slowest's excess is not named. */
#define CAUSE_SHARE 0.05

lp_activity lp_row_activity(const lp_table *table, unsigned row)
{
    return lp_activity_named(lp_table_get(table, row, "activity").text);
}

static double number_in(const lp_table *table, unsigned row, const char *column)
{
    return lp_table_get(table, row, column).number;
}

static double amount_in(const lp_profile *profile, const lp_table *table, unsigned row)
{
    return fmax(number_in(table, row, lp_profile_first(profile)->column), 0);
}

static gboolean is_of_ranks(const lp_balance *balance)
{
    return g_str_equal(balance->across, "rank");
}

static gboolean is_launchers(const lp_balance *balance, unsigned row)
{
    return is_of_ranks(balance) && isnan(number_in(balance->rows, row, "rank"));
}

gboolean lp_profile_is_parallel(const lp_profile *profile)
{
    const lp_part *part = profile->parts->pdata[0];
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
    /* A BLAS need not use its pool. If it does, there are threads. */
    unsigned runtimes = lp_part_runtimes(part) & ~(1U << LP_POOL_WAIT);
    gboolean parallel = profile->ranks->len > 0 || runtimes;
    for (unsigned i = 0; i < profile->steps->len; i++)
        parallel |= ((const lp_job_step *)profile->steps->pdata[i])->ranks > 0;
    for (unsigned i = 0; i < threads->len; i++)
        parallel |= ((const lp_thread_record *)threads->pdata[i])->index > 0;
    return parallel && lp_profile_first(profile) && profile->tells_code;
}

static void add_up(lp_balance *balance, const lp_profile *profile)
{
    double seconds = 0;
    for (unsigned row = 0; row < balance->rows->rows->len; row++) {
        double amount = amount_in(profile, balance->rows, row);
        if (is_launchers(balance, row) || amount == 0)
            continue;
        balance->spent[lp_row_activity(balance->rows, row)] += amount;
        balance->total += amount;
        seconds += number_in(balance->rows, row, "seconds_est");
    }
    balance->seconds_each = seconds / balance->total;
}

static void find_slowest_host(lp_balance *balance, const lp_profile *profile, const double *compute)
{
    typedef struct {
        double sum, ranks;
    } load;
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = 0; i < profile->ranks->len; i++) {
        void *host = (void *)lp_rank_host(lp_rank_at(profile, i));
        if (!g_hash_table_contains(hosts, host))
            g_hash_table_insert(hosts, host, g_new0(load, 1));
        load *own = g_hash_table_lookup(hosts, host);
        own->sum += compute[i];
        own->ranks++;
    }
    for (unsigned i = 0; i < profile->ranks->len; i++) {
        const load *own = g_hash_table_lookup(hosts, lp_rank_host(lp_rank_at(profile, i)));
        if (own->sum / own->ranks > balance->host_mean) {
            balance->host_mean = own->sum / own->ranks;
            balance->slowest_host = lp_rank_host(lp_rank_at(profile, i));
        }
    }
}

/* Who is compared, as conditions of a query. */
typedef struct {
    unsigned count;
    char *all[2], *slowest[2]; /* the second may be NULL */
    const lp_part *part;       /* that holds the slowest */
} team;

static void clear_team(team *t)
{
    for (size_t i = 0; i < G_N_ELEMENTS(t->all); i++) {
        g_free(t->all[i]);
        g_free(t->slowest[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(team, clear_team)

static team compare_ranks(lp_balance *balance, const lp_profile *profile)
{
    g_autofree double *compute = g_new0(double, profile->ranks->len);
    unsigned slowest = 0;
    for (unsigned row = 0; row < balance->rows->rows->len; row++) {
        int index = lp_rank_index(profile, number_in(balance->rows, row, "rank"));
        if (index < 0 || lp_row_activity(balance->rows, row) != LP_COMPUTE)
            continue;
        compute[index] = amount_in(profile, balance->rows, row);
        slowest = compute[index] > compute[slowest] ? (unsigned)index : slowest;
    }
    const lp_profile_rank *member = lp_rank_at(profile, slowest);
    balance->mean = balance->spent[LP_COMPUTE] / profile->ranks->len;
    balance->max = compute[slowest];
    balance->slowest = (unsigned)member->record->rank;
    balance->host = lp_rank_host(member);
    if (lp_rank_hosts(profile) > 1)
        find_slowest_host(balance, profile, compute);
    return (team){profile->ranks->len,
                  {g_strdup("rank=*")},
                  {g_strdup_printf("rank=%u", (unsigned)member->record->rank)},
                  member->part};
}

/* Those of the process that has the first row in OpenMP. */
static team compare_threads(lp_balance *balance, const lp_profile *profile)
{
    const lp_table *rows = balance->rows;
    unsigned first = 0;
    while (lp_row_activity(rows, first) != LP_OPENMP)
        first++;
    double process = number_in(rows, first, "process"), busiest = 0, sum = 0;
    typedef struct {
        double all, compute;
    } load;
    g_autoptr(GArray) loads = g_array_new(FALSE, TRUE, sizeof(load));
    for (unsigned row = 0; row < rows->rows->len; row++) {
        double thread = number_in(rows, row, "thread");
        if (number_in(rows, row, "process") != process || !(thread <= G_MAXUINT16))
            continue;
        g_array_set_size(loads, MAX(loads->len, (unsigned)thread + 1));
        load *own = &g_array_index(loads, load, (unsigned)thread);
        own->all += amount_in(profile, rows, row);
        own->compute +=
            lp_row_activity(rows, row) == LP_COMPUTE ? amount_in(profile, rows, row) : 0;
        busiest = fmax(busiest, own->all);
    }
    g_autoptr(GString) threads = g_string_new("thread=");
    unsigned count = 0;
    for (unsigned i = 0; i < loads->len; i++) {
        const load *own = &g_array_index(loads, load, i);
        if (own->all < TEAM_SHARE * busiest)
            continue;
        g_string_append_printf(threads, count++ ? ",%u" : "%u", i);
        sum += own->compute;
        balance->slowest = own->compute > balance->max ? i : balance->slowest;
        balance->max = fmax(balance->max, own->compute);
    }
    balance->mean = sum / count;
    return (team){
        count,
        {g_strdup_printf("process=%.0f", process), g_strdup(threads->str)},
        {g_strdup_printf("process=%.0f", process), g_strdup_printf("thread=%u", balance->slowest)},
        profile->parts->pdata[0]};
}

static lp_table *compute_by(const lp_question *question, const char *by, char *const who[2],
                            GError **error)
{
    char *where[] = {"activity=compute", who[0], who[1], NULL};
    return lp_query_run(question, &(lp_query){.by = by, .where = where, .in_own_code = TRUE},
                        error);
}

static lp_cause place_in(const lp_table *lines, unsigned row)
{
    return (lp_cause){lp_table_get(lines, row, "file").text,
                      lp_table_get(lines, row, "function").text,
                      lp_table_get(lines, row, "module").text, number_in(lines, row, "line"), 0};
}

/* Texts are interned. */
static char *key_of(lp_cause place)
{
    return g_strdup_printf("%p %p %p %.0f", (const void *)place.file, (const void *)place.function,
                           (const void *)place.module, place.line);
}

static void keep_cause(lp_balance *balance, lp_cause cause)
{
    unsigned at = balance->cause_count;
    balance->cause_count = MIN(at + 1, LP_MOST_CAUSES);
    for (; at > 0 && balance->causes[at - 1].excess < cause.excess; at--)
        if (at < LP_MOST_CAUSES)
            balance->causes[at] = balance->causes[at - 1];
    if (at < LP_MOST_CAUSES)
        balance->causes[at] = cause;
}

static gboolean find_causes(lp_balance *balance, const lp_question *question, const team *t,
                            GError **error)
{
    const lp_profile *profile = question->profile;
    /* One file of thousands is read. Shares would be of that file, but amounts are right. */
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, (void *)t->part);
    lp_question narrow = *question;
    narrow.only_parts = t->part->run->passes > 1 || profile->repeats > 1 ? NULL : one;
    g_autoptr(lp_table) threads = compute_by(&narrow, "thread", t->slowest, error);
    g_autoptr(lp_table) own = threads ? compute_by(&narrow, "line", t->slowest, error) : NULL;
    g_autoptr(lp_table) all = own ? compute_by(question, "line", t->all, error) : NULL;
    if (!all)
        return FALSE;
    if (threads->rows->len == 0)
        return TRUE;

    /* Each run of a repeated command has threads of its own. */
    double busiest = fmin(amount_in(profile, threads, 0) * MAX(profile->repeats, 1), balance->max);
    balance->elapsed_each = balance->seconds_each * busiest / balance->max;

    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned row = 0; row < all->rows->len; row++)
        g_hash_table_insert(rows, key_of(place_in(all, row)), GUINT_TO_POINTER(row));
    for (unsigned row = 0; row < own->rows->len; row++) {
        lp_cause cause = place_in(own, row);
        g_autofree char *key = key_of(cause);
        unsigned among_all = GPOINTER_TO_UINT(g_hash_table_lookup(rows, key));
        cause.excess = amount_in(profile, own, row) - amount_in(profile, all, among_all) / t->count;
        if (cause.excess >= CAUSE_SHARE * (balance->max - balance->mean))
            keep_cause(balance, cause);
    }
    return TRUE;
}

gboolean lp_balance_is_beyond_noise(const lp_balance *balance, const lp_profile *profile)
{
    g_autofree char *column = g_strconcat(lp_profile_first(profile)->column, "_samples", NULL);
    double samples_each = lp_balance_compute(balance, column) / balance->spent[LP_COMPUTE];
    return (balance->max - balance->mean) * samples_each >= LP_LEAST_SAMPLES;
}

lp_balance *lp_balance_new(const lp_question *question, GError **error)
{
    const lp_profile *profile = question->profile;
    g_autoptr(lp_balance) balance = g_new0(lp_balance, 1);
    balance->across = profile->ranks->len ? "rank" : "thread";
    balance->imbalance = balance->elapsed_each = NAN;
    g_autofree char *by = g_strconcat(balance->across, ",activity", NULL);
    if (!(balance->rows = lp_query_run(question, &(lp_query){.by = by}, error)))
        return NULL;
    add_up(balance, profile);
    if (profile->is_script) /* its threads are of different programs */
        return g_steal_pointer(&balance);
    if (isnan(balance->seconds_each) || !(is_of_ranks(balance) || balance->spent[LP_OPENMP] > 0))
        return g_steal_pointer(&balance);
    g_auto(team) t =
        is_of_ranks(balance) ? compare_ranks(balance, profile) : compare_threads(balance, profile);
    if (t.count > 1 && balance->mean > 0)
        balance->imbalance = fmax(balance->max / balance->mean, 1) - 1;
    if (balance->imbalance >= LP_NOTABLE_IMBALANCE &&
        lp_balance_is_beyond_noise(balance, profile) && !find_causes(balance, question, &t, error))
        return NULL;
    return g_steal_pointer(&balance);
}

void lp_balance_free(lp_balance *balance)
{
    g_clear_pointer(&balance->rows, lp_table_free);
    g_free(balance);
}

double lp_balance_waiting(const lp_balance *balance)
{
    double waiting = 0;
    for (lp_activity activity = 0; activity < LP_ACTIVITIES; activity++)
        waiting += lp_activities[activity].label ? balance->spent[activity] : 0;
    return waiting > 0 ? waiting / balance->total : 0;
}

double lp_balance_compute(const lp_balance *balance, const char *column)
{
    double sum = 0;
    for (unsigned row = 0; row < balance->rows->rows->len; row++)
        if (lp_row_activity(balance->rows, row) == LP_COMPUTE && !is_launchers(balance, row))
            sum += number_in(balance->rows, row, column);
    return sum;
}
