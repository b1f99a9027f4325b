/* The input is what follows -e, a newline, and what follows -m. Nothing is opened. */
#include "counters/catalog/formula.h"
#include "counters/plan/metrics.h"
#include "counters/plan/period.h"
#include "counters/plan/schedule.h"
#include "tests/fuzz/support.h"

#include <math.h>

/* A driver's folder, as in sysfs. */
static void make_driver(void)
{
    static const char *const files[][2] = {
        {"format/event", "config:0-7,32-35"},
        {"format/umask", "config:8-15"},
        {"format/inv", "config:23"},
        {"format/cmask", "config:24-31"},
        {"format/ldlat", "config1:0-15"},
        {"events/cpu-cycles", "event=0x3c"},
        {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
    };
    lp_fuzz_start_afresh();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename("cpu", files[i][0], NULL);
        lp_fuzz_write(path, files[i][1], strlen(files[i][1]));
    }
}

static const lp_machine *made_up_machine(void)
{
    static lp_machine *machine;
    if (machine)
        return machine;
    g_setenv("LIBPFM_FORCE_PMU", "skx", TRUE);
    g_autoptr(lp_cpuset) cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_set(cpus, 0);
    make_driver();
    machine = lp_machine_detect(".", cpus);
    g_ptr_array_set_size(machine->pmus, 0);
    g_ptr_array_add(machine->pmus, (char *)g_intern_static_string("skx"));
    g_array_index(machine->kinds, lp_core_kind, 0).uarch =
        lp_catalog_uarch("GenuineIntel-6-55-4", NULL);
    return machine;
}

static void allow_all(G_GNUC_UNUSED lp_plan *plan, G_GNUC_UNUSED unsigned first)
{
}

static gboolean fits_four(G_GNUC_UNUSED const lp_plan *plan, const GPtrArray *events)
{
    return events->len <= 4;
}

static void evaluate(const char *text)
{
    g_autoptr(lp_formula) formula = text ? lp_formula_parse(text, NULL) : NULL;
    if (!formula)
        return;
    const GPtrArray *names = lp_formula_names(formula);
    g_autofree double *values = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++)
        values[i] = i;
    g_assert_false(isinf(lp_formula_evaluate(formula, values)));
    lp_formula_least_divisor(formula, values);
    g_autofree char *same = lp_formula_substitute(formula, names);
    g_assert_cmpstr(same, ==, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    char *metrics = text, *events = strsep(&metrics, "\n");
    evaluate(events);
    gboolean sampling = size % 2 != 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_plan) plan = lp_plan_new(made_up_machine(), sampling, FALSE);
    if ((*events && !lp_plan_add(plan, events, FALSE, &error)) ||
        (metrics && !lp_plan_add_metrics(plan, metrics, allow_all, FALSE, &error))) {
        g_assert_nonnull(error);
        return 0;
    }
    for (unsigned i = 0; i < plan->metrics->len; i++)
        evaluate(((const lp_metric *)plan->metrics->pdata[i])->formula);
    if (sampling)
        lp_choose_periods(plan, &(lp_period_options){.clock_hz = 3e9}, NULL);
    else
        lp_schedule_with(plan, TRUE, fits_four);
    return 0;
}
