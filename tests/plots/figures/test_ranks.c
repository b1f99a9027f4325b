/* What gnuplot and the terminal show of a job. */
#include "plots/console/summary.h"
#include "plots/figures/drawing/gnuplot.h"
#include "tests/analysis/jobs.h"
#include "tests/plots/drawing.h"
#include "tests/plots/folders.h"
#include "tests/plots/profiles.h"

/* Rank 2 computes for 90 ms at half the IPC of the others, which compute for 30 and then spin. */
static told *uneven(const char *job, int ranks, int size)
{
    for (int i = 0; i < ranks; i++) {
        made_rank r = {job, i, size, .host = "a \"b\", c"};
        start_rank(&r);
        spend(&r, (stint){i == 2 ? 90 : 30, .ipc = i == 2 ? 1 : 2});
        spend(&r, (stint){i == 2 ? 0 : 60, MPI_MODULE, .ipc = 3});
        end_rank(&r, ENDED);
    }
    return tell(job);
}

/* FALSE after a skip. */
static gboolean draw(const lp_report *report, const char *dir)
{
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot) {
        lp_test_skip("gnuplot is not installed");
        return FALSE;
    }
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    CHECK(write_figures(report, dir, warnings, NULL), "cannot write %s", dir);
    CHECK_TEXT(warnings->len > 0 ? warnings->pdata[0] : "", "");
    return TRUE;
}

static unsigned darkest_cells(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, "rank_functions.svg", NULL), *svg = NULL;
    if (!g_file_get_contents(path, &svg, NULL, NULL))
        return 0;
    g_auto(GStrv) pieces = g_strsplit(svg, "<polygon fill = 'rgb(  6,  47,  79)'", -1);
    return g_strv_length(pieces) - 1;
}

static void one_slow_rank_shows_among_few_and_many(void)
{
    static const struct {
        int ranks;
        unsigned compute_bars;
        const char *bars, *heat;
    } cases[] = {
        {4, 4, "mean 0.045 s, most 0.090 s on rank 2",
         "|solve_x|recordings.h|0.045|0.090|[other compute]|0.000|0.000|[waiting in MPI]|0.045|"},
        {301, 2 * 151, "the slowest of 2 ranks", "|solve_x|recordings.h|0.030|0.090|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(told) t = uneven(i ? "many" : "few", cases[i].ranks, cases[i].ranks);
        g_auto(lp_report) report = lp_report_of_summary(t->summary);
        REQUIRE(lp_figures_ask(lp_figure_catalog, &report, NULL));
        const char *dir = lp_test_scratch("report");
        if (!draw(&report, dir))
            return;
        g_autoptr(drawing) bars = drawing_read(dir, "ranks.svg");
        CHECK_CONTAINS(bars->text->str, cases[i].bars);
        CHECK_CONTAINS(bars->text->str, "|Compute|Waiting in MPI|Mean compute|");
        CHECK_EQUAL(bars->widths->len, cases[i].compute_bars + 1); /* and the legend's */
        g_autoptr(drawing) ipc = drawing_read(dir, "rank_ipc.svg");
        CHECK_EQUAL(ipc->points, cases[i].ranks);
        CHECK_CONTAINS(ipc->text->str, ": 1.00 on rank 2.");
        g_autoptr(drawing) map = drawing_read(dir, "rank_functions.svg");
        CHECK_CONTAINS(map->text->str, cases[i].heat);
        CHECK_EQUAL(darkest_cells(dir), 1);
        g_autoptr(drawing) hottest = drawing_read(dir, "functions.svg");
        CHECK_CONTAINS(hottest->text->str, "|waiting in MPI, libmpi.so.40|");
        CHECK_EQUAL(hottest->points, 1);
    }
}

static void many_hosts_are_drawn_as_the_busiest(void)
{
    g_autoptr(profile) made = profile_new();
    for (int host = 0; host < 100; host++) {
        g_autofree char *name = g_strdup_printf("n%d", host);
        add_host(made->cores, name, 16, host == 61 ? 2 : 1, 1.5);
    }
    const char *dir = lp_test_scratch("hosts");
    if (!draw(&made->report, dir))
        return;
    g_autoptr(drawing) cores = drawing_read(dir, "cores.svg");
    CHECK_CONTAINS(cores->text->str, "|Host|n61|");
    CHECK_CONTAINS(cores->text->str, "The busiest of 100 hosts");
    CHECK_EQUAL(cores->widths->len, 16);
}

static void the_summary_leads_with_missing_ranks_and_folds_waiting(void)
{
    g_autoptr(told) t = uneven("printed", 4, 6);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    lp_summary_print(t->summary, FALSE, out);
    fclose(out);
    CHECK(g_str_has_prefix(text, "Warning: ranks 4-5 are missing"), "%s", text);
    CHECK(strstr(text, "missing") == g_strrstr(text, "missing"), "%s", text);
    CHECK(g_regex_match_simple("50.0% +\\[waiting in MPI\\]\n", text, 0, 0), "%s", text);
    CHECK(!strstr(text, "libmpi"), "%s", text);
    free(text);
}

TEST_MAIN(TEST(one_slow_rank_shows_among_few_and_many), TEST(many_hosts_are_drawn_as_the_busiest),
          TEST(the_summary_leads_with_missing_ranks_and_folds_waiting))
