#include "analysis/diff/gate.h"
#include "analysis/diff/match.h"
#include "analysis/diff/scaling.h"
#include "analysis/diff/tabulate.h"
#include "tests/analysis/jobs.h"

typedef struct {
    unsigned ms[2], mpi_ms; /* in solve_x and solve_y, and waiting */
    double ipc;
    int ranks;
    const char *cpu, *level;
    lp_end_record end;
    gboolean killed;
} run;

static lp_profile *make(run r)
{
    static unsigned made;
    g_autofree char *job = g_strdup_printf("job%u", made++);
    for (int i = 0; i < MAX(r.ranks, 1); i++) {
        made_rank rank = {.job = job, .rank = i, .size = MAX(r.ranks, 1)};
        start_rank(&rank);
        if (r.cpu)
            lp_writer_put(rank.writer, LP_RUN,
                          &(lp_run_record){.job = "example", .cpu_model = r.cpu, .rank_from_1 = 1});
        lp_writer_put(rank.writer, LP_ENCODING,
                      &(lp_encoding_record){.event = INSTRUCTIONS, .level = r.level, .modes = 1});
        spend(&rank, (stint){.ms = r.ms[0], .function = 0});
        spend(&rank, (stint){.ms = r.ms[1], .function = 1, .ipc = r.ipc});
        spend(&rank, (stint){.ms = r.mpi_ms, .module = MPI_MODULE});
        r.end.time_ns = r.killed ? 0 : 3 * SECOND;
        end_rank(&rank, r.end);
    }
    return lp_profile_open(lp_test_scratch(job), NULL);
}

typedef struct {
    lp_table *table;
    char *said; /* the notes, and the gate's sentences or its error */
    int status;
} outcome;

static void clear_outcome(outcome *o)
{
    lp_table_free(o->table);
    g_free(o->said);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outcome, clear_outcome)

static outcome compare(run base, run new, unsigned repeats)
{
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)lp_profile_close);
    for (unsigned i = 0; i < 2 * repeats; i++)
        g_ptr_array_add(profiles, make(i < repeats ? base : new));
    lp_sides sides = {profiles, repeats};
    g_autoptr(lp_notes) notes = lp_notes_new();
    g_autoptr(GPtrArray) said = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) measures = lp_shared_measures(&sides, NULL, notes, NULL);
    g_autoptr(lp_diff) diff = lp_diff_new(&sides, measures, &(lp_diff_query){0}, NULL);
    g_autoptr(GError) error = NULL;
    gboolean passed = FALSE;
    g_autoptr(lp_times) times = lp_compare_times(&sides, NULL);
    if (!lp_gate_judge(&(lp_gate){.percent = 5}, &sides, measures, times, &passed, said, &error))
        g_ptr_array_add(said, g_strdup(error->message));
    g_ptr_array_insert(said, 0, joined_notes(notes));
    return (outcome){lp_tabulate_diff(diff), joined(said), error ? 1 : passed ? 0 : 3};
}

