/* The input is an option's name, a NUL and its value, which is also taken for a quantity, a pattern
 * of names and a CPU's ID. After another NUL come a batch job's variables, a line each. */
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "cli/common/perf_options.h"
#include "counters/catalog/catalog.h"
#include "counters/pmu/cpu_id.h"
#include "tests/fuzz/support.h"

#include <math.h>

static void translate(const lp_perf_option *option, const char *name, const char *value)
{
    if (!option)
        return;

    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) operands = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    gboolean is_applied = lp_perf_option_apply(
        option, name, lp_perf_option_takes_value(option) ? value : NULL, words, operands, &error);
    g_assert_true(is_applied == !error);

    for (unsigned i = 0; i < words->len; i++)
        g_assert_true(g_str_has_prefix(words->pdata[i], "--"));
}

static void parse_quantities(const char *text)
{
    for (lp_quantity quantity = LP_TIME; quantity <= LP_PERCENT; quantity++) {
        double value = NAN;
        if (lp_parse_quantity("--option", text, quantity, 0, &value, NULL))
            g_assert_true(isfinite(value) && value >= 0);
    }
}

static void parse_cpu_id(const char *text)
{
    g_autofree char *id = lp_cpu_id_parse(text);
    if (!id)
        return;

    g_autofree char *again = lp_cpu_id_parse(id);
    g_assert_cmpstr(again, ==, id);
    lp_catalog_uarch(id, NULL);
}

static void fill_name(const char *pattern, const char *variables)
{
    g_auto(GStrv) environment = g_strsplit(variables, "\n", -1);
    g_autoptr(lp_batch) batch = lp_batch_detect(environment);
    g_assert_false(batch && batch->id && strchr(batch->id, '/'));

    lp_name_values values = {.job = "job", .batch = batch, .program = "app"};
    g_free(lp_name_from(pattern, &values));

    g_autofree char *escaped = lp_name_escape(pattern);
    g_autofree char *same = lp_name_from(escaped, &values);
    g_assert_cmpstr(same, ==, pattern);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const commands[] = {"record", "stat", "report", "annotate", "top", "diff"};
    lp_fuzz_start_afresh();
    g_auto(GStrv) pieces = lp_fuzz_pieces(data, size, 3);
    const char *name = pieces[0], *value = pieces[1];

    for (size_t i = 0; i < G_N_ELEMENTS(commands) && *name == '-'; i++) {
        translate(lp_perf_option_find(commands[i], name), name, value);
        translate(lp_perf_option_by_value(commands[i], name, value), name, value);
    }
    lp_perf_command_advice(name);

    parse_quantities(value);
    parse_cpu_id(value);
    fill_name(value, pieces[2]);
    return 0;
}
