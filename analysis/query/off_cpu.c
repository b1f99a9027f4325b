#include "analysis/query/off_cpu.h"

void lp_add_blocked_note(lp_table *table)
{
    if (lp_table_find(table, LP_OFF_CPU_COLUMN) < 0 || lp_table_find(table, "module") < 0)
        return;
    double all = 0, unseen = 0;
    for (unsigned row = 0; row < table->rows->len; row++) {
        double ns = fmax(lp_table_get(table, row, LP_OFF_CPU_COLUMN).number, 0);
        all += ns;
        unseen += g_strcmp0(lp_table_get(table, row, "module").text, "[unseen block]") ? 0 : ns;
    }
    if (all > 0)
        lp_note_add(table->notes, LP_ON_SAMPLES, LP_REMARK,
                    "%.0f%% of the blocked time has a place%s.", floor(100 * (all - unseen) / all),
                    unseen > 0 ? "; [unseen block] is the rest, which was too "
                                 "short to be seen or could not be read"
                               : "");
}
