/* Every kind of figure with long names and with few and many rows. drawing_read judges each. */
#include "analysis/views/probe_tables.h"
#include "plots/figures/drawing/gnuplot.h"
#include "plots/figures/drawing/script.h"
#include "tests/plots/drawing.h"
#include "tests/plots/folders.h"
#include "tests/plots/profiles.h"

#define FUNCTION "__MOMENTUM_WORKSPACE_MOD_mod_accumulate_momentum_fluxes_on_boundary"
#define FILE_NAME "/src/AdvancedMomentumAdvectionKernelModuleOpenMP.F90"
#define COMMAND "mpirun -np 4096 " FILE_NAME " " FUNCTION

static gboolean has_gnuplot(void)
{
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot)
        lp_test_skip("gnuplot is not installed");
    return gnuplot != NULL;
}

static void add_numbers(lp_table *table, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, " ", -1);
    for (char **name = names; *name; name++)
        lp_table_add_column(table, (lp_column){g_intern_string(*name), LP_REAL, .decimals = 3});
}

static lp_table *numbers_of(const char *list)
{
    lp_table *table = lp_table_new();
    add_numbers(table, list);
    return table;
}

#define ADD_ROW(table, ...)                                                                        \
    add_row(table, (const double[]){__VA_ARGS__}, G_N_ELEMENTS(((const double[]){__VA_ARGS__})))

static void add_row(lp_table *table, const double *numbers, size_t count)
{
    lp_cell *cells = lp_table_add_row(table);
    for (size_t i = 0; i < count; i++)
        cells[i] = lp_number(numbers[i]);
}

static lp_report new_report(void)
{
    return (lp_report){.title = COMMAND,
                       .caption = "Shares from 1,234,567 samples of a hardware counter on Intel(R) "
                                  "Xeon(R) Platinum 8480+ CPU @ 2.00GHz WITH A VERY WIDE NAME",
                       .first = {.column = "cycles", .label = "simulated instructions"},
                       .ipc = "ipc",
                       .stretch = {0, 20000}};
}

/* Gives the folder. */
static const char *draw_all(const lp_report *report)
{
    const char *dir = lp_test_scratch("report");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    CHECK(write_figures(report, dir, warnings, NULL), "cannot write %s", dir);
    CHECK_TEXT(warnings->len > 0 ? warnings->pdata[0] : "", "");
    return dir;
}

static void check_shows(const char *dir, const char *name, const char *text)
{
    g_autoptr(drawing) seen = drawing_read(dir, name);
    CHECK_CONTAINS(seen->text->str, text);
}

static void the_judge_finds_each_fault(void)
{
    g_autofree char *faults = faults_of_geometry(
        "<svg width='100' height='50'>"
        "<g transform='translate(20,20)' font-size='10' text-anchor='end'><text>left</text></g>"
        "<g transform='translate(20,40)' font-size='10' text-anchor='end'><text>longer</text></g>"
        "<g transform='translate(30,14)' font-size='10' text-anchor='end'><text>over</text></g>"
        "<g id='gnuplot_plot_1a'><polygon/></g><g id='gnuplot_plot_1b'/><path/></svg>");
    CHECK_TEXT(faults,
               "panel b is empty; \"longer\" is clipped; \"over\" is printed over \"left\"; ");
}

