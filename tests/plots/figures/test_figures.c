/* What the real gnuplot draws. */
#include "plots/figures/drawing/gnuplot.h"
#include "tests/plots/drawing.h"
#include "tests/plots/folders.h"
#include "tests/plots/profiles.h"

#include <stdio.h>

/* The folder, or NULL after a skip. */
static const char *draw(const profile *made, const char *name)
{
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot) {
        lp_test_skip("gnuplot is not installed");
        return NULL;
    }
    const char *dir = lp_test_scratch(name);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    CHECK(write_figures(&made->report, dir, warnings, NULL), "cannot write %s", dir);
    CHECK_TEXT(warnings->len > 0 ? warnings->pdata[0] : "", "");
    return dir;
}

static double width_ratio(const drawing *seen, unsigned bar, unsigned other)
{
    return g_array_index(seen->widths, double, bar) / g_array_index(seen->widths, double, other);
}

static profile *stencil(void)
{
    profile *made = profile_new();
    profile_add(made, (place){"columns", "/src/stencil.c", 41, 60, 0.32, 2e9, 0});
    profile_add(made, (place){"rows", "/src/stencil.c", 29, 30, 2.1, 6e9, 0});
    profile_add(made, (place){"memmove", NULL, NAN, 10, NAN, 0, 500});
    return made;
}

static void bars_and_points_show_the_table(void)
{
    g_autoptr(profile) made = stencil();
    made->report.skid = TRUE;
    const char *dir = draw(made, "stencil");
    if (!dir)
        return;
    g_autoptr(drawing) lines = drawing_read(dir, "lines.svg");
    CHECK_CONTAINS(lines->text->str, "|stencil.c:41|columns|60.0%|stencil.c:29|rows|30.0%|memmove|"
                                     "libsolver.so.3 (no line)|10.0%|");
    CHECK_CONTAINS(lines->text->str, "|0.32|2.10|–|");
    CHECK_CONTAINS(lines->text->str, "skid");
    CHECK_EQUAL(lines->points, 2);
    REQUIRE(lines->widths->len == 3);
    CHECK_NEAR(width_ratio(lines, 0, 2), 6, 0.1);
    CHECK_NEAR(width_ratio(lines, 1, 2), 3, 0.1);
    g_autoptr(drawing) functions = drawing_read(dir, "functions.svg");
    CHECK_CONTAINS(functions->text->str, "|columns|stencil.c|60.0%|");
    CHECK_CONTAINS(functions->text->str, "|Share of cycles (%)|");
}

static void each_miss_has_its_own_ranking(void)
{
    g_autoptr(profile) made = stencil();
    for (int line = 1; line <= 200; line++)
        add_place(made->lines,
                  (place){"cold", "/cold.c", line, 0.001, NAN, 0, line == 150 ? 1500 : 0});
    const char *dir = draw(made, "misses");
    if (!dir)
        return;
    g_autoptr(drawing) misses = drawing_read(dir, "misses.svg");
    CHECK_CONTAINS(misses->text->str, "|Cache misses (L3): MEM_LOAD_RETIRED:L3_MISS, in billions|"
                                      "stencil.c:29|rows|6.0 G (75.0%)|stencil.c:41|");
    CHECK_CONTAINS(misses->text->str, "|cold.c:150|cold|1500 (75.0%)|memmove|");
    REQUIRE(misses->widths->len == 4);
    CHECK_NEAR(width_ratio(misses, 0, 1), 3, 0.05);
}

