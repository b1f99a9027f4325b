#include "analysis/findings/finding_table.h"

#include "analysis/loops/study.h"
#include "analysis/views/rule_names.h"

static gboolean all_have_lines(const GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++)
        if (!((const lp_finding *)findings->pdata[i])->file)
            return FALSE;
    return TRUE;
}

static lp_table *new_table(const lp_column *columns, size_t count)
{
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < count; i++)
        lp_table_add_column(table, columns[i]);
    return table;
}

lp_table *lp_tabulate_findings(const lp_findings *findings)
{
    const GPtrArray *rows = findings->worthwhile;
    const lp_column columns[] = {
        {"rule", LP_TEXT, .role = LP_ROLE_KEY},
        {"file", LP_TEXT, .role = LP_ROLE_KEY, .wording = LP_CODE_PATH},
        {"line", LP_INTEGER, .role = LP_ROLE_KEY},
        {"function", LP_TEXT, .role = LP_ROLE_KEY, .wording = LP_CODE_NAME},
        {"loop", LP_TEXT, .role = LP_ROLE_KEY, .quiet = all_have_lines(rows),
         .wording = LP_CODE_PATH},
        {"percent", LP_REAL, 1, LP_UNIT_PERCENT, .role = LP_ROLE_SHARE},
        {"speedup_est", LP_REAL, 1, .role = LP_ROLE_RATIO, .provenance = LP_BY_MODEL},
        {"saving_percent_est", LP_REAL, 1, LP_UNIT_PERCENT, .provenance = LP_BY_MODEL},
        {"evidence", LP_TEXT, .role = LP_ROLE_PROSE},
        {"advice", LP_TEXT, .role = LP_ROLE_PROSE},
    };
    lp_table *table = new_table(columns, G_N_ELEMENTS(columns));

    for (unsigned i = 0; i < rows->len; i++) {
        const lp_finding *f = rows->pdata[i];
        const lp_cell cells[G_N_ELEMENTS(columns)] = {
            lp_text(f->rule),
            lp_text(f->file),
            lp_number(f->file ? f->line : NAN),
            lp_text(f->function),
            lp_text(f->loop),
            lp_number(f->percent),
            lp_number(f->speedup),
            lp_number(f->saving_percent),
            lp_text(f->evidence),
            lp_text(f->advice),
        };
        memcpy(lp_table_add_row(table), cells, sizeof cells);
    }
    return table;
}

lp_table *lp_query_findings(const lp_question *question, const lp_query *query, GError **error)
{
    g_autoptr(GError) unstudied = NULL;
    g_autoptr(GPtrArray) loops = NULL;
    lp_query of_code = {
        .by = "loop", .where = query->where, .self_only = TRUE, .in_own_code = TRUE};
    g_autoptr(lp_table) code = lp_query_and_study(question, &of_code, &loops, &unstudied);
    if (!code) {
        of_code.by = "function";
        if (!(code = lp_query_run(question, &of_code, error)))
            return NULL;
    }

    g_autoptr(lp_findings) findings =
        lp_find(&(lp_finding_input){question, query->where, loops, .rows = code});
    g_autoptr(lp_table) table = lp_tabulate_findings(findings);

    if (unstudied)
        lp_note_add(table->notes, LP_ON_NAMES, LP_CAUTION, "Loops are left out: %s.",
                    unstudied->message);
    else if (table->rows->len == 0 && code->rows->len > 0)
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                    "No rule holds for a place that is worth a change; --by loop has the figures.");
    lp_notes_copy(table->notes, code->notes, LP_REMARK, NULL);

    if (query->sort && !lp_sort_by(table, query->sort, error))
        return NULL;
    return g_steal_pointer(&table);
}

static lp_cell message_of(const lp_table *findings, unsigned row)
{
    const char *rule = lp_table_get(findings, row, "rule").text;
    g_autoptr(GString) message = g_string_new(lp_rule_named(rule).title);

    double saving = lp_table_get(findings, row, "saving_percent_est").number;
    if (!isnan(saving))
        g_string_append_printf(message, ", could save %.0f%%", saving);

    g_autofree char *advice = lp_advice_sentence(lp_table_get(findings, row, "advice").text);
    g_string_append_printf(message, ": %s. %s", lp_table_get(findings, row, "evidence").text,
                           advice);
    return lp_text(message->str);
}

lp_table *lp_finding_messages(const lp_table *findings)
{
    static const lp_column columns[] = {
        {"file", LP_TEXT, .role = LP_ROLE_KEY, .wording = LP_CODE_PATH},
        {"line", LP_INTEGER, .role = LP_ROLE_KEY},
        {"message", LP_TEXT, .role = LP_ROLE_PROSE},
    };
    lp_table *table = new_table(columns, G_N_ELEMENTS(columns));

    for (unsigned row = 0; row < findings->rows->len; row++) {
        const lp_cell cells[] = {lp_table_get(findings, row, "file"),
                                 lp_table_get(findings, row, "line"), message_of(findings, row)};
        memcpy(lp_table_add_row(table), cells, sizeof cells);
    }
    lp_notes_copy(table->notes, findings->notes, LP_REMARK, NULL);
    return table;
}
