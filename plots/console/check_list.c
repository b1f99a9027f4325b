#include "plots/console/check_list.h"

#include "counters/doctor/checks.h"
#include "plots/base/text.h"

static const char *const statuses[] = {[LP_CHECK_INFO] = "info",
                                       [LP_CHECK_OK] = "ok",
                                       [LP_CHECK_WARNING] = "warning",
                                       [LP_CHECK_FAILED] = "failed"};

static const char *const trusts[] = {[LP_TRUSTED] = "yes", [LP_DISTRUSTED] = "no"};

lp_table *lp_check_list_table(const GPtrArray *checks)
{
    static const lp_column columns[] = {
        {.name = "check", .type = LP_TEXT},
        {.name = "status", .type = LP_TEXT},
        {.name = "finding", .type = LP_TEXT},
        {.name = "fix", .type = LP_TEXT},
        {.name = "expected", .type = LP_INTEGER},
        {.name = "measured", .type = LP_INTEGER},
        {.name = "unit", .type = LP_TEXT},
        {.name = "subject", .type = LP_TEXT},
        {.name = "use", .type = LP_TEXT},
        {.name = "trust", .type = LP_TEXT},
        {.name = "skid_instructions", .type = LP_INTEGER},
    };
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);
    for (unsigned i = 0; i < checks->len; i++) {
        const lp_check *check = checks->pdata[i];
        const lp_cell cells[] = {lp_text(check->name),
                                 lp_text(statuses[check->status]),
                                 lp_text(check->finding),
                                 lp_text(check->fix),
                                 lp_number(check->expected),
                                 lp_number(check->measured),
                                 lp_text(check->unit),
                                 lp_text(check->subject),
                                 lp_text(lp_trust_use_name(check->use)),
                                 lp_text(trusts[check->trust]),
                                 lp_number(check->skid_instructions)};
        memcpy(lp_table_add_row(table), cells, sizeof cells);
    }
    return table;
}

enum { STATUS_WIDTH = 9, NAME_WIDTH = 15, INDENT = STATUS_WIDTH + NAME_WIDTH };

static void print_check(const lp_check *check, FILE *out)
{
    /* The names that say what an event or a metric was tested for are twice as long. */
    const char *name = lp_text(check->name).text;
    gboolean names_use = check->subject && !g_str_equal(check->subject, check->name);
    int width = names_use ? 2 * NAME_WIDTH : NAME_WIDTH;
    fprintf(out, "%-*s%-*s ", STATUS_WIDTH, statuses[check->status], width - 1, name);

    if (check->is_long) {
        g_autofree char *indented =
            g_strdup_printf("%*s%s", INDENT, "", lp_text(check->finding).text);
        g_autofree char *wrapped = lp_wrap(indented);
        fputs(wrapped + strspn(wrapped, " "), out);
    } else {
        fprintf(out, "%s\n", lp_text(check->finding).text);
    }
}

void lp_check_list_print(const GPtrArray *checks, FILE *out)
{
    g_autoptr(GHashTable) fixes = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < checks->len; i++) {
        const lp_check *check = checks->pdata[i];
        if (check->is_detail)
            continue;

        print_check(check, out);
        gboolean has_new_fix = check->fix && g_hash_table_add(fixes, check->fix);
        if (has_new_fix) {
            g_autofree char *fix = g_strdup_printf("%*sfix: %s", INDENT, "", check->fix);
            lp_print_wrapped(out, fix);
        }
    }
}
