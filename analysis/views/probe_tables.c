#include "analysis/views/probe_tables.h"

#include "analysis/parts/steps.h"
#include "analysis/query/query.h"

#define IO_VALUES                                                                                  \
    {                                                                                              \
        {"io_ns", "I/O time"}, {"io_calls", "calls"}, {"read_bytes", "read"},                      \
        {                                                                                          \
            "write_bytes", "written"                                                               \
        }                                                                                          \
    }

const lp_topic_kind lp_topic_kinds[] = {
    {"scripts",
     "Script functions, with the native code that they call",
     "script_function",
     {{"percent", "share"}},
     NULL},
    {"blocked", "Blocked time by line", "line", {{"off_cpu_ns", "blocked"}}, NULL},
    {"heap",
     "Heap by line",
     "line",
     {{"alloc_bytes", "allocated"},
      {"alloc_count", "blocks"},
      {"peak_bytes", "at peak"},
      {"leaked_bytes", "never freed"}},
     "Small blocks are sampled, so these figures are estimates."},
    {"io", "I/O by line", "line", IO_VALUES, NULL},
    {"files", "I/O by file", "path", IO_VALUES, NULL},
    {"locks",
     "Waits for locks",
     "line,data",
     {{"lock_wait_ns", "waited"}, {"lock_waits", "waits"}},
     NULL},
    {"calls",
     "Calls by function",
     "function",
     {{"call_ns", "with callees"}, {"calls", "calls"}},
     NULL},
    {"mpi_lines",
     "MPI calls by line",
     "line,mpi_call",
     {{"mpi_ns", "in MPI"},
      {"mpi_wait_ns", "waiting"},
      {"mpi_calls", "calls"},
      {"mpi_sent_bytes", "sent"}},
     NULL},
    {"mpi_causes",
     "Lines that other ranks waited for",
     "line",
     {{"caused_wait_ns", "waited for"}},
     "Estimated from the samples of the late ranks."},
    {0},
};

/* Where generated code has the samples itself, the table of functions shows it. */
static gboolean applies(const lp_question *question, const lp_topic_kind *kind)
{
    const lp_profile *profile = question->profile;
    if (g_str_equal(kind->by, "script_function"))
        return profile->has_stacks && lp_codes_have_trampolines(profile->codes);
    const lp_profile_event *event = lp_profile_column(profile, kind->values[0].column);
    return event && !event->missing && !(question->has_window && event->lacks & LP_LACKS_TIME);
}

static void keep_rows(lp_table *table, const lp_topic_kind *kind)
{
    gboolean by_name = g_str_equal(kind->by, "script_function");
    unsigned kept = 0;
    for (unsigned row = 0; row < table->rows->len; row++) {
        gboolean has_any = FALSE;
        for (unsigned i = 0; i < LP_MOST_TOPIC_VALUES && kind->values[i].column; i++)
            has_any |= lp_table_get(table, row, kind->values[i].column).number > 0;
        if (has_any && !lp_row_is_own(table, row) &&
            (!by_name || lp_table_get(table, row, kind->by).text)) {
            void *cells = table->rows->pdata[row];
            table->rows->pdata[row] = table->rows->pdata[kept];
            table->rows->pdata[kept++] = cells;
        }
    }
    lp_table_keep_top(table, kept);
}

static void clear_topic(void *topic)
{
    lp_table_free(((lp_topic *)topic)->table);
}

/* A launcher sleeps for as long as its ranks run, and a script's shell for as long as its steps do,
 * which holds nobody up. */
static gboolean is_of_workers_only(const lp_profile *profile, const char *column)
{
    return g_str_equal(column, "off_cpu_ns") && (profile->ranks->len > 0 || profile->is_script);
}

/* As "step=1,3", or NULL if there are none. */
static char *serial_steps_of(const lp_profile *profile)
{
    GString *condition = g_string_new(NULL);
    for (unsigned i = 0; profile->is_script && i < profile->steps->len; i++) {
        const lp_job_step *step = profile->steps->pdata[i];
        if (!step->ranks && !step->size)
            g_string_append_printf(condition, "%s%u", condition->len ? "," : "step=", step->number);
    }
    return g_string_free(condition, condition->len == 0);
}