static void code_with_every_event_and_share(void)
{
    static const char *const misses[] = {"cache_misses", "branch_misses", "page_faults",
                                         "dtlb_misses", "l2_misses"};
    if (!has_gnuplot())
        return;

    g_auto(lp_report) report = new_report();
    g_autoptr(lp_table) table = table_of("loop function file #line module");
    add_numbers(table, "dtlb_misses l2_misses mpki retiring backend_bound memory_bound core_bound "
                       "l1_stall_share memory_stall_share");
    for (int i = 0; i < 16; i++) {
        add_place(table, (place){FUNCTION, FILE_NAME, 10000 + 7 * i, 6, 0.5, 0, 0});
        put(table, "loop", lp_text(FILE_NAME ":10000"));
        put(table, "mpki", lp_number(30));
        put(table, "retiring", lp_number(0.21));
        put(table, "backend_bound", lp_number(0.79));
        put(table, "memory_bound", lp_number(0.66));
        put(table, "core_bound", lp_number(0.13));
        put(table, "memory_stall_share", lp_number(i == 0 ? 0.55 : NAN));
        for (size_t kind = 0; kind < G_N_ELEMENTS(misses); kind++)
            put(table, misses[kind], lp_number(i == 0 ? 888e9 : 1e6));
    }
    for (size_t kind = 0; kind < G_N_ELEMENTS(misses); kind++)
        report.misses[kind] = (lp_measure){misses[kind], misses[kind], FUNCTION, LP_BY_SAMPLING};
    report.mpki = (lp_measure){.column = "mpki", .label = "simulated L1D misses"};
    lp_report_borrow(&report, "functions", table);
    lp_report_borrow(&report, "lines", table);
    lp_report_borrow(&report, "loops", table);

    const char *dir = draw_all(&report);
    check_shows(dir, "functions.svg", "|Retiring|Back end: memory|Back end: core|");
    check_shows(dir, "functions.svg", "|21|66|13|");
    check_shows(dir, "functions.svg", "waited for data (%)|Memory|");
    check_shows(dir, "lines.svg", "|6.0%|");
    check_shows(dir, "loops.svg", "….F90:10000|");
    check_shows(dir, "misses.svg", "|L2_misses|");

    g_autoptr(drawing) source = drawing_read(dir, "source.svg");
    CHECK_CONTAINS(source->text->str, "|L2_misses|100.0%|");
    CHECK_EQUAL(source->widths->len, 12);
}

static lp_table *timeline_of(int lanes)
{
    static const char *const activities[] = {"compute", "mpi",       "openmp",  "gpu_wait",
                                             "kernel",  "pool_wait", "lastprof"};
    lp_table *table = numbers_of("time lane seconds members seconds_est ipc page_faults percent");
    lp_table_add_column(table, (lp_column){"activity", .type = LP_TEXT});
    lp_table_add_column(table, (lp_column){"label", .type = LP_TEXT});

    for (int lane = 0; lane < lanes; lane++) {
        for (size_t i = 0; i < G_N_ELEMENTS(activities); i++) {
            ADD_ROW(table, 0, lane, 5000, 128, 5000 * 128, 1.5, 9e12, 1);
            put(table, "activity", lp_text(activities[i]));
            put(table, "label", lp_text("pid 4194303 thread 1023 +127"));
        }
    }
    return table;
}

static void timelines_have_a_scale(void)
{
    static const int lanes[] = {1, 4, 32};
    for (size_t i = 0; i < G_N_ELEMENTS(lanes) && has_gnuplot(); i++) {
        g_auto(lp_report) report = new_report();
        report.paused = TRUE;
        report.misses[0] = (lp_measure){.column = "page_faults", .label = "page faults"};
        lp_report_take(&report, "timeline", timeline_of(lanes[i]));

        const char *dir = draw_all(&report);
        check_shows(dir, "timeline.svg", "|7|Busy CPUs|");
        check_shows(dir, "timeline_ipc.svg", "(IPC)");
        check_shows(dir, "timeline_misses.svg", "page faults per second");
    }
}

static void add_job(lp_report *report, int ranks)
{
    lp_table *times = numbers_of("rank compute_seconds_est mpi_seconds_est openmp_seconds_est "
                                 "gpu_wait_seconds_est kernel_seconds_est pool_wait_seconds_est "
                                 "ipc ipc_low ipc_high");
    lp_table *heat = numbers_of("rank seconds_est"), *bytes = numbers_of("rank peer ranks_each b");
    lp_table_add_column(heat, (lp_column){"function", .type = LP_TEXT});
    lp_table_add_column(heat, (lp_column){"file", .type = LP_TEXT});

    for (int rank = 0; rank < ranks; rank++) {
        ADD_ROW(times, rank, 86000 + rank, 9000, 9000, 9000, 9000, 9000, 1.5, 1.4, 1.6);
        ADD_ROW(bytes, rank, (rank + 1) % ranks, 1, 1e9 * (rank + 1));
        ADD_ROW(heat, rank, 86000 + rank);
        put(heat, "function", lp_text(FUNCTION));
        put(heat, "file", lp_text(FILE_NAME));
    }
    lp_report_take(report, "ranks", times);
    lp_report_take(report, "rank_functions", heat);
    lp_report_take(report, "mpi_matrix", bytes);
}

