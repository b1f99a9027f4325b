#include "analysis/ranks/efficiency_table.h"

#include "analysis/query/notes.h"
#include "analysis/query/rank_usage.h"
#include "analysis/query/step_choice.h"
#include "analysis/views/time_text.h"

/* Less would be shown as 0%. */
#define LEAST_SHARE 0.005

#define NOTABLE_SERIALISATION 0.95
#define NOTABLY_LESS_CPU 0.1

#define FIELD(name) offsetof(lp_efficiency, name)

const lp_factor_kind lp_factors[LP_FACTORS] = {
    [LP_PARALLEL_EFFICIENCY] = {"parallel_efficiency", "parallel efficiency", FIELD(parallel),
                                "time goes to other things than useful work"},
    [LP_LOAD_BALANCE] = {"load_balance", "load balance", FIELD(load_balance),
                         "some ranks have more work than others"},
    [LP_COMMUNICATION_EFFICIENCY] = {"communication_efficiency", "communication efficiency",
                                     FIELD(communication),
                                     "even the slowest rank spends time in MPI"},
    [LP_SERIALISATION_EFFICIENCY] = {"serialisation_efficiency", "serialisation efficiency",
                                     FIELD(serialisation), "ranks wait for each other in turns"},
    [LP_TRANSFER_EFFICIENCY] = {"transfer_efficiency", "transfer efficiency", FIELD(transfer),
                                "all ranks are in MPI at once, moving data or held up by latency"},
    [LP_THREAD_EFFICIENCY] = {"thread_efficiency", "thread efficiency", FIELD(thread),
                              "threads idle in serial code, or wait for each other"},
};

double lp_factor_of(const lp_efficiency *efficiency, lp_factor factor)
{
    return G_STRUCT_MEMBER(double, efficiency, lp_factors[factor].offset);
}

lp_column lp_factor_column(lp_factor factor)
{
    return (lp_column){.name = lp_factors[factor].column,
                       .type = LP_REAL,
                       .decimals = 2,
                       .role = LP_ROLE_RATIO,
                       .provenance = LP_BY_SAMPLING};
}

enum { STEP, COMMAND, RANKS, SECONDS, MAX_RSS, FIRST_FACTOR };

static lp_table *new_table(void)
{
    const lp_column columns[FIRST_FACTOR] = {
        [STEP] = {.name = "step", .type = LP_INTEGER, .role = LP_ROLE_KEY},
        [COMMAND] = {.name = "command", .type = LP_TEXT, .role = LP_ROLE_KEY},
        [RANKS] = {.name = "ranks", .type = LP_INTEGER},
        [SECONDS] = {.name = "seconds",
                     .type = LP_REAL,
                     .decimals = 3,
                     .unit = LP_UNIT_SECONDS,
                     .provenance = LP_BY_COUNTING},
        [MAX_RSS] = lp_max_rss_column(),
    };

    lp_table *table = lp_table_new();
    for (unsigned i = 0; i < FIRST_FACTOR; i++)
        lp_table_add_column(table, columns[i]);
    for (lp_factor factor = 0; factor < LP_FACTORS; factor++)
        lp_table_add_column(table, lp_factor_column(factor));
    return table;
}

static lp_cell *add_step(lp_table *table, unsigned step, const char *command,
                         const lp_efficiency *e)
{
    lp_cell *cells = lp_table_add_row(table);
    cells[STEP] = lp_number(step);
    cells[COMMAND] = lp_text(command);
    if (!e)
        return cells;

    cells[RANKS] = lp_number(e->ranks->len);
    cells[SECONDS] = lp_number(e->seconds);
    cells[MAX_RSS] = lp_number(e->max_rss_bytes);
    for (lp_factor factor = 0; factor < LP_FACTORS; factor++)
        cells[FIRST_FACTOR + factor] = lp_number(lp_factor_of(e, factor));
    return cells;
}