static void the_gate_follows_its_rules(void)
{
    const run usual = {.ms = {4000, 4000}};
    const struct {
        run base, new;
        unsigned repeats;
        int status;
        const char *words;
    } cases[] = {
        {usual, {.ms = {4000, 5000}}, 3, 3, "in solve_y"},
        {usual, {.ms = {4000, 4150}}, 3, 0, "passed"},
        {usual, {.ms = {2000, 5000}}, 3, 3, "in solve_y"},
        {usual, {.ms = {5200, 5200}}, 3, 3, "total cycles"},
        /* One run cannot tell a slower machine from slower code, unless the rest kept its pace. */
        {usual, {.ms = {5200, 5200}}, 1, 1, "One run a side cannot tell"},
        {usual, {.ms = {4000, 5600}}, 1, 3, "in solve_y"},
        {usual, {.ms = {8000, 8000}}, 1, 1, "One run a side cannot tell"},
        {usual, {.ms = {12000, 12000}}, 1, 3, "total cycles"},
        {{.ms = {8000, 100}}, {.ms = {8000, 300}}, 3, 0, "passed"},
        {{.ms = {4000, 0}}, {.ms = {0, 4000}}, 3, 0, "passed"},
        {usual, {.ms = {4000, 4000}, .mpi_ms = 8000}, 3, 3, "above all, waiting"},
        {usual, {.ms = {2000, 2000}, .ranks = 2}, 1, 0, "rank counts differ (1 and 2)"},
        {usual, {.ms = {4000, 4000}, .level = "L2"}, 1, 0, "cache levels differ"},
        {usual, {.ms = {4000, 4000}, .cpu = "Other"}, 1, 1, "CPUs differ (Example CPU and Other)"},
        {usual, {.ms = {400, 400}, .killed = TRUE}, 1, 1, "incomplete"},
        {usual, {.ms = {400, 400}, .end.signal = 11}, 1, 1, "status 139"},
        {usual, {.mpi_ms = 400}, 1, 1, "has no cycles"},
        {{.ms = {3, 3}}, {.ms = {3, 9}}, 1, 1, "fewer than"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(outcome) o = compare(cases[i].base, cases[i].new, cases[i].repeats);
        CHECK(o.status == cases[i].status, "case %zu gave %d: %s", i, o.status, o.said);
        CHECK_CONTAINS(o.said, cases[i].words);
    }
}

static void lower_ipc_is_worse(void)
{
    g_auto(outcome) o =
        compare((run){.ms = {4000, 2000}, .ipc = 2}, (run){.ms = {4000, 4000}, .ipc = 1}, 3);
    CHECK_TEXT(lp_table_get(o.table, 0, "function").text, "solve_y");
    CHECK_TEXT(lp_table_get(o.table, 0, "verdict").text, "worse");
    CHECK_EQUAL(number_at(o.table, 0, "cycles_base"), 2000.0 * PERIOD);
    CHECK_EQUAL(number_at(o.table, 0, "cycles_change"), 100);
    CHECK_TEXT(lp_table_get(o.table, 0, "instructions_verdict").text, "within noise");
    CHECK_EQUAL(number_at(o.table, 0, "ipc_change"), -50);
    CHECK_TEXT(lp_table_get(o.table, 0, "ipc_verdict").text, "worse");
    CHECK_TEXT(lp_table_get(o.table, 1, "ipc_verdict").text, "within noise");
}

static void ranks_that_wait_do_not_scale(void)
{
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)lp_profile_close);
    g_ptr_array_add(profiles, make((run){.ms = {400, 0}}));
    g_ptr_array_add(profiles, make((run){.ms = {100, 0}, .mpi_ms = 50, .ranks = 4}));
    g_autoptr(lp_scaling) scaling = lp_scaling_new(profiles, &(lp_scaling_query){0}, NULL);
    REQUIRE(scaling && scaling->table->rows->len == 6);
    CHECK_TEXT(lp_table_get(scaling->table, 3, "function").text, "[waiting in MPI]");
    unsigned series = 3 / scaling->points;
    CHECK_EQUAL(scaling->is_waiting[series], TRUE);
    CHECK_EQUAL(scaling->is_waiting[0], FALSE);
    CHECK_TEXT(lp_table_get(scaling->table, 3, "cause").text, "waiting");
    CHECK_NEAR(number_at(scaling->table, 3, "lost_seconds_est"), 0.05, 1e-9);
    CHECK_NEAR(number_at(scaling->table, 5, "speedup"), 4, 1e-9);
}

static GPtrArray *lines_of(const char *letters)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (; *letters; letters++)
        g_ptr_array_add(lines, g_strndup(letters, 1));
    return lines;
}

static void lines_are_followed_through_edits(void)
{
    static const struct {
        const char *old, *new;
        unsigned line, wanted;
    } cases[] = {{"abcd", "abXYcd", 5, 3}, {"abcd", "abXYcd", 3, 0}, {"abcd", "ad", 2, 4},
                 {"abcd", "aXcd", 2, 2},   {"abab", "aXbab", 5, 4},  {"", "abcd", 3, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) old = lines_of(cases[i].old), new = lines_of(cases[i].new);
        CHECK_EQUAL(lp_align_line(old, 1, new, 1, cases[i].line), cases[i].wanted);
    }
}

TEST_MAIN(TEST(the_gate_follows_its_rules), TEST(lower_ipc_is_worse),
          TEST(ranks_that_wait_do_not_scale), TEST(lines_are_followed_through_edits))
