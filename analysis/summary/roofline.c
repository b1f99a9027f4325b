#include "analysis/summary/roofline.h"

#define LEAST_PERCENT 1

const char *const lp_roof_columns[4] = {"l1_roof_gflops", "l2_roof_gflops", "l3_roof_gflops",
                                        "memory_roof_gflops"};

static gboolean can_place(const lp_table *loops, unsigned row)
{
    gboolean has_intensity = lp_table_get(loops, row, "flops_per_byte").number > 0 ||
                             lp_table_get(loops, row, "bytes_per_iteration").number == 0;
    return has_intensity && lp_table_get(loops, row, "gflops_est").number > 0 &&
           lp_table_get(loops, row, "percent").number >= LEAST_PERCENT;
}

static gboolean can_place_any(const lp_table *loops)
{
    for (unsigned row = 0; loops && row < loops->rows->len; row++)
        if (can_place(loops, row))
            return TRUE;
    return FALSE;
}

static lp_column roof_column(const char *name)
{
    return (lp_column){.name = name, .type = LP_REAL, .decimals = 1, .role = LP_ROLE_RATIO};
}

static lp_cell roof_height(const lp_roofs *roofs, unsigned level, double flops_per_byte)
{
    double gflops = roofs->gb_per_s[level] * flops_per_byte;
    return lp_number(gflops > roofs->peak_gflops ? roofs->peak_gflops : gflops);
}

lp_table *lp_roofline_table(const lp_table *loops, const lp_roofs *roofs)
{
    static const char *const copied[] = {"loop",           "function",   "percent",
                                         "flops_per_byte", "gflops_est", "gb_per_s_est"};
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++) {
        int index = lp_table_find(loops, copied[i]);
        if (index >= 0)
            lp_table_add_column(table, *lp_table_column(loops, index));
    }
    unsigned copied_count = table->columns->len;
    for (unsigned level = 0; level < G_N_ELEMENTS(lp_roof_columns); level++)
        lp_table_add_column(table, roof_column(lp_roof_columns[level]));
    lp_table_add_column(table, roof_column("peak_gflops"));

    for (unsigned row = 0; row < loops->rows->len; row++) {
        if (!can_place(loops, row))
            continue;

        lp_cell *cell = lp_table_add_row(table);
        for (unsigned i = 0; i < copied_count; i++)
            *cell++ = lp_table_get(loops, row, lp_table_column(table, i)->name);
        for (unsigned level = 0; level < G_N_ELEMENTS(lp_roof_columns); level++)
            *cell++ = roof_height(roofs, level, lp_table_get(loops, row, "flops_per_byte").number);
        *cell = lp_number(roofs->peak_gflops);
    }
    return table;
}

static gboolean has_roofs(const lp_profile *profile)
{
    lp_roofs roofs;
    return lp_profile_roofs(profile, FALSE, &roofs) && roofs.peak_gflops > 0;
}

gboolean lp_has_roofline(const lp_summary *summary)
{
    return has_roofs(summary->profile) && can_place_any(summary->loops);
}

lp_table *lp_ask_roofline(const lp_summary *summary, G_GNUC_UNUSED GError **error)
{
    lp_roofs roofs;
    lp_profile_roofs(summary->profile, FALSE, &roofs);
    return lp_roofline_table(summary->loops, &roofs);
}

static gboolean carries_ceilings(const lp_profile *profile)
{
    lp_roofs roofs;
    for (unsigned i = 0; i < profile->parts->len; i++)
        if (lp_part_roofs(profile->parts->pdata[i], FALSE, &roofs))
            return TRUE;
    return FALSE;
}

static gboolean has_arithmetic(const lp_table *loops)
{
    for (unsigned row = 0; loops && row < loops->rows->len; row++)
        if (lp_table_get(loops, row, "flops_per_iteration").number > 0 &&
            lp_table_get(loops, row, "percent").number >= LEAST_PERCENT)
            return TRUE;
    return FALSE;
}

const char *lp_why_no_roofline(const lp_summary *summary, gboolean is_expected)
{
    gboolean has_ceilings = carries_ceilings(summary->profile);
    gboolean has_loops = can_place_any(summary->loops);
    if (lp_has_roofline(summary) || (!has_ceilings && !has_loops && !is_expected))
        return NULL;

    if (!has_loops && !has_arithmetic(summary->loops))
        return "No roofline: no hot loop was found to do floating-point arithmetic.";
    if (!has_loops)
        return "No roofline: the hot loops' iterations are not known. --simulate counts them.";
    if (has_ceilings)
        return "No roofline: the job ran on several models of CPU, whose ceilings differ.";
    return "For a roofline, record with 'run --roofline', or after 'lastprof ceilings'.";
}
