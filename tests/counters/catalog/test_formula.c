#include "counters/catalog/formula.h"
#include "tests/unit.h"

#include <math.h>

/* With a = 12, b = 3, zero = 0, and any other name unmeasured. */
static double value_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_formula) formula = lp_formula_parse(text, &error);
    CHECK(formula, "%s", MESSAGE(error));
    if (!formula)
        return INFINITY;
    const GPtrArray *names = lp_formula_names(formula);
    g_autofree double *values = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        values[i] = g_str_equal(name, "a")      ? 12
                    : g_str_equal(name, "b")    ? 3
                    : g_str_equal(name, "zero") ? 0
                                                : NAN;
    }
    return lp_formula_evaluate(formula, values);
}

static void check_refused(const char *text, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_formula) formula = lp_formula_parse(text, &error);
    CHECK(!formula, "'%s' was accepted", text);
    CHECK_CONTAINS(MESSAGE(error), cause);
}

static void arithmetic_has_the_usual_rules(void)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"a + b * 2", 18}, {"(a + b) * 2", 30}, {"a - b - 1", 8},    {"a / b / 2", 2},
        {"-a + b", -9},    {"a * -b", -36},     {"a - -(b)", 15},    {" 1e3*b\t", 3000},
        {".5 * a", 6},     {"min(a, b)", 3},    {"MAX (b, a/2)", 6}, {"max(0, min(1, b - a))", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        CHECK_EQUAL(value_of(cases[i].text), cases[i].value);
    CHECK(!signbit(value_of("-zero")), "a table would show -0");
}

static void what_is_unknown_stays_unknown(void)
{
    static const char *const cases[] = {"a / zero",       "zero / zero", "1 / (1 / zero)",
                                        "absent",         "0 * absent",  "min(a, absent)",
                                        "max(absent, a)", "1e308 * a"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        CHECK(isnan(value_of(cases[i])), "%s has a value", cases[i]);
}

static void names_are_listed_once_in_order(void)
{
    g_autoptr(lp_formula) formula = lp_formula_parse("L2_x / (min + L2_x) * max(_y, min)", NULL);
    REQUIRE(formula && lp_formula_names(formula)->len == 3);
    CHECK_TEXT(lp_formula_names(formula)->pdata[0], "L2_x");
    CHECK_TEXT(lp_formula_names(formula)->pdata[1], "min");
    CHECK_TEXT(lp_formula_names(formula)->pdata[2], "_y");
}

static void errors_point_at_the_column(void)
{
    static const char *const cases[][2] = {
        {"", "column 1: expected a name"},
        {"a +", "column 4: expected a name"},
        {"(a", "column 3: expected ')'"},
        {"a)", "column 2: expected an operator"},
        {"2a", "column 2: expected an operator"},
        {"min(a)", "column 6: expected ','"},
        {"1 + log(a)", "column 5: the only functions"},
        {"a ^ b", "\n  a ^ b\n    ^"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_refused(cases[i][0], cases[i][1]);
}

static void depth_and_length_are_limited(void)
{
    g_autoptr(GString) nested = g_string_new("a");
    for (unsigned i = 0; i < LP_FORMULA_MAX_DEPTH; i++)
        g_string_append(g_string_prepend(nested, "("), ")");
    CHECK_EQUAL(value_of(nested->str), 12);
    check_refused(g_string_append(g_string_prepend(nested, "("), ")")->str, "more than 64 deep");

    g_autoptr(GString) sum = g_string_new(" 1");
    while (sum->len < LP_FORMULA_MAX_LENGTH)
        g_string_append(sum, "+1");
    CHECK_EQUAL(value_of(sum->str), LP_FORMULA_MAX_LENGTH / 2.0);
    check_refused(g_string_append(sum, " ")->str, "longer than 4096");
}

/* Writes a random expression and returns its value, which is a whole number that fits exactly. */
static double write_random(GRand *random, GString *text, unsigned depth)
{
    if (depth == 0) {
        int number = g_rand_int_range(random, -9, 10);
        g_string_append_printf(text, "%d", number);
        return number;
    }
    int form = g_rand_int_range(random, 0, 4);
    g_string_append(text, form == 3 ? "max(" : "(");
    double left = write_random(random, text, g_rand_int_range(random, 0, depth));
    g_string_append_c(text, "+-*,"[form]);
    double right = write_random(random, text, depth - 1);
    g_string_append_c(text, ')');
    const double results[] = {left + right, left - right, left * right, fmax(left, right)};
    return results[form];
}

static void random_expressions_keep_their_value(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < 500; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        double value = write_random(random, text, 4);
        CHECK(value_of(text->str) == value, "%s is %g", text->str, value);
    }
}

TEST_MAIN(TEST(arithmetic_has_the_usual_rules), TEST(what_is_unknown_stays_unknown),
          TEST(names_are_listed_once_in_order), TEST(errors_point_at_the_column),
          TEST(depth_and_length_are_limited), TEST(random_expressions_keep_their_value))
