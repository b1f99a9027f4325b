/* Made-up loops under made-up ceilings, as the real gnuplot draws them. */
#include "analysis/summary/roofline.h"
#include "plots/figures/drawing/gnuplot.h"
#include "tests/plots/drawing.h"
#include "tests/plots/folders.h"
#include "tests/plots/profiles.h"

static const lp_roofs roofs = {80, {200, 100, NAN, 10}, 1};

static lp_table *new_loops(void)
{
    static const char *const figures[] = {"flops_per_byte", "bytes_per_iteration", "gflops_est"};
    lp_table *loops = table_of("loop function");
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        lp_table_add_column(loops, (lp_column){figures[i], LP_REAL, .decimals = 2});
    return loops;
}

static void add_loop(lp_table *loops, const char *name, double percent, double flops_per_byte,
                     double gflops)
{
    add_share(loops, percent, 1);
    put(loops, "loop", lp_text(name));
    put(loops, "function", lp_text("solve<double, `x`>"));
    put(loops, "flops_per_byte", lp_number(flops_per_byte));
    put(loops, "bytes_per_iteration", lp_number(isinf(flops_per_byte) ? 0 : 16));
    put(loops, "gflops_est", lp_number(gflops));
}

static void the_table_has_the_roofs_above_each_loop_with_a_rate(void)
{
    g_autoptr(lp_table) loops = new_loops();
    add_loop(loops, "/src/a.c:1", 40, 0.5, 4);
    add_loop(loops, "/src/unknown.c:2", 30, 0.5, NAN);
    add_loop(loops, "/src/integer.c:3", 20, 0, 0);
    add_loop(loops, "/src/registers.c:4", 9, INFINITY, 3);
    add_loop(loops, "/src/cold.c:5", 0.5, 0.5, 4);

    g_autoptr(lp_table) table = lp_roofline_table(loops, &roofs);
    REQUIRE(table->rows->len == 2);
    CHECK_EQUAL(lp_table_get(table, 0, "l1_roof_gflops").number, 80);
    CHECK_EQUAL(lp_table_get(table, 0, "l2_roof_gflops").number, 50);
    CHECK(lp_cell_is_empty(lp_table_get(table, 0, "l3_roof_gflops")), "L3 has a roof");
    CHECK_EQUAL(lp_table_get(table, 0, "memory_roof_gflops").number, 5);
    CHECK_TEXT(lp_table_get(table, 1, "loop").text, "/src/registers.c:4");
    CHECK_EQUAL(lp_table_get(table, 1, "peak_gflops").number, 80);
}

static void draw(const lp_table *loops, const char *dir)
{
    g_autoptr(lp_records) records = lp_records_new();
    const double limits[] = {roofs.peak_gflops, roofs.gb_per_s[0], roofs.gb_per_s[1], 0,
                             roofs.gb_per_s[3]};
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++)
        lp_records_put(records, LP_CEILING,
                       &(lp_ceiling_record){limit, 0, 1, (uint64_t)(limits[limit] * 1e9), "AVX"});
    lp_part part = {.records = records, .run = &(lp_run_record){0}};
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, &part);

    g_auto(lp_report) report = {.profile = &(lp_profile){.parts = parts},
                                .title = "./solver",
                                .first = {.column = "cycles", .label = "cycles"},
                                .ipc = "ipc"};
    lp_report_take(&report, "roofline", lp_roofline_table(loops, &roofs));
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    CHECK(write_figures(&report, dir, warnings, NULL), "cannot write %s", dir);
    CHECK_TEXT(warnings->len > 0 ? warnings->pdata[0] : "", "");
}

/* The places of the first `count` numbers in bold type with the size of those in the plot. */
static unsigned find_numbers(const char *svg, double (*places)[2], unsigned count)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "translate\\(([\\d.]+),([\\d.]+)\\)[^>]*font-size=\"11[^>]*bold[^>]*>\\s*<text>", 0, 0,
        NULL);
    g_autoptr(GMatchInfo) match = NULL;
    unsigned found = 0;
    for (g_regex_match(regex, svg, 0, &match); found < count && g_match_info_matches(match);
         g_match_info_next(match, NULL), found++) {
        for (int axis = 0; axis < 2; axis++) {
            g_autofree char *number = g_match_info_fetch(match, axis + 1);
            places[found][axis] = g_ascii_strtod(number, NULL);
        }
    }
    return found;
}

static void loops_in_one_spot_get_numbers_that_stand_apart(void)
{
    enum { LOOPS = 10 };
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot) {
        lp_test_skip("gnuplot is not installed");
        return;
    }

    g_autoptr(lp_table) loops = new_loops();
    add_loop(loops, "/src/\"pi\".c:4", 30, INFINITY, 3);
    for (int i = 1; i < LOOPS; i++)
        add_loop(loops, "/src/axpy.c:7", 10 - i, 0.125, 1.2);
    draw(loops, lp_test_scratch("crowd"));

    g_autoptr(drawing) seen = drawing_read(lp_test_scratch("crowd"), "roofline.svg");
    CHECK_CONTAINS(seen->text->str, "|Peak|80.0 GFLOP/s|L1|200 GB/s|L2|100 GB/s|Memory|10.0 GB/s|");
    CHECK_CONTAINS(seen->text->str, "|1|\"pi\".c:4|solve<double, `x`>|30.0%|3.0 GFLOP/s|");
    CHECK_CONTAINS(seen->text->str, "touches no memory");
    CHECK_EQUAL(seen->points, LOOPS);

    g_autofree char *svg = NULL;
    REQUIRE(g_file_get_contents(lp_test_scratch("crowd/roofline.svg"), &svg, NULL, NULL));
    double places[LOOPS][2];
    REQUIRE(find_numbers(svg, places, LOOPS) == LOOPS);
    for (int i = 0; i < LOOPS; i++)
        for (int j = 0; j < i; j++)
            CHECK(hypot(places[i][0] - places[j][0], places[i][1] - places[j][1]) > 14,
                  "%d is printed over %d", i + 1, j + 1);
}

TEST_MAIN(TEST(the_table_has_the_roofs_above_each_loop_with_a_rate),
          TEST(loops_in_one_spot_get_numbers_that_stand_apart))
