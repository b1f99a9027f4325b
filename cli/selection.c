#include "cli/selection.h"

#include "cli/options.h"

void lp_selection_init(lp_selection *selection)
{
    *selection = (lp_selection){
        .entries = {
            LP_VALUES("where", 0, &selection->where, "KEY=VALUE", "Only these samples; takes globs and ranges"),
            LP_VALUE("from", 0, &selection->from, "TIME", "Only samples from so long after the start"),
            LP_VALUE("to", 0, &selection->to, "TIME", "Only samples before that time"),
        }};
}

void lp_selection_clear(lp_selection *selection)
{
    g_strfreev(selection->where);
    g_free(selection->from);
    g_free(selection->to);
}

gboolean lp_selection_apply(const lp_selection *selection, lp_query *query, GError **error)
{
    double from_ns = 0, to_ns = 0;
    if (!lp_parse_quantity("--from", selection->from, LP_TIME, 0, &from_ns, error) ||
        !lp_parse_quantity("--to", selection->to, LP_TIME, 1000, &to_ns, error))
        return FALSE;
    if (selection->to && to_ns <= from_ns) {
        LP_USAGE_ERROR(error, "--to must be later than --from");
        return FALSE;
    }
    query->where = selection->where;
    query->from_ns = (uint64_t)from_ns;
    query->to_ns = (uint64_t)to_ns;
    return lp_query_check(query, error);
}
