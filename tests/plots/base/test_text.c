#include "analysis/base/table.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "tests/unit.h"

#include <math.h>

static void counts_are_grouped(void)
{
    static const struct {
        double count;
        const char *text;
    } cases[] = {
        {0, "0"},         {-0.2, "0"},           {999, "999"},
        {999.5, "1,000"}, {-123456, "-123,456"}, {12e12, "12,000,000,000,000"},
        {NAN, "-"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = lp_count_text(cases[i].count);
        CHECK_TEXT(text, cases[i].text);
    }
}

static void text_is_shortened_by_columns(void)
{
    static const struct {
        char *(*shorten)(const char *, unsigned);
        const char *text;
        unsigned width;
        const char *wanted;
    } cases[] = {
        {lp_shorten, "stencil", 7, "stencil"},
        {lp_shorten, "stencil", 6, "stenc…"},
        {lp_shorten, "stencil", 1, "…"},
        {lp_shorten, "stencil", 0, ""},
        {lp_shorten, "éééé", 3, "éé…"},
        {lp_shorten, "計算計算", 4, "計…"},
        {lp_shorten, "a\xff", 4, "a\ufffd"},
        {lp_shorten_path, "/a/very/long/folder/heat.c", 8, "heat.c"},
        {lp_shorten_function, "f<int>(int, int)", 16, "f<int>(int, int)"},
        {lp_shorten_function, "f<int>(int, int) const", 16, "f<int>(…) const"},
        {lp_shorten_function, "map<pair<int, int>, int>::at(int)", 26, "map<pair<…>, int>::at(…)"},
        {lp_shorten_function, "map<pair<int, int>, int>::at(int)", 16, "map<…>::at(…)"},
        {lp_shorten_function, "box<long double>::operator<<(int)", 22, "box<…>::operator<<(…)"},
        {lp_shorten_function, "p<long double>::operator()(int)", 20, "p<…>::operator()(…)"},
        {lp_shorten_function, "outer::middle::inner::run()", 16, "…::inner::run()"},
        {lp_shorten_function, "a_long_name_in_plain_c", 8, "a_long_…"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = cases[i].shorten(cases[i].text, cases[i].width);
        CHECK_TEXT(text, cases[i].wanted);
    }
}

static void check_wrapped(const char *text, const char *wanted)
{
    g_autofree char *printed = NULL;
    size_t size;
    FILE *out = open_memstream(&printed, &size);
    lp_print_wrapped(out, text);
    fclose(out);
    CHECK_TEXT(printed, wanted);
}

static void lines_wrap_at_the_screen_width(void)
{
    g_autofree char *word = g_strnfill(96, 'w');
    g_autofree char *text = g_strdup_printf("  é %s a  b %s%s c\nd\n", word, word, word);
    g_autofree char *wanted = g_strdup_printf("  é %s\n  a  b\n  %s%s\n  c\nd\n", word, word, word);
    check_wrapped(text, wanted);
    check_wrapped("", "\n");
}

TEST_MAIN(TEST(counts_are_grouped), TEST(text_is_shortened_by_columns),
          TEST(lines_wrap_at_the_screen_width))