static void add_calls(lp_report *report)
{
    lp_table *sizes = numbers_of("message_size mpi_calls mpi_sent_bytes mpi_ns");
    ADD_ROW(sizes, 0, 999e9, 0, 888e9);
    lp_report_take(report, "mpi_sizes", sizes);

    lp_table *calls = numbers_of("mpi_calls mpi_ns mpi_wait_ns");
    lp_table_add_column(calls, (lp_column){"mpi_call", .type = LP_TEXT});
    for (int i = 0; i < 2; i++) {
        ADD_ROW(calls, 999e9, 888e12, i == 0 ? 1e12 : NAN);
        put(calls, "mpi_call", lp_text("MPI_Ineighbor_alltoallw_init_c"));
    }
    lp_report_take(report, "mpi_time", calls);

    lp_table *steps = numbers_of("step ranks seconds parallel_efficiency load_balance "
                                 "communication_efficiency serialisation_efficiency "
                                 "transfer_efficiency thread_efficiency");
    lp_table_add_column(steps, (lp_column){"command", .type = LP_TEXT});
    for (int step = 1; step <= 2; step++) {
        ADD_ROW(steps, step, 4096, 86400, 1, 1, 0.7, NAN, 0.5, 1);
        put(steps, "command", lp_text(COMMAND));
    }
    lp_report_take(report, "efficiency", steps);
}

static void jobs_small_and_large(void)
{
    static const int ranks[] = {2, 4096};
    for (size_t i = 0; i < G_N_ELEMENTS(ranks) && has_gnuplot(); i++) {
        g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(lp_profile_rank));
        g_auto(lp_report) report = new_report();
        report.profile = &(lp_profile){.ranks = none};
        add_job(&report, ranks[i]);
        add_calls(&report);

        const char *dir = draw_all(&report);
        check_shows(dir, "ranks.svg", "|Waiting in thread pools|Mean compute|");
        check_shows(dir, "rank_ipc.svg", "|Rank|");
        check_shows(dir, "rank_functions.svg", "|Mean|Most|");
        check_shows(dir, "mpi_matrix.svg", "|Sending rank|");
        check_shows(dir, "mpi_sizes.svg", "|Time in MPI|888 s|");
        check_shows(dir, "mpi_time.svg", "|Waiting|Transfer|Not told apart|");
        check_shows(dir, "efficiency.svg", "Step 2, 4096 ranks");
    }
}

/* The straight lines within the plots. */
static unsigned count_segments(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL), *svg = NULL;
    const char *at = g_file_get_contents(path, &svg, NULL, NULL) ? svg : "";
    unsigned count = 0;

    while ((at = strstr(at, "id=\"gnuplot_plot_")))
        for (const char *end = strstr(at, "\n\t</g>"); at < end; at++)
            count += at[0] == 'L' && g_ascii_isdigit(at[1]);
    return count;
}

static void no_curve_crosses_a_pause(void)
{
    if (!has_gnuplot())
        return;

    lp_table *heap = numbers_of("time seconds rank heap_bytes");
    lp_table *counts = lp_table_new();
    lp_table_add_column(counts, (lp_column){"time", LP_REAL, .role = LP_ROLE_KEY});
    lp_table_add_column(counts, (lp_column){"seconds", LP_REAL, .role = LP_ROLE_KEY});
    lp_table_add_column(counts, (lp_column){"faults", LP_INTEGER, .role = LP_ROLE_FIGURE});
    lp_table_add_column(counts, (lp_column){"region", LP_TEXT, .role = LP_ROLE_KEY});

    /* Two series of steps 0 to 2, 5 and 6, and 8 and 9. Step 7 has a row without a value. */
    for (int series = 0; series < 2; series++) {
        for (int step = 0; step < 10; step++) {
            if (step == 3 || step == 4)
                continue;
            double amount = step == 7 ? NAN : 1e6 * (1 + series + step % 2 * 3);
            ADD_ROW(heap, 2000 * step, 2000, 4094 + series, amount);
            ADD_ROW(counts, step, 1, amount);
            put(counts, "region", lp_text(series ? FUNCTION : "set-up"));
        }
    }

    g_auto(lp_report) report = new_report();
    report.paused = TRUE;
    lp_report_take(&report, "heap_size", heap);
    lp_report_take(&report, "counts", counts);

    const char *dir = draw_all(&report);
    check_shows(dir, "heap_size.svg", "|rank 4094|rank 4095|");
    check_shows(dir, "intervals.svg", "|region set-up|");
    CHECK_EQUAL(count_segments(dir, "heap_size.svg"), 2 * 4);
    CHECK_EQUAL(count_segments(dir, "intervals.svg"), 2 * 4);
}

