#include "plots/console/check_list.h"

#include "counters/doctor/checks.h"
#include "plots/base/text.h"

static const char *const statuses[] = {[LP_CHECK_INFO] = "info",
                                       [LP_CHECK_OK] = "ok",
                                       [LP_CHECK_WARNING] = "warning",
                                       [LP_CHECK_FAILED] = "failed"};

lp_table *lp_check_list_table(const GPtrArray *checks)
{
    static const lp_column columns[] = {
        {.name = "check", .type = LP_TEXT},       {.name = "status", .type = LP_TEXT},
        {.name = "finding", .type = LP_TEXT},     {.name = "fix", .type = LP_TEXT},
        {.name = "expected", .type = LP_INTEGER}, {.name = "measured", .type = LP_INTEGER},
    };
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);
    for (unsigned i = 0; i < checks->len; i++) {
        const lp_check *check = checks->pdata[i];
        const lp_cell cells[] = {lp_text(check->name),       lp_text(statuses[check->status]),
                                 lp_text(check->finding),    lp_text(check->fix),
                                 lp_number(check->expected), lp_number(check->measured)};
        memcpy(lp_table_add_row(table), cells, sizeof cells);
    }
    return table;
}

void lp_check_list_print(const GPtrArray *checks, FILE *out)
{
    enum { STATUS_WIDTH = 9, NAME_WIDTH = 15 };
    for (unsigned i = 0; i < checks->len; i++) {
        const lp_check *check = checks->pdata[i];
        fprintf(out, "%-*s%-*s %s\n", STATUS_WIDTH, statuses[check->status], NAME_WIDTH - 1,
                lp_text(check->name).text, lp_text(check->finding).text);
        if (!check->fix)
            continue;
        g_autofree char *fix =
            g_strdup_printf("%*sfix: %s", STATUS_WIDTH + NAME_WIDTH, "", check->fix);
        lp_print_wrapped(out, fix);
    }
}
