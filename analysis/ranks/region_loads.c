#include "analysis/ranks/region_loads.h"

#include "analysis/ranks/crews.h"

/* In standard deviations, beyond where the largest of several is expected. */
#define NOISE_MARGIN 1.5

typedef struct {
    const lp_profile *profile;
    double seconds_each;
    GPtrArray *loads;
    GHashTable *by_region;
} collector;

double lp_chance_excess(double mean_samples, unsigned count)
{
    return (NOISE_MARGIN + sqrt(2 * log(count))) * sqrt(mean_samples);
}

static void free_load(void *data)
{
    lp_region_load *load = data;
    g_free(load->excess);
    g_free(load->idle);
    g_free(load);
}

static lp_region_load *load_of(collector *c, const lp_crew *crew)
{
    lp_region_load *load = g_hash_table_lookup(c->by_region, crew->region);
    if (load)
        return load;

    unsigned ranks = MAX(c->profile->ranks->len, 1);
    load = g_new(lp_region_load, 1);
    *load = (lp_region_load){.region = crew->region,
                             .is_serial = crew->stints[0].threading == LP_SERIAL,
                             .excess = g_new0(double, ranks),
                             .idle = g_new0(double, ranks)};
    g_hash_table_insert(c->by_region, (void *)crew->region, load);
    g_ptr_array_add(c->loads, load);
    return load;
}

typedef struct {
    double seconds, samples, alone, max;
    unsigned slowest;
} crew_sums;

static crew_sums add_up(const lp_crew *crew, double seconds_each)
{
    crew_sums sums = {0};
    double own = 0;

    for (const lp_crew_stint *stint = crew->stints; stint < crew->stints + crew->count; stint++) {
        double seconds = stint->amount * seconds_each;
        sums.seconds += seconds;
        sums.samples += stint->samples;
        if (stint->threading != LP_TOGETHER)
            sums.alone += seconds;

        if (stint > crew->stints && stint->thread != stint[-1].thread)
            own = 0;
        own += seconds;
        if (own > sums.max) {
            sums.max = own;
            sums.slowest = stint->thread;
        }
    }
    return sums;
}

static void add_crew(const lp_crew *crew, void *data)
{
    collector *c = data;
    crew_sums sums = add_up(crew, c->seconds_each);
    if (!crew->region || !(sums.seconds > 0))
        return;

    lp_region_load *load = load_of(c, crew);
    load->seconds += sums.seconds;
    if (!crew->threads)
        return;

    double mean = sums.seconds / crew->threads;
    double chance = lp_chance_excess(sums.samples / crew->threads, crew->threads);
    load->threads = MAX(load->threads, crew->threads);
    load->mean += mean;
    load->max += sums.max;
    load->noise += chance * sums.seconds / sums.samples;
    load->alone += sums.alone;
    load->excess[crew->rank_index] += sums.max - mean;
    load->idle[crew->rank_index] += sums.alone - sums.alone / crew->threads;

    if (sums.max - mean >= load->worst.max - load->worst.mean) {
        load->worst.rank_index = crew->rank_index;
        load->worst.thread = sums.slowest;
        load->worst.mean = mean;
        load->worst.max = sums.max;
    }
}

static int most_uneven_first(const void *left, const void *right)
{
    const lp_region_load *a = *(lp_region_load *const *)left, *b = *(lp_region_load *const *)right;
    double a_excess = a->max - a->mean, b_excess = b->max - b->mean;
    return (a_excess < b_excess) - (a_excess > b_excess);
}

GPtrArray *lp_region_loads(const lp_question *question, char *const *where,
                           const lp_balance *balance, GError **error)
{
    g_autoptr(GPtrArray) loads = g_ptr_array_new_with_free_func(free_load);
    if (!balance || isnan(balance->seconds_each) || !lp_profile_has_teams(question->profile))
        return g_steal_pointer(&loads);

    g_autoptr(GHashTable) by_region = g_hash_table_new(NULL, NULL);
    collector c = {question->profile, balance->seconds_each, loads, by_region};
    if (!lp_visit_crews(question, where, NULL, add_crew, &c, error))
        return NULL;

    g_ptr_array_sort(loads, most_uneven_first);
    return g_steal_pointer(&loads);
}