static void a_topic_with_four_values(void)
{
    static const lp_topic_kind kind = {.name = "mpi_lines",
                                       .title = "MPI calls by line",
                                       .by = "line,mpi_call",
                                       .values = {{"mpi_ns", "time"},
                                                  {"mpi_wait_ns", "Waiting"},
                                                  {"mpi_calls", "Allocations"},
                                                  {"mpi_sent_bytes", "Sent"}}};
    if (!has_gnuplot())
        return;

    g_autoptr(lp_table) table = table_of("file #line function module mpi_call");
    add_numbers(table, "mpi_ns mpi_wait_ns mpi_calls mpi_sent_bytes");
    add_place(table, (place){FUNCTION, FILE_NAME, 12345, 1, 1, 0, 0});
    put(table, "mpi_call", lp_text("MPI_Neighbor_alltoallw"));
    for (unsigned i = 0; i < 4; i++)
        put(table, kind.values[i].column, lp_number(888));

    g_autoptr(GArray) topics = g_array_new(FALSE, FALSE, sizeof(lp_topic));
    g_array_append_vals(topics, &(lp_topic){.kind = &kind, .table = table}, 1);
    g_auto(lp_report) report = new_report();
    report.topics = topics;
    check_shows(draw_all(&report), "mpi_lines.svg", "|MPI_Neighbor_alltoallw in ");
}

/* `variables` are those that plots/figures/diff_plots.c would set, beyond the names. */
static void check_comparison(const char *name, const lp_table *table, const char *variables,
                             const char *text)
{
    g_autoptr(GString) script = g_string_new(variables);
    g_string_append(script, "\nipc = 'ipc'; restated = ' '; caption = ''; finding_end = ''\n");
    lp_script_set_text(script, "command", COMMAND);
    lp_script_set_text(script, "finding", COMMAND);
    lp_script_set_text(script, "name_1", "MomentumWorkspace::accumulate_momentum<…>");
    g_string_append(script, "name_2 = name_1; detail_1 = name_1\n");

    const char *dir = lp_test_scratch(name);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(lp_destination) to = lp_destination_open(dir, "diff", NULL);
    REQUIRE(to && lp_figure_write(name, table, script->str, to, warnings, NULL) &&
            lp_destination_publish(to, LP_PUBLIC, warnings, NULL));

    g_autofree char *svg = g_strconcat(name, ".svg", NULL);
    check_shows(dir, svg, text);
}

static void comparisons(void)
{
    if (!has_gnuplot())
        return;

    g_autoptr(lp_table) diff = numbers_of("t_base t_new t_change_low t_change_high");
    ADD_ROW(diff, 1e9, 9e12, 1, 2);
    check_comparison("diff", diff,
                     "measure = 't'; is_time = 1; repeated = 0; rows = '0'\n"
                     "change_1 = '+99999%'; verdict_1 = 'within noise'",
                     "|+99999%|within noise|");

    g_autoptr(lp_table) scaling =
        numbers_of("workers speedup efficiency parallel_efficiency load_balance "
                   "serialisation_efficiency transfer_efficiency thread_efficiency");
    for (int point = 0; point < 17; point++)
        ADD_ROW(scaling, 1 << point, pow(1.8, point), pow(0.9, point), 0.5, 0.9, 0.9, 0.9, 0.9);
    check_comparison("scaling", scaling, "rows = '0 0'; points = 17",
                     "|1|4|16|64|256|1024|4096|16384|");
    check_comparison("scaling_efficiency", scaling, "points = 17", "|Load balance|");
}

TEST_MAIN(TEST(the_judge_finds_each_fault), TEST(code_with_every_event_and_share),
          TEST(timelines_have_a_scale), TEST(jobs_small_and_large), TEST(no_curve_crosses_a_pause),
          TEST(a_topic_with_four_values), TEST(comparisons))