static void add_notes(lp_table *table, unsigned step, const lp_efficiency *e)
{
    if (isnan(e->parallel)) {
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                    "Step %u has no efficiencies: they need some 20 samples of cycles or a clock, "
                    "in ranks or in one process.",
                    step);
    } else if (!e->has_times) {
        lp_note_add(table->notes, LP_ON_TABLE, LP_CAUTION,
                    "Step %u is merged or has pauses, so its start-up and finalisation count too, "
                    "and serialisation cannot be told from transfer.",
                    step);
    } else if (!isnan(e->startup_seconds)) {
        g_autofree char *startup = lp_seconds_text(e->startup_seconds);
        g_autofree char *finalisation = lp_seconds_text(e->finalisation_seconds);
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                    "The efficiencies of step %u leave out %s of start-up and %s of finalisation.",
                    step, startup, finalisation);
    }
}

lp_table *lp_tabulate_efficiency(const lp_profile *profile, const lp_efficiency *efficiency)
{
    lp_table *table = new_table();
    const lp_job_step *step = profile->steps->pdata[0];
    add_step(table, step->number, ((const lp_part *)profile->parts->pdata[0])->run->command,
             efficiency);
    add_notes(table, step->number, efficiency);
    return table;
}

/* A launch whose ranks were not recorded has only its time, and so have brief runs added up. */
static void add_step_of_script(lp_table *table, const lp_question *question,
                               const lp_job_step *step, char *const *where, gboolean is_assessed)
{
    gboolean lacks_ranks = step->traits & LP_STEP_LAUNCHES && step->ranks == 0;
    g_autoptr(lp_efficiency) efficiency = NULL;
    if (is_assessed && !lacks_ranks && step->count <= 1) {
        lp_question of_step = *question;
        of_step.profile = lp_profile_of_step(question->profile, step);
        efficiency = lp_efficiency_new(&of_step, where, NULL);
    }

    lp_cell *cells = add_step(table, step->number, step->command, efficiency);
    cells[SECONDS] = lp_number(step->seconds);
    if (efficiency && efficiency->has_ranks)
        add_notes(table, step->number, efficiency);
}

/* Each takes a few passes over the script's samples. */
enum { MOST_ASSESSED_STEPS = 50 };

static int longest_first(const void *left, const void *right)
{
    double a = (*(lp_job_step *const *)left)->seconds, b = (*(lp_job_step *const *)right)->seconds;
    return (a < b) - (a > b);
}

static GHashTable *longest_of(const GPtrArray *steps)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (unsigned i = 0; i < steps->len; i++)
        g_ptr_array_add(sorted, steps->pdata[i]);
    g_ptr_array_sort(sorted, longest_first);

    GHashTable *longest = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < MIN(sorted->len, MOST_ASSESSED_STEPS); i++)
        g_hash_table_add(longest, sorted->pdata[i]);
    return longest;
}

static lp_table *tabulate_steps(const lp_question *question, char *const *where, GError **error)
{
    g_autoptr(GPtrArray) steps = lp_chosen_steps(question->profile, where, error);
    if (!steps)
        return NULL;

    if (question->profile->steps->len == 1) {
        g_autoptr(lp_efficiency) efficiency = lp_efficiency_new(question, where, error);
        return efficiency ? lp_tabulate_efficiency(question->profile, efficiency) : NULL;
    }

    lp_table *table = new_table();
    g_autoptr(GHashTable) assessed = longest_of(steps);
    for (unsigned i = 0; i < steps->len; i++)
        add_step_of_script(table, question, steps->pdata[i], where,
                           g_hash_table_contains(assessed, steps->pdata[i]));

    if (steps->len > MOST_ASSESSED_STEPS)
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                    "Only the %d longest steps are rated; --where step= chooses others.",
                    MOST_ASSESSED_STEPS);
    return table;
}

lp_table *lp_query_efficiency(const lp_question *question, const lp_query *query, GError **error)
{
    if (!lp_efficiency_check(query->where, error))
        return NULL;

    g_autoptr(lp_table) table = tabulate_steps(question, query->where, error);
    if (!table || (query->sort && !lp_sort_by(table, query->sort, error)))
        return NULL;

    lp_add_recording_notes(table->notes, question->profile);
    return g_steal_pointer(&table);
}