static lp_column seconds_column(const char *name)
{
    return (lp_column){name, LP_REAL, 3, LP_UNIT_SECONDS, .provenance = LP_BY_SAMPLING};
}

static void add_row(lp_table *table, const lp_profile *profile, const lp_region_load *load)
{
    double ranks = MAX(profile->ranks->len, 1), worst_rank = NAN;
    if (profile->ranks->len > 0)
        worst_rank = (double)lp_rank_at(profile, load->worst.rank_index)->record->rank;

    const lp_cell of_any[] = {lp_text(load->region->name), lp_text(load->region->function),
                              lp_number(load->seconds)};
    const lp_cell of_steady[] = {
        lp_number(load->threads),     lp_number(load->mean / ranks),
        lp_number(load->max / ranks), lp_number(100 * fmax(load->max / load->mean - 1, 0)),
        lp_number(worst_rank),        lp_number(load->worst.thread),
    };

    lp_cell *cells = lp_table_add_row(table);
    memcpy(cells, of_any, sizeof of_any);
    if (load->threads)
        memcpy(cells + G_N_ELEMENTS(of_any), of_steady, sizeof of_steady);
}

lp_table *lp_tabulate_region_loads(const lp_profile *profile, const GPtrArray *loads)
{
    const lp_column columns[] = {
        {"parallel_region", LP_TEXT, .role = LP_ROLE_KEY, .wording = LP_CODE_PATH},
        {"function", LP_TEXT, .role = LP_ROLE_KEY, .wording = LP_CODE_NAME},
        seconds_column("seconds_est"),
        {"threads", .type = LP_INTEGER},
        seconds_column("mean_seconds_est"),
        seconds_column("max_seconds_est"),
        {"imbalance_percent", LP_REAL, 1, LP_UNIT_PERCENT, .provenance = LP_BY_SAMPLING},
        {"max_rank", LP_INTEGER, .role = LP_ROLE_IDENTITY, .detail = TRUE, .is_telling = TRUE},
        {"max_thread", LP_INTEGER, .role = LP_ROLE_IDENTITY},
    };
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);

    for (unsigned i = 0; i < loads->len; i++)
        add_row(table, profile, loads->pdata[i]);
    return table;
}

static gboolean check_teams(const lp_profile *profile, GError **error)
{
    if (lp_profile_has_teams(profile))
        return TRUE;

    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                "this recording has no samples of several OpenMP threads; --across thread "
                "compares threads of any kind");
    return FALSE;
}

lp_table *lp_query_parallel_regions(const lp_question *question, const lp_query *query,
                                    GError **error)
{
    if (!check_teams(question->profile, error))
        return NULL;

    g_autoptr(lp_balance) balance = lp_balance_new(question, error);
    g_autoptr(GPtrArray) loads =
        balance ? lp_region_loads(question, query->where, balance, error) : NULL;
    if (!loads)
        return NULL;

    g_autoptr(lp_table) table = lp_tabulate_region_loads(question->profile, loads);
    if (isnan(balance->seconds_each))
        lp_note_add(table->notes, LP_ON_TABLE, LP_WARNING,
                    "the first event is no measure of time; --by parallel_region --across thread "
                    "compares its counts.");
    lp_notes_copy(table->notes, balance->rows->notes, LP_REMARK, NULL);

    if (query->sort && !lp_sort_by(table, query->sort, error))
        return NULL;
    return g_steal_pointer(&table);
}

lp_table *lp_query_serial(const lp_question *question, const lp_query *query, GError **error)
{
    if (!check_teams(question->profile, error))
        return NULL;

    g_auto(GStrv) where = lp_conditions_with(query->where, "threading=serial,alone");
    lp_query serial = *query;
    serial.by = query->by ? query->by : "line,parallel_region";
    serial.where = where;
    serial.self_only = serial.in_own_code = TRUE;
    return lp_query_run(question, &serial, error);
}
