#include "analysis/query/rank_usage.h"

#define OF_PROCESSES (LP_NEEDS_THREAD | LP_NEEDS_RANK)

static double known(uint64_t figure)
{
    return figure ? (double)figure : NAN;
}

static lp_rank_usage usage_of_file(const lp_part *part)
{
    lp_rank_usage usage = LP_UNKNOWN_USAGE;
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    if (progress && progress->seen_ns) {
        usage.running_ns = (double)progress->seen_ns;
        usage.queued_ns = (double)progress->queued_ns;
    }
    if (part->end)
        usage.max_rss_bytes = known(part->end->max_rss_bytes);

    /* A rank that was killed has only these. */
    const GPtrArray *threads = lp_records_all(part->records, LP_USAGE);
    for (unsigned i = 0; i < threads->len; i++) {
        const lp_usage_record *thread = threads->pdata[i];
        usage.max_rss_bytes = fmax(usage.max_rss_bytes, known(thread->max_rss_bytes));
    }
    return usage;
}

static lp_rank_usage usage_of_thread(const lp_part *part, const lp_thread_record *thread)
{
    lp_rank_usage usage = LP_UNKNOWN_USAGE;
    const lp_usage_record *record = lp_records_find(part->records, LP_USAGE, &thread->id);
    if (!record)
        return usage;

    usage.max_rss_bytes = known(record->max_rss_bytes);
    if (record->running_ns) {
        usage.running_ns = (double)record->running_ns;
        usage.queued_ns = (double)record->queued_ns;
    }
    return usage;
}

static gboolean is_chosen(const lp_filter *filter, lp_site site, const lp_thread_record *thread)
{
    site.thread = thread;
    return lp_filter_allows(filter, &site, OF_PROCESSES);
}

static void visit_file(lp_site site, const lp_filter *filter, lp_usage_visitor *visit, void *data)
{
    const GPtrArray *threads = lp_records_all(site.part->records, LP_THREAD);
    gboolean is_whole =
        site.part->run->rank_from_1 || !lp_records_all(site.part->records, LP_RANK)->len;
    for (unsigned i = 0; i < threads->len && is_whole; i++)
        is_whole = is_chosen(filter, site, threads->pdata[i]);

    if (is_whole) {
        site.thread = threads->len ? threads->pdata[0] : NULL;
        if (is_chosen(filter, site, site.thread))
            visit(&site, usage_of_file(site.part), data);
        return;
    }
    for (unsigned i = 0; i < threads->len; i++) {
        site.thread = threads->pdata[i];
        if (is_chosen(filter, site, site.thread))
            visit(&site, usage_of_thread(site.part, site.thread), data);
    }
}

void lp_visit_usage(const lp_question *question, const lp_filter *filter, lp_usage_visitor *visit,
                    void *data)
{
    const GPtrArray *parts = question->only_parts ? question->only_parts : question->profile->parts;
    const lp_sample none = {0};
    for (unsigned i = 0; i < parts->len; i++)
        visit_file((lp_site){.question = question, .part = parts->pdata[i], .fields = &none},
                   filter, visit, data);
}

static double plus(double sum, double more)
{
    if (isnan(sum) || isnan(more))
        return fmax(sum, more);
    return sum + more;
}

void lp_rank_usage_join(lp_rank_usage *usage, lp_rank_usage more)
{
    usage->running_ns = plus(usage->running_ns, more.running_ns);
    usage->queued_ns = plus(usage->queued_ns, more.queued_ns);
    usage->max_rss_bytes = fmax(usage->max_rss_bytes, more.max_rss_bytes);
}

void lp_rank_usage_add(lp_rank_usage *usage, lp_rank_usage other)
{
    usage->running_ns = plus(usage->running_ns, other.running_ns);
    usage->queued_ns = plus(usage->queued_ns, other.queued_ns);
    usage->max_rss_bytes = plus(usage->max_rss_bytes, other.max_rss_bytes);
}

