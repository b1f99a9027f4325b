/* The layout of the summary's "What to fix". */
#include "plots/base/text.h"
#include "plots/console/fixes.h"
#include "tests/analysis/verdicts.h"

#include <stdlib.h>

static char *printed(const lp_findings *findings)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    lp_fixes_print(findings, out);
    fclose(out);
    return text;
}

static void a_fix_has_its_place_cause_and_saving(void)
{
    g_autoptr(judged_run) run =
        judge(VERDICTS({"strided-walk", 88, 30, 5}, {"", 120, 40, NAN}), NULL, 0);
    g_autofree char *text = printed(run->findings);
    g_autofree char *wanted = g_strdup_printf(
        "\n%-90scould save\n%-97s24%%\n%s\n%s\n", "What to fix",
        "1  up.c:88  Strided walk: q steps 8,000 B", "   sweep    Make i the inner loop.",
        "Near its bound: up.c:120 in sweep, with 40% of the time: q steps 8,000 B");
    CHECK_TEXT(text, wanted);
}

static void a_flat_profile_names_its_top_places(void)
{
    g_autoptr(judged_run) run =
        judge(VERDICTS({"scalar-loop", 10, 9, 2}, {"scalar-loop", 20, 8, 2},
                       {"scalar-loop", 30, 7, 2}, {"scalar-loop", 40, 6, 2}, {"division", 50, 9, 2},
                       {"atomics", 60, 8, 2}, {"math-calls", 70, 7, 2}),
              NULL, 0);
    g_autofree char *text = printed(run->findings);

    CHECK_CONTAINS(text, "1  up.c:10  4 scalar loops, 30%: here, up.c:20, up.c:30 and 1 more");
    CHECK_CONTAINS(text, "(3 of 4; report --findings has all)");
    CHECK(!strstr(text, "Math calls"), "a fourth is shown:%s", text);
}

static void long_texts_keep_to_the_screen(void)
{
    g_autoptr(judged_run) run = judge(VERDICTS({"strided-walk", 88, 100, INFINITY}), NULL, 0);
    lp_finding *finding = run->findings->all->pdata[0];
    g_autofree char *name = g_strnfill(300, 'n');
    finding->function = finding->file = name;
    for (unsigned i = 0; i < 5; i++) {
        g_autofree char *shorter = finding->evidence;
        finding->evidence = g_strconcat(shorter, " ", shorter, NULL);
    }

    g_autofree char *text = printed(run->findings);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        CHECK(lp_text_width(*line) <= LP_SCREEN_WIDTH, "too wide: %s", *line);
    CHECK_CONTAINS(text, "n…nnnnnnnnnnnnnn:88  Strided walk");
    CHECK_CONTAINS(text, " 100%\n");
}

TEST_MAIN(TEST(a_fix_has_its_place_cause_and_saving), TEST(a_flat_profile_names_its_top_places),
          TEST(long_texts_keep_to_the_screen))