static void unmeasured_values_are_not_drawn(void)
{
    g_autoptr(profile) made = profile_new();
    profile_add(made, (place){"spin", "/spin.c", 3, 100, NAN, NAN, NAN});
    put(made->lines, "page_faults", lp_number(12));
    add_host(made->cores, "node", 2, 100, NAN);
    made->report.first = (lp_measure){"cpu_clock", "CPU time", NULL, LP_BY_SAMPLING};
    made->report.misses[1] = (lp_measure){"page_faults", "page faults", NULL, LP_BY_SAMPLING};
    const char *dir = draw(made, "timer");
    static const char *const names[] = {"functions.svg", "lines.svg", "cores.svg", "misses.svg"};
    for (size_t i = 0; dir && i < G_N_ELEMENTS(names); i++) {
        g_autoptr(drawing) seen = drawing_read(dir, names[i]);
        CHECK(!strstr(seen->text->str, "IPC") && !strstr(seen->text->str, "ache"), "%s", names[i]);
        CHECK_EQUAL(seen->points, 0);
        CHECK_CONTAINS(seen->text->str, i < 3 ? "|Share of CPU time (%)|" : "|12 (100.0%)|");
    }
}

static void every_cpu_is_drawn_in_its_group(void)
{
    static const struct {
        int cpus, hosts;
        const char *text;
    } cases[] = {
        {1, 1, "|CPU|0|Core|0|L3|0|NUMA|0|Package|0|Host|n0|"},
        {4, 1, "|CPU|0|2|1|3|Core|0|1|L3|0|"},
        {2, 2, "|Core|0|0|L3|0|0|NUMA|0|0|Package|0|0|Host|n0|n1|"},
        {256, 1, "|NUMA|0|1|2|3|4|5|6|7|Package|0|1|"},
        {64, 16, "|n14|n15|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(profile) made = profile_new();
        for (int host = 0; host < cases[i].hosts; host++) {
            g_autofree char *name = g_strdup_printf("n%d", host);
            add_host(made->cores, name, cases[i].cpus, 100.0 / cases[i].hosts, 1.5);
        }
        const char *dir = draw(made, "cores");
        if (!dir)
            return;
        g_autoptr(drawing) cores = drawing_read(dir, "cores.svg");
        CHECK_CONTAINS(cores->text->str, cases[i].text);
        CHECK_EQUAL(cores->points, made->cores->rows->len);
        CHECK_EQUAL(cores->widths->len, made->cores->rows->len);
    }
}

static void a_level_that_the_machine_lacks_has_no_band(void)
{
    g_autoptr(profile) made = profile_new();
    add_host(made->cores, "node", 1, 100, 1);
    put(made->cores, "l3", lp_number(NAN));
    const char *dir = draw(made, "flat");
    if (!dir)
        return;
    g_autoptr(drawing) cores = drawing_read(dir, "cores.svg");
    CHECK_CONTAINS(cores->text->str, "|Core|0|NUMA|0|");
}

static void text_stays_text(void)
{
    static const char *const texts[] = {
        "f<a, b>(x, y)",
        "operator\"\" _km(a, b)",
        "\"q\", \"r\"",
        "'''it's'' `echo x`'",
        "`echo x` @figure",
        "$1 100%s %d #x; y",
        "a\\nb\\101\\",
        "a\\\",b",
        "a_b^c{/Bold d}~e",
        "<&> &#x &amp; ]]>",
        "é計算",
        "=1+2",
        "\\U+221E",
        "#first",
        "NaN",
        "007",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = texts[i];
        g_autofree char *name = g_strdelimit(g_strdup(text), "/", '.');
        g_autofree char *path = g_strconcat("/src/é, b/", name, NULL);
        g_autofree char *plain_path = g_strconcat("/src/é/", name, NULL);
        g_autoptr(profile) made = profile_new();
        profile_add(made, (place){text, path, 7, 70, 1.25, 30, 0});
        profile_add(made, (place){"g", plain_path, 8, 30, 2.5, 10, 0});
        add_host(made->cores, text, 1, 100, 1);
        made->report.title = made->report.caption = made->report.misses[0].native = text;
        const char *dir = draw(made, "odd 'folder' `x`");
        if (!dir)
            return;
        g_autofree char *twice = g_strdup_printf("|%s|%s|", text, text);
        g_autofree char *rows = g_strdup_printf("|%s:7|%s|70.0%%|%s:8|g|30.0%%|", name, text, name);
        g_autofree char *axis = g_strdup_printf("(L3): %s|%s:7|%s|30 (75.0%%)|", text, name, text);
        g_autofree char *host = g_strdup_printf("|Host|%s|", text);
        g_autoptr(drawing) lines = drawing_read(dir, "lines.svg");
        g_autoptr(drawing) misses = drawing_read(dir, "misses.svg");
        g_autoptr(drawing) cores = drawing_read(dir, "cores.svg");
        CHECK_CONTAINS(lines->text->str, twice);
        CHECK_CONTAINS(lines->text->str, rows);
        CHECK_CONTAINS(lines->text->str, "|1.25|2.50|");
        CHECK_CONTAINS(misses->text->str, axis);
        CHECK_CONTAINS(cores->text->str, host);
    }
}

static void long_and_broken_text_is_made_to_fit(void)
{
    g_autoptr(profile) made = profile_new();
    g_autofree char *filler = g_strnfill(5000, 'x');
    g_autofree char *function = g_strdup_printf("std::map<%s>::find(%s)", filler, filler);
    g_autofree char *title = g_strconcat("sh -c a\nb\xff\xef\xbf\xbf", filler, NULL);
    profile_add(made, (place){function, filler, 1, 100, 1, 0, 0});
    made->report.title = title;
    const char *dir = draw(made, "long");
    if (!dir)
        return;
    g_autoptr(drawing) functions = drawing_read(dir, "functions.svg");
    CHECK_CONTAINS(functions->text->str, "|std::map<…>::find(…)|xxx");
    CHECK_CONTAINS(functions->text->str, "|sh -c a b\ufffd xxx");
    CHECK(functions->text->len < 1000, "%zu bytes of text", functions->text->len);
}

static void a_moved_script_reads_its_csv_by_column_name(void)
{
    g_autoptr(profile) made = stencil();
    const char *dir = draw(made, "before"), *moved = lp_test_scratch("after");
    if (!dir)
        return;
    REQUIRE(rename(dir, moved) == 0);
    g_file_set_contents(lp_test_scratch("after/functions.csv"),
                        "percent,ipc_high,ipc_low,ipc,module,file,function\n"
                        "80,,,,m,,first\n15,,,,m,,second\n5,,,,m,,third\n",
                        -1, NULL);
    g_autofree char *gnuplot = lp_gnuplot_find();
    REQUIRE(lp_gnuplot_run(gnuplot, moved, "functions.gp", NULL));
    g_autoptr(drawing) functions = drawing_read(moved, "functions.svg");
    CHECK_CONTAINS(functions->text->str, "|first|m|80.0%|second|m|15.0%|third|m|5.0%|");
}

static void the_users_settings_are_ignored(void)
{
    g_autoptr(profile) made = stencil();
    g_autofree char *home = g_strdup(g_get_home_dir());
    g_file_set_contents(lp_test_scratch(".gnuplot"), "output_format = 'pdf'\n", -1, NULL);
    g_setenv("HOME", lp_test_scratch(""), TRUE);
    const char *dir = draw(made, "settings");
    g_setenv("HOME", home, TRUE);
    if (dir)
        CHECK(!g_file_test(lp_test_scratch("settings/functions.pdf"), G_FILE_TEST_EXISTS),
              "~/.gnuplot was read");
}

TEST_MAIN(TEST(bars_and_points_show_the_table), TEST(each_miss_has_its_own_ranking),
          TEST(unmeasured_values_are_not_drawn), TEST(every_cpu_is_drawn_in_its_group),
          TEST(a_level_that_the_machine_lacks_has_no_band), TEST(text_stays_text),
          TEST(long_and_broken_text_is_made_to_fit),
          TEST(a_moved_script_reads_its_csv_by_column_name), TEST(the_users_settings_are_ignored))
