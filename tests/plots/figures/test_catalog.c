/* What follows from one row of the catalog: its table, its drawing and its part of the page. */
#include "plots/figures/drawing/gnuplot.h"
#include "plots/figures/figures.h"
#include "plots/figures/variables/code.h"
#include "plots/html/html.h"
#include "tests/analysis/jobs.h"
#include "tests/plots/drawing.h"

static gboolean never(G_GNUC_UNUSED const lp_summary *summary)
{
    return FALSE;
}

static told *two_ranks(const char *job)
{
    for (int i = 0; i < 2; i++) {
        made_rank r = {job, i, 2, .host = "node"};
        start_rank(&r);
        spend(&r, (stint){i == 0 ? 30 : 90, .ipc = 2});
        end_rank(&r, ENDED);
    }
    return tell(job);
}

static void write_report(const lp_figure *catalog, const lp_summary *summary)
{
    g_auto(lp_report) report = lp_report_of_summary(summary);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(lp_destination) to =
        lp_destination_open(lp_test_scratch("out"), LP_REPORT_SET, &error);
    gboolean written = to && lp_figures_ask(catalog, &report, &error) &&
                       lp_figures_write(catalog, &report, to, warnings, &error) &&
                       lp_html_write(catalog, &report, to, &error) &&
                       lp_destination_publish(to, LP_PUBLIC, warnings, &error);
    CHECK(written, "%s", MESSAGE(error));
}

static char *text_of(const char *name)
{
    char *text = NULL;
    CHECK(g_file_get_contents(lp_test_scratch(name), &text, NULL, NULL), "%s is missing", name);
    return text ? text : g_strdup("");
}

static void a_row_gives_a_table_and_a_section_while_it_applies(void)
{
    g_autoptr(told) t = two_ranks("table");
    lp_figure catalog[] = {{.name = "shares", .query = {.by = "rank"}, .caption = "By rank"}, {0}};
    write_report(catalog, t->summary);

    g_autoptr(GPtrArray) rows = lp_test_read_csv(lp_test_scratch("out/shares.csv"));
    REQUIRE(rows->len == 2);
    CHECK_TEXT(g_hash_table_lookup(rows->pdata[0], "rank"), "1");
    CHECK_NEAR(g_ascii_strtod(g_hash_table_lookup(rows->pdata[0], "percent"), NULL), 75, 0.01);
    g_autofree char *page = text_of("out/index.html");
    CHECK_CONTAINS(page, "{\"name\":\"shares\",\"caption\":\"By rank\",\"image\":null");

    catalog[0].applies = never;
    write_report(catalog, t->summary);
    CHECK(!g_file_test(lp_test_scratch("out/shares.csv"), G_FILE_TEST_EXISTS), "the table stays");
    g_autofree char *later_page = text_of("out/index.html");
    CHECK(!strstr(later_page, "By rank"), "the section stays");
    CHECK_CONTAINS(later_page, "\"figures\":[]");
}

static void a_section_shows_the_drawing(void)
{
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot) {
        lp_test_skip("gnuplot is not installed");
        return;
    }
    g_autoptr(told) t = two_ranks("drawn");
    const lp_figure catalog[] = {
        {.name = "functions", .variables = lp_preamble_functions, .caption = "Hottest"}, {0}};
    write_report(catalog, t->summary);

    g_autoptr(drawing) seen = drawing_read(lp_test_scratch("out"), "functions.svg");
    CHECK_CONTAINS(seen->text->str, "|100.0%|");
    g_autofree char *svg = text_of("out/functions.svg"), *page = text_of("out/index.html");
    g_autofree char *encoded = g_base64_encode((const unsigned char *)svg, strlen(svg));
    CHECK(strstr(page, encoded), "the page lacks the drawing");
}

TEST_MAIN(TEST(a_row_gives_a_table_and_a_section_while_it_applies),
          TEST(a_section_shows_the_drawing))
