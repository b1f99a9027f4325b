#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/progress.h"
#include "sampling/ceilings/kept.h"
#include "sampling/ceilings/workload.h"

enum { CEILING, THREADS, GFLOPS, GB_PER_S, FOOTPRINT };

static lp_table *new_table(void)
{
    static const lp_column columns[] = {
        [CEILING] = {.name = "ceiling", .type = LP_TEXT, .role = LP_ROLE_KEY},
        [THREADS] = {.name = "threads", .type = LP_INTEGER, .role = LP_ROLE_KEY},
        [GFLOPS] = {.name = "gflops", .type = LP_REAL, .decimals = 1},
        [GB_PER_S] = {.name = "gb_per_s", .type = LP_REAL, .decimals = 1},
        [FOOTPRINT] = {.name = "footprint_bytes", .type = LP_INTEGER, .unit = LP_UNIT_BYTES},
    };
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);
    return table;
}

/* A cache that the machine lacks gets no row. */
static void add_rows(lp_table *table, const lp_ceilings *ceilings, hwloc_obj_t cpu)
{
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++) {
        gboolean is_cache = limit != LP_PEAK && limit != LP_FROM_MEMORY;
        if (is_cache && !lp_cache_bytes(cpu, limit))
            continue;

        lp_cell *row = lp_table_add_row(table);
        row[CEILING] = lp_text(lp_limit_name(limit));
        row[THREADS] = lp_number(ceilings->threads);
        if (!ceilings->per_second[limit])
            continue;

        lp_cell billions = lp_number(round(ceilings->per_second[limit] / 1e7) / 100);
        if (limit == LP_PEAK) {
            row[GFLOPS] = billions;
        } else {
            row[GB_PER_S] = billions;
            row[FOOTPRINT] = lp_number((double)ceilings->bytes[limit]);
        }
    }
}

static void keep(const lp_topology *topology, const lp_cpuset *allowed, const lp_ceilings *ceilings,
                 lp_notes *notes)
{
    const char *cores = ceilings->of_all_cores ? "all cores" : "one core";
    g_autofree char *path = lp_kept_ceilings_path(topology, allowed, ceilings->of_all_cores);
    g_autoptr(GError) cause = NULL;
    if (lp_keep_ceilings(topology, allowed, ceilings, &cause))
        lp_note_add(notes, LP_ON_TABLE, LP_REMARK, "Those of %s are kept in %s.", cores, path);
    else
        lp_note_add(notes, LP_ON_TABLE, LP_WARNING, "those of %s are not kept in %s: %s.", cores,
                    path ? path : "a file", cause->message);
}

static lp_table *measure(const lp_topology *topology, const lp_cpuset *allowed, GError **error)
{
    g_autoptr(GArray) cores = lp_plan_workload(topology, allowed, TRUE, 0);
    g_autoptr(lp_table) table = new_table();
    for (int of_all_cores = FALSE; of_all_cores <= (cores->len > 1); of_all_cores++) {
        lp_ceilings ceilings;
        if (!lp_measure_ceilings(topology, allowed, of_all_cores, &ceilings, error))
            return NULL;

        if (!of_all_cores)
            lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                        "Measured with %s: the peak in double precision, the bandwidths by loads.",
                        ceilings.vectors);
        add_rows(table, &ceilings, lp_fastest_cpu(topology, allowed));
        keep(topology, allowed, &ceilings, table->notes);
    }
    return g_steal_pointer(&table);
}

int lp_ceilings_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *format_name = NULL;
    const GOptionEntry entries[] = {
        LP_VALUE("format", 0, &format_name, "FORMAT", "table, full, csv, json or markdown"),
        {0},
    };
    lp_syntax syntax = {
        "", "Measures this machine's peak GFLOP/s and bandwidths, and keeps them.", {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 0, 0, &error);
    const lp_format *format = operands ? lp_parse_format(format_name, &error) : NULL;
    g_autoptr(lp_topology) topology = format ? lp_topology_open(NULL, &error) : NULL;
    g_autoptr(lp_cpuset) allowed = topology ? lp_topology_allowed(topology, &error) : NULL;
    if (!allowed)
        return lp_fail(error);

    lp_progress_begin("measuring the ceilings", NULL);
    g_autoptr(lp_table) table = measure(topology, allowed, &error);
    lp_progress_end();
    if (!table)
        return lp_fail(error);

    format->write(table, stdout);
    if (!format->holds_notes)
        lp_say_notes(table->notes);
    return 0;
}