/* The rows of the ranks, and those of a script's serial steps. */
static lp_table *table_of_workers(const lp_question *question, lp_query query, GError **error)
{
    char *in_ranks[] = {"rank=0-2147483647", NULL};
    query.where = in_ranks;
    g_autoptr(lp_table) table = lp_query_run(question, &query, error);
    g_autofree char *steps = serial_steps_of(question->profile);
    if (!table || !steps)
        return g_steal_pointer(&table);

    char *in_steps[] = {steps, NULL};
    query.where = in_steps;
    g_autoptr(lp_table) serial = lp_query_run(question, &query, error);
    if (!serial)
        return NULL;

    for (unsigned row = 0; row < serial->rows->len; row++) {
        lp_cell *cells = lp_table_add_row(table);
        for (unsigned i = 0; i < table->columns->len; i++)
            cells[i] = lp_table_get(serial, row, lp_table_column(table, i)->name);
    }
    return lp_sort_by(table, query.sort, error) ? g_steal_pointer(&table) : NULL;
}

GArray *lp_topics_of(const lp_question *question, GError **error)
{
    g_autoptr(GArray) topics = g_array_new(FALSE, FALSE, sizeof(lp_topic));
    g_array_set_clear_func(topics, clear_topic);
    for (const lp_topic_kind *kind = lp_topic_kinds; kind->name; kind++) {
        if (!applies(question, kind))
            continue;

        lp_query query = {.by = kind->by, .sort = kind->values[0].column};
        g_autoptr(lp_table) table = is_of_workers_only(question->profile, query.sort)
                                        ? table_of_workers(question, query, error)
                                        : lp_query_run(question, &query, error);
        if (!table)
            return NULL;
        keep_rows(table, kind);
        if (table->rows->len)
            g_array_append_vals(topics, &(lp_topic){kind, g_steal_pointer(&table)}, 1);
    }
    return g_steal_pointer(&topics);
}

const lp_table *lp_topic_table(const GArray *topics, const char *name)
{
    for (unsigned i = 0; topics && i < topics->len; i++)
        if (g_str_equal(g_array_index(topics, lp_topic, i).kind->name, name))
            return g_array_index(topics, lp_topic, i).table;
    return NULL;
}

static double total_of(const lp_profile *profile, const lp_profile_event *event,
                       const GArray *topics)
{
    if (!is_of_workers_only(profile, event->column))
        return event->total;

    const lp_table *blocked = lp_topic_table(topics, "blocked");
    double total = 0;
    for (unsigned row = 0; blocked && row < blocked->rows->len; row++)
        total += lp_table_get(blocked, row, event->column).number;
    return total;
}

void lp_add_probe_totals(GPtrArray *phrases, const lp_profile *profile, const GArray *topics)
{
    static const char *const shown[][2] = {
        {"off_cpu_ns", "blocked"},   {"alloc_bytes", "allocated"},
        {"heap_bytes", "peak heap"}, {"leaked_bytes", "never freed"},
        {"read_bytes", "read"},      {"write_bytes", "written"},
        {"io_ns", "I/O time"},       {"lock_wait_ns", "lock waits"},
        {"calls", "calls"},          {"gc_count", "collections"},
        {"gc_ns", "GC pauses"},      {"mpi_calls", "MPI calls"},
        {"mpi_sent_bytes", "sent"},
    };
    const lp_part *first = profile->parts->pdata[0];
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        const lp_profile_event *event = lp_profile_column(profile, shown[i][0]);
        if (!event || event->missing)
            continue;
        /* Periods have only the change of what is held. */
        gboolean is_change =
            event->traits & LP_SIGNED && (event->total < 0 || first->run->period > 1);
        g_autofree char *amount = lp_amount_text(total_of(profile, event, topics), event->unit);
        g_ptr_array_add(phrases,
                        g_strdup_printf("%s %s", is_change ? "heap grew by" : shown[i][1], amount));
    }
}

char *lp_amount_text(double amount, lp_unit unit)
{
    gboolean is_size = unit == LP_UNIT_BYTES;
    if (unit == LP_UNIT_NS && !isnan(amount))
        return amount > 0 && amount < 1e6 ? g_strdup_printf("%.3f ms", amount / 1e6)
                                          : g_strdup_printf("%.3f s", amount / 1e9);
    if (is_size && fabs(amount) < 1024)
        return g_strdup_printf("%.0f B", amount);
    if (!(fabs(amount) >= (is_size ? 1024 : 1e7)))
        return lp_count_text(amount);
    const char *prefix = "KMGTPE";
    double step = is_size ? 1024 : 1000, scaled = amount / step;
    for (; fabs(scaled) >= 999.95 && prefix[1]; prefix++)
        scaled /= step;
    return g_strdup_printf("%.*f %c%s", fabs(scaled) < 10 ? 2 : 1, scaled, *prefix,
                           is_size ? "iB" : "");
}