lp_column lp_max_rss_column(void)
{
    return (lp_column){.name = "max_rss_bytes",
                       .type = LP_INTEGER,
                       .unit = LP_UNIT_BYTES,
                       .provenance = LP_BY_COUNTING};
}

lp_column lp_cpu_share_column(void)
{
    return (lp_column){.name = "cpu_share",
                       .type = LP_REAL,
                       .decimals = 2,
                       .role = LP_ROLE_RATIO,
                       .provenance = LP_BY_COUNTING};
}

typedef struct {
    const GPtrArray *keys; /* the table's, and then the rank */
    GHashTable *ranks;     /* those cells -> rank_in_row */
} rank_list;

typedef struct {
    lp_rank_usage usage;
    lp_cell cells[];
} rank_in_row;

static void join_rank(const lp_site *site, lp_rank_usage usage, void *data)
{
    const rank_list *list = data;
    unsigned width = list->keys->len;
    g_autofree rank_in_row *fresh = g_malloc(sizeof *fresh + width * sizeof(lp_cell));
    fresh->usage = usage;
    for (unsigned i = 0; i < width; i++)
        fresh->cells[i] = ((const lp_key *)list->keys->pdata[i])->of(site);

    g_autoptr(GBytes) key = lp_cells_key(fresh->cells, width);
    rank_in_row *rank = g_hash_table_lookup(list->ranks, key);
    if (rank)
        lp_rank_usage_join(&rank->usage, usage);
    else
        g_hash_table_insert(list->ranks, g_steal_pointer(&key), g_steal_pointer(&fresh));
}

static GHashTable *table_by_cells(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 free_value);
}

/* By row. The processes of a launcher are no rank, and count for nothing. */
static lp_rank_usage *usage_of_rows(const lp_table *table, unsigned width, GHashTable *ranks)
{
    lp_rank_usage *sums = g_new(lp_rank_usage, table->rows->len);
    g_autoptr(GHashTable) rows = table_by_cells(NULL);
    for (unsigned row = 0; row < table->rows->len; row++) {
        sums[row] = LP_UNKNOWN_USAGE;
        g_hash_table_insert(rows, lp_cells_key(table->rows->pdata[row], width), &sums[row]);
    }

    GHashTableIter all;
    g_hash_table_iter_init(&all, ranks);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const rank_in_row *rank = value;
        g_autoptr(GBytes) key = lp_cells_key(rank->cells, width);
        lp_rank_usage *sum = g_hash_table_lookup(rows, key);
        if (sum && !lp_cell_is_empty(rank->cells[width]))
            lp_rank_usage_add(sum, rank->usage);
    }
    return sums;
}

void lp_add_usage_columns(lp_table *table, const lp_question *question, const GPtrArray *keys,
                          const lp_filter *filter)
{
    gboolean is_by_place = lp_table_find(table, "rank") >= 0 || lp_table_find(table, "host") >= 0;
    gboolean has_whole_ranks = !(lp_keys_needs(keys) & ~LP_NEEDS_RANK);
    if (!is_by_place || !has_whole_ranks || question->profile->ranks->len == 0)
        return;

    g_autoptr(GPtrArray) with_rank = g_ptr_array_new();
    for (unsigned i = 0; i < keys->len; i++)
        g_ptr_array_add(with_rank, keys->pdata[i]);
    g_ptr_array_add(with_rank, (void *)lp_key_find("rank", NULL));

    g_autoptr(GHashTable) ranks = table_by_cells(g_free);
    lp_visit_usage(question, filter, join_rank, &(rank_list){with_rank, ranks});
    g_autofree lp_rank_usage *sums = usage_of_rows(table, keys->len, ranks);

    lp_column size = lp_max_rss_column(), share = lp_cpu_share_column();
    size.detail = size.is_telling = share.detail = share.is_telling = TRUE;
    unsigned first = lp_table_add_column(table, size);
    lp_table_add_column(table, share);
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_cell *cells = table->rows->pdata[row];
        cells[first] = lp_number(sums[row].max_rss_bytes);
        cells[first + 1] = lp_number(lp_cpu_share_of(sums[row]));
    }
}
