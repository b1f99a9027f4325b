/* Made-up tables, shaped like those of a report. */
#pragma once

#include "plots/figures/figures.h"

enum { SAMPLES = 48000 };

/* Key columns from a list such as "file #line", where # marks a number; then the values. */
static inline lp_table *table_of(const char *keys)
{
    lp_table *table = lp_table_new();
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++) {
        gboolean number = **name == '#';
        lp_table_add_column(
            table, (lp_column){*name + number, number ? LP_INTEGER : LP_TEXT, .role = LP_ROLE_KEY});
    }
    static const lp_column values[] = {
        {"percent", LP_REAL, .decimals = 1},  {"cycles", .type = LP_INTEGER},
        {"cache_misses", .type = LP_INTEGER}, {"branch_misses", .type = LP_INTEGER},
        {"page_faults", .type = LP_INTEGER},  {"ipc", LP_REAL, .decimals = 2},
        {"ipc_low", LP_REAL, .decimals = 2},  {"ipc_high", LP_REAL, .decimals = 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        lp_table_add_column(table, values[i]);
    return table;
}

/* In the last row, if the table has that column. */
static inline void put(lp_table *table, const char *name, lp_cell cell)
{
    int column = lp_table_find(table, name);
    if (column >= 0)
        ((lp_cell *)table->rows->pdata[table->rows->len - 1])[column] = cell;
}

static inline void add_share(lp_table *table, double percent, double ipc)
{
    double spread = 1 + 2.8 / sqrt(SAMPLES * percent / 100);
    lp_table_add_row(table);
    put(table, "percent", lp_number(percent));
    put(table, "ipc", lp_number(ipc));
    put(table, "ipc_low", lp_number(ipc / spread));
    put(table, "ipc_high", lp_number(ipc * spread));
}

typedef struct {
    const char *function, *file;
    double line, percent, ipc, cache_misses, branch_misses;
} place;

static inline void add_place(lp_table *table, place at)
{
    add_share(table, at.percent, at.ipc);
    put(table, "function", lp_text(at.function));
    put(table, "file", lp_text(at.file));
    put(table, "line", lp_number(at.line));
    put(table, "module", lp_text("/opt/app/libsolver.so.3"));
    put(table, "cache_misses", lp_number(at.cache_misses));
    put(table, "branch_misses", lp_number(at.branch_misses));
}

/* Two threads a core, eight cores an L3, two L3 a NUMA node, four nodes a package. */
static inline void add_host(lp_table *table, const char *host, int cpus, double percent, double ipc)
{
    for (int i = 0; i < cpus; i++) {
        int core = i / 2, l3 = core / 8, numa = l3 / 2, package = numa / 4;
        int cpu = core + i % 2 * (cpus / 2);
        add_share(table, percent / cpus * (1 + 0.2 * sin(i * 1.7)), ipc / (1 + numa % 3 * 0.4));
        put(table, "host", lp_text(host));
        put(table, "cpu", lp_number(cpu));
        put(table, "core", lp_number(core));
        put(table, "l3", lp_number(l3));
        put(table, "numa", lp_number(numa));
        put(table, "package", lp_number(package));
    }
}

typedef struct {
    lp_table *functions, *lines, *cores;
    lp_report report;
} profile;

static inline profile *profile_new(void)
{
    profile *made = g_new(profile, 1);
    made->functions = table_of("function file module");
    made->lines = table_of("file #line function module");
    made->cores = table_of("#package #numa #l3 #core #cpu host");
    made->report = (lp_report){
        .title = "./stencil 4096",
        .caption = "48,000 samples of cycles on Intel Xeon Gold 6148",
        .first = {.column = "cycles", .label = "cycles"},
        .ipc = "ipc",
        .misses = {{"cache_misses", "cache misses (L3)", "MEM_LOAD_RETIRED:L3_MISS",
                    LP_BY_SAMPLING},
                   {"branch_misses", "branch misses", NULL, LP_BY_SAMPLING}},
    };
    lp_report_borrow(&made->report, "functions", made->functions);
    lp_report_borrow(&made->report, "lines", made->lines);
    lp_report_borrow(&made->report, "cores", made->cores);
    return made;
}

static inline void profile_add(profile *made, place at)
{
    add_place(made->functions, at);
    add_place(made->lines, at);
}

static inline void profile_free(profile *made)
{
    lp_report_clear(&made->report);
    lp_table_free(made->functions);
    lp_table_free(made->lines);
    lp_table_free(made->cores);
    g_free(made);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile, profile_free)
