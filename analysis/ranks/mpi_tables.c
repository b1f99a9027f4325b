#include "analysis/ranks/mpi_tables.h"

#include "analysis/base/parallel.h"
#include "analysis/query/query.h"
#include "analysis/sums/sums.h"
#include "analysis/waits/waits.h"

typedef struct {
    uint64_t rank, peer; /* the first of their blocks */
    double messages, bytes;
} route;

typedef struct {
    const lp_question *question;
    const GPtrArray *parts;
    const lp_profile_event *messages, *bytes;
    unsigned most_routes;
    uint64_t ranks_each;
    GArray *routes;
    GError *error;
} matrix;

gboolean lp_profile_has_mpi_calls(const lp_profile *profile)
{
    const lp_profile_event *event = lp_profile_column(profile, "mpi_ns");
    return event && !event->missing;
}

static int compare_routes(const void *left, const void *right)
{
    const route *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->peer > b->peer) - (a->peer < b->peer);
}

static void join_routes(const matrix *m)
{
    route *all = (route *)m->routes->data;
    for (unsigned i = 0; i < m->routes->len; i++) {
        all[i].rank -= all[i].rank % m->ranks_each;
        all[i].peer -= all[i].peer % m->ranks_each;
    }
    g_array_sort(m->routes, compare_routes);

    unsigned count = 0;
    for (unsigned i = 0; i < m->routes->len; i++) {
        if (count && compare_routes(&all[count - 1], &all[i]) == 0) {
            all[count - 1].messages += all[i].messages;
            all[count - 1].bytes += all[i].bytes;
        } else {
            all[count++] = all[i];
        }
    }
    g_array_set_size(m->routes, count);
}

static void fit_routes(matrix *m)
{
    join_routes(m);
    while (m->routes->len > m->most_routes && m->ranks_each <= UINT64_MAX / 2) {
        m->ranks_each *= 2;
        join_routes(m);
    }
}

static void *sum_part(unsigned index, void *data)
{
    const matrix *m = data;
    return lp_sums_of(m->question, m->parts->pdata[index],
                      LP_NEEDS_RANK | LP_NEEDS_FIELD(peer_from_1), 0);
}

static void add_part(unsigned index, void *result, void *data)
{
    matrix *m = data;
    const lp_part *part = m->parts->pdata[index];
    g_autoptr(lp_sums) sums = result;
    if (!m->error)
        m->error = g_steal_pointer(&sums->error);

    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        const lp_site_sum *sum = lp_distinct_at(sums->sites, i);
        uint64_t rank_from_1 = lp_thread_rank_from_1(part, sum->at.thread);

        route found = {rank_from_1 - 1, sum->at.peer_from_1 - 1,
                       sum->tallies[m->messages->index].weight,
                       sum->tallies[m->bytes->index].weight};
        if (rank_from_1 && sum->at.peer_from_1 && found.messages + found.bytes > 0)
            g_array_append_val(m->routes, found);
    }
    if (m->routes->len > 2 * (size_t)m->most_routes)
        fit_routes(m);
}

lp_table *lp_tabulate_mpi_matrix(const lp_question *question, unsigned most_rows, GError **error)
{
    const lp_profile *profile = question->profile;
    g_autoptr(GArray) routes = g_array_new(FALSE, FALSE, sizeof(route));
    matrix m = {.question = question,
                .parts = question->only_parts ? question->only_parts : profile->parts,
                .messages = lp_profile_column(profile, "mpi_sent_messages"),
                .bytes = lp_profile_column(profile, "mpi_sent_bytes"),
                .most_routes = most_rows,
                .ranks_each = 1,
                .routes = routes};

    if (m.messages && m.bytes)
        lp_work_in_order(&(lp_work){sum_part, add_part, &m}, m.parts->len);
    if (m.error) {
        g_propagate_error(error, m.error);
        return NULL;
    }
    fit_routes(&m);

    const lp_column columns[] = {
        {"rank", LP_INTEGER, .role = LP_ROLE_KEY},
        {"peer", LP_INTEGER, .role = LP_ROLE_KEY},
        {"mpi_sent_messages", LP_INTEGER, .provenance = LP_BY_COUNTING},
        {"mpi_sent_bytes", LP_INTEGER, .unit = LP_UNIT_BYTES, .provenance = LP_BY_COUNTING},
        {"ranks_each", LP_INTEGER, .role = LP_ROLE_FIGURE},
    };
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);

    for (unsigned i = 0; i < routes->len; i++) {
        route r = g_array_index(routes, route, i);
        const lp_cell cells[] = {lp_number((double)r.rank), lp_number((double)r.peer),
                                 lp_number(r.messages), lp_number(r.bytes),
                                 lp_number((double)m.ranks_each)};
        memcpy(lp_table_add_row(table), cells, sizeof cells);
    }
    return table;
}

/* The rows by the first of the columns, where that is not empty. */
static lp_table *ask_narrowly(const lp_question *question, const char *const *columns,
                              const char *sort, GError **error)
{
    lp_query query = {.by = columns[0], .sort = sort, .self_only = TRUE};
    g_autoptr(lp_table) wide = lp_query_run(question, &query, error);
    if (!wide)
        return NULL;

    lp_table *table = lp_table_new();
    for (const char *const *name = columns; *name; name++) {
        int index = lp_table_find(wide, *name);
        lp_table_add_column(table, index < 0 ? (lp_column){.name = *name, .type = LP_INTEGER}
                                             : *lp_table_column(wide, (unsigned)index));
    }

    for (unsigned row = 0; row < wide->rows->len; row++) {
        if (lp_cell_is_empty(lp_table_get(wide, row, columns[0])))
            continue;
        lp_cell *cell = lp_table_add_row(table);
        for (const char *const *name = columns; *name; name++)
            *cell++ = lp_table_get(wide, row, *name);
    }
    return table;
}

lp_table *lp_tabulate_mpi_sizes(const lp_question *question, GError **error)
{
    static const char *const columns[] = {"message_size",   "mpi_calls", "mpi_sent_messages",
                                          "mpi_sent_bytes", "mpi_ns",    NULL};
    return ask_narrowly(question, columns, "message_size", error);
}

lp_table *lp_tabulate_mpi_time(const lp_question *question, GError **error)
{
    static const char *const columns[] = {"mpi_call", "mpi_calls", "mpi_ns", "mpi_wait_ns", NULL};
    lp_table *table = ask_narrowly(question, columns, "mpi_ns", error);
    if (!table)
        return NULL;

    unsigned transfer =
        lp_table_add_column(table, (lp_column){"mpi_transfer_ns", LP_INTEGER, .unit = LP_UNIT_NS,
                                               .provenance = LP_BY_SAMPLING});
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_cell *cells = table->rows->pdata[row];
        cells[transfer] = lp_number(lp_table_get(table, row, "mpi_ns").number -
                                    lp_table_get(table, row, "mpi_wait_ns").number);
    }
    return table;
}
