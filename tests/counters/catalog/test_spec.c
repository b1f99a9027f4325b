/* The syntax of one item of -e. */
#include "counters/catalog/spec.h"
#include "tests/unit.h"

static void items_split_into_their_parts(void)
{
    static const struct {
        const char *item, *label, *text, *base, *selector;
        uint64_t period;
    } cases[] = {
        {"cycles", NULL, "cycles", "cycles", "cycles", 0},
        {" my c = cycles : u @ 1000 ", "my_c", "cycles:u", "cycles", "cycles", 1000},
        {"A:MASK:c=1:i:k", NULL, "A:MASK:c=1:i:k", "A:MASK", "A:MASK:c=1:i", 0},
        {"A:u:MASK", NULL, "A:u:MASK", "A:MASK", "A:MASK", 0},
        {"x=skx::A:BB:c=2@7", "x", "skx::A:BB:c=2", "skx::A:BB", "skx::A:BB:c=2", 7},
        {"perf::k", NULL, "perf::k", "perf::k", "perf::k", 0},
        {"r1c0@9223372036854775807", NULL, "r1c0", "r1c0", "r1c0", G_MAXINT64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_spec) spec = lp_spec_parse(cases[i].item, NULL);
        REQUIRE(spec);
        CHECK_TEXT(spec->label, cases[i].label);
        CHECK_TEXT(spec->text, cases[i].text);
        CHECK_TEXT(spec->base, cases[i].base);
        CHECK_TEXT(spec->selector, cases[i].selector);
        CHECK(spec->period == cases[i].period, "the period of %s", cases[i].item);
    }
}

static void modes_and_precision_are_read_in_any_case(void)
{
    static const struct {
        const char *item;
        gboolean user, kernel;
        unsigned precise;
    } cases[] = {
        {"e", 0, 0, 0},      {"e:u", 1, 0, 0},     {"e:K", 0, 1, 0},
        {"e:ukpp", 1, 1, 2}, {"e:p:U:p", 1, 0, 2}, {"e:PP", 0, 0, 2},
        {"e:uP", 1, 0, 3},   {"e:ppppp", 0, 0, 3}, {"e:UOPS", 0, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_spec) spec = lp_spec_parse(cases[i].item, NULL);
        CHECK(spec && spec->user == cases[i].user && spec->kernel == cases[i].kernel &&
                  spec->precise == cases[i].precise,
              "%s", cases[i].item);
    }
}

static void malformed_items_are_refused_with_the_cause(void)
{
    static const char *const cases[][2] = {
        {"", "name is missing"},       {"  ", "name is missing"},
        {"x=", "name is missing"},     {"@5", "name is missing"},
        {":u", "name is missing"},     {"e:", "last colon"},
        {"=e", "start with a letter"}, {"1x=e", "start with a letter"},
        {"e@", "whole number"},        {"e@0", "whole number"},
        {"e@-1", "whole number"},      {"e@1e6", "whole number"},
        {"e@1@2", "whole number"},     {"e@9223372036854775808", "whole number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_spec) spec = lp_spec_parse(cases[i][0], &error);
        CHECK(!spec, "'%s' was accepted", cases[i][0]);
        CHECK_CONTAINS(MESSAGE(error), cases[i][1]);
    }
}

static void length_is_limited(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *item = g_strnfill(LP_SPEC_MAX_LENGTH + 1, 'a');
    g_autoptr(lp_spec) longest = lp_spec_parse(item + 1, NULL);
    g_autoptr(lp_spec) too_long = lp_spec_parse(item, &error);
    CHECK(longest && !too_long, "the limit is misplaced");
    CHECK_CONTAINS(MESSAGE(error), "longer than 1024");

    g_autofree char *group = g_strdup_printf("{%s}:u", item + 1);
    g_autoptr(GPtrArray) grown = lp_spec_parse_list(group, NULL);
    CHECK(!grown, "a group's modifiers took it over the limit");
}

static void column_names_keep_letters_and_digits(void)
{
    static const char *const cases[][2] = {
        {"cache-misses", "cache_misses"},
        {"skx::A.b:c=1", "skx_A_b_c_1"},
        {"a__ -b", "a_b"},
        {"--a--", "_a_"},
        {"gr\xc3\xb6\xc3\x9f"
         "e",
         "gr_e"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *column = lp_column_name(cases[i][0]);
        CHECK_TEXT(column, cases[i][1]);
    }
}

TEST_MAIN(TEST(items_split_into_their_parts), TEST(modes_and_precision_are_read_in_any_case),
          TEST(malformed_items_are_refused_with_the_cause), TEST(length_is_limited),
          TEST(column_names_keep_letters_and_digits))