static void append_figure(GString *text, const char *label, double share)
{
    if (!isnan(share))
        g_string_append_printf(text, "%s%s %.0f%%", text->len ? ", " : "", label, 100 * share);
}

char *lp_efficiency_text(const lp_efficiency *e)
{
    if (isnan(e->parallel))
        return NULL;

    g_autoptr(GString) factors = g_string_new(NULL);
    if (e->has_ranks) {
        append_figure(factors, "load balance", e->load_balance);
        append_figure(factors, "communication", e->communication);
        if (e->serialisation < NOTABLE_SERIALISATION)
            g_string_append_printf(factors, " (serialisation %.0f%%)", 100 * e->serialisation);
        if (e->threads > 1)
            append_figure(factors, "threads", e->thread);
    } else {
        append_figure(factors, "serial code", e->serial_code);
        append_figure(factors, "balance of the threads", e->thread_balance);
    }
    return g_strdup_printf("Parallel efficiency %.0f%%%s%s", 100 * e->parallel,
                           factors->len ? ": " : "", factors->str);
}

static void append_share(GString *text, const char *label, double share)
{
    if (share >= LEAST_SHARE)
        append_figure(text, label, share);
}

char *lp_job_time_text(const lp_efficiency *e)
{
    if (!e->uses_mpi || isnan(e->parallel))
        return NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    append_share(text, "compute", e->parallel - e->system_share - e->queued_share - e->held_share);
    append_share(text, "waiting in MPI", e->mpi_share);
    append_share(text, "idle threads", 1 - e->parallel - e->mpi_share);
    append_share(text, "system", e->system_share);
    append_share(text, "waiting for a CPU", e->queued_share);
    append_share(text, "blocked", e->held_share);

    return g_strconcat("Time: ", text->str, NULL);
}

char *lp_rank_sizes_text(const lp_efficiency *e)
{
    double least_bytes = NAN;
    for (unsigned i = 0; i < e->ranks->len; i++)
        least_bytes = fmin(least_bytes, g_array_index(e->ranks, lp_rank_time, i).max_rss_bytes);
    if (isnan(least_bytes))
        return NULL;

    g_autofree char *least = lp_memory_text(lp_whole(least_bytes));
    g_autofree char *most = lp_memory_text(lp_whole(e->max_rss_bytes));
    g_autofree char *of_host = lp_memory_text(lp_whole(e->max_host_rss_bytes));

    GString *text = g_string_new("peak resident size ");
    if (!g_str_equal(least, most))
        g_string_append_printf(text, "%s to ", least);
    g_string_append_printf(text, "%s a rank", most);
    if (e->max_host_rss_bytes > e->max_rss_bytes)
        g_string_append_printf(text, ", %s a host", of_host);
    return g_string_free(text, FALSE);
}

char *lp_cpu_share_text(const lp_efficiency *e)
{
    const lp_rank_time *least = NULL;
    for (unsigned i = 0; i < e->ranks->len; i++) {
        const lp_rank_time *rank = &g_array_index(e->ranks, lp_rank_time, i);
        if (!isnan(rank->cpu_share) && (!least || rank->cpu_share < least->cpu_share))
            least = rank;
    }
    if (!least)
        return NULL;

    if (least->cpu_share > e->cpu_share - NOTABLY_LESS_CPU)
        return g_strdup_printf("CPU share %.0f%%", 100 * e->cpu_share);
    return g_strdup_printf("CPU share %.0f%% (rank %u: %.0f%%)", 100 * e->cpu_share, least->rank,
                           100 * least->cpu_share);
}

char *lp_phases_text(const lp_efficiency *e)
{
    if (isnan(e->startup_seconds))
        return NULL;
    return g_strdup_printf("start-up %.2f s, finalisation %.2f s", e->startup_seconds,
                           e->finalisation_seconds);
}
