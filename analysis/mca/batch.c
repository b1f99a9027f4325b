#include "analysis/mca/batch.h"

#include "analysis/mca/program.h"
#include "analysis/mca/units.h"

#include <elf.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Each loop is given twice, the second time with twice as many copies of its body. The difference
 * is free of the cycles in which the pipeline fills and drains. The copies let short loops run for
 * long enough, without long ones costing much. */
enum { ROUNDS = 8, LEAST_INSTRUCTIONS = 48, TIMEOUT_MS = 10000 };

static unsigned copies_of(const lp_mca_listing *listing)
{
    return (LEAST_INSTRUCTIONS + listing->lines->len - 1) / listing->lines->len;
}

static void write_region(GString *input, unsigned number, const GPtrArray *lines, unsigned copies)
{
    g_string_append_printf(input, "# LLVM-MCA-BEGIN %u\n", number);
    for (unsigned i = 0; i < copies * lines->len; i++)
        g_string_append_printf(input, "%s\n", (const char *)lines->pdata[i % lines->len]);
    g_string_append(input, "# LLVM-MCA-END\n");
}

static char *input_for(const GArray *loops)
{
    GString *input = g_string_new(LP_MCA_LABEL ":\n");

    for (unsigned i = 0; i < loops->len; i++) {
        const lp_mca_listing *listing = g_array_index(loops, lp_mca_loop, i).listing;

        write_region(input, 2 * i, listing->lines, copies_of(listing));
        write_region(input, 2 * i + 1, listing->lines, 2 * copies_of(listing));
    }
    return g_string_free(input, FALSE);
}

static char *report_on(const char *program, const lp_mca_cpu *cpu, gboolean loads_wait,
                       const char *input, GError **error)
{
    g_autofree char *cpu_option = g_strconcat("-mcpu=", cpu->name, NULL);
    g_autofree char *rounds_option = g_strdup_printf("-iterations=%d", ROUNDS);
    const char *argv[] = {program,
                          cpu->machine == EM_X86_64 ? "-mtriple=x86_64" : "-mtriple=aarch64",
                          cpu_option,
                          rounds_option,
                          loads_wait ? "-noalias=false" : "-noalias=true",
                          "-skip-unsupported-instructions=any",
                          "-instruction-info=false",
                          "-json",
                          NULL};

    char *output = lp_mca_run(argv, input, TIMEOUT_MS, error);
    if (!output)
        g_prefix_error(error, "failed: ");
    return output;
}

static double summary_figure(const json_t *region, const char *name)
{
    return json_number_value(json_object_get(json_object_get(region, "SummaryView"), name));
}

/* NULL unless it has that many instructions: those that llvm-mca does not know, it leaves out. */
static const json_t *whole_region(const json_t *report, unsigned number, unsigned instructions)
{
    g_autofree char *name = g_strdup_printf("%u", number);
    const json_t *regions = json_object_get(report, "CodeRegions");

    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        if (g_strcmp0(json_string_value(json_object_get(region, "Name")), name) != 0)
            continue;
        return summary_figure(region, "Instructions") == (double)ROUNDS * instructions ? region
                                                                                       : NULL;
    }
    return NULL;
}

static void read_answer(const json_t *report, const lp_mca_cpu *cpu, unsigned index,
                        lp_mca_loop *loop)
{
    unsigned copies = copies_of(loop->listing), instructions = copies * loop->listing->lines->len;
    const json_t *once = whole_region(report, 2 * index, instructions);
    const json_t *twice = whole_region(report, 2 * index + 1, 2 * instructions);
    if (!once || !twice)
        return;

    double more_cycles = summary_figure(twice, "TotalCycles") - summary_figure(once, "TotalCycles");
    double issue_cycles =
        summary_figure(twice, "TotaluOps") / summary_figure(twice, "DispatchWidth");
    if (!(more_cycles > 0 && issue_cycles > 0) || !isfinite(more_cycles + issue_cycles))
        return;

    lp_mca_unit busiest = lp_mca_busiest_unit(report, twice, cpu, loop->listing->operations);
    if (!isfinite(busiest.cycles))
        return;

    issue_cycles /= ROUNDS;
    if (issue_cycles > busiest.cycles)
        busiest = (lp_mca_unit){issue_cycles, "the issue of instructions"};

    loop->throughput_cycles = busiest.cycles / (2 * copies);
    loop->least_cycles = MAX(more_cycles / (ROUNDS * copies), loop->throughput_cycles);
    loop->limit = g_intern_static_string(busiest.words);
}

gboolean lp_mca_read_report(const char *output, const lp_mca_cpu *cpu, GArray *loops,
                            GError **error)
{
    /* It numbers the copies of a unit with raw bytes, from 0. */
    g_autoptr(json_t) report = json_loads(output, JSON_ALLOW_NUL, NULL);
    if (!json_is_array(json_object_get(report, "CodeRegions"))) {
        g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                            "failed: it gave no report");
        return FALSE;
    }

    if (!lp_mca_has_units_of(report, cpu)) {
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                    "has no model of the CPU %s; a later LLVM may have one", cpu->name);
        return FALSE;
    }

    for (unsigned i = 0; i < loops->len; i++)
        read_answer(report, cpu, i, &g_array_index(loops, lp_mca_loop, i));
    return TRUE;
}

gboolean lp_mca_simulate(const char *program, const lp_mca_cpu *cpu, gboolean loads_wait,
                         GArray *loops, GError **error)
{
    g_autofree char *input = input_for(loops);
    g_autofree char *output = report_on(program, cpu, loads_wait, input, error);
    return output && lp_mca_read_report(output, cpu, loops, error);
}
