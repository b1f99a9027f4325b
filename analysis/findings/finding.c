#include "analysis/findings/finding.h"

#include "analysis/query/query.h"

lp_finding *lp_finding_new(const char *rule, const char *evidence, const char *advice)
{
    lp_finding *finding = g_new(lp_finding, 1);
    *finding = (lp_finding){.rule = lp_text(rule).text,
                            .function = lp_text("[unknown]").text,
                            .percent = NAN,
                            .speedup = NAN,
                            .saving_percent = NAN,
                            .evidence = g_strdup(lp_text(evidence ? evidence : "").text),
                            .advice = g_strdup(lp_text(advice ? advice : "").text)};
    return finding;
}

void lp_finding_free(void *finding)
{
    g_free(((lp_finding *)finding)->evidence);
    g_free(((lp_finding *)finding)->advice);
    g_free(finding);
}

void lp_finding_place_at(lp_finding *finding, const lp_table *lines, unsigned row)
{
    finding->function = finding->line_function = lp_table_get(lines, row, "function").text;
    finding->module = lp_table_get(lines, row, "module").text;

    double line = lp_table_get(lines, row, "line").number;
    if (line > 0) {
        finding->file = lp_table_get(lines, row, "file").text;
        finding->line = (unsigned)line;
    }
}

void lp_finding_place_at_hottest(lp_finding *finding, const lp_finding_input *input)
{
    char *where[] = {"activity=compute", NULL};
    lp_query query = {.by = "line", .where = where, .self_only = TRUE, .in_own_code = TRUE};
    g_autoptr(lp_table) lines = lp_query_run(input->question, &query, NULL);

    if (lines && lines->rows->len > 0)
        lp_finding_place_at(finding, lines, 0);
}

void lp_finding_set_gain(lp_finding *finding, double percent, double speedup)
{
    finding->percent = percent > 100 ? 100 : percent;
    finding->speedup = speedup;
    finding->saving_percent = finding->percent * (1 - 1 / speedup);
}

char *lp_finding_place_text(const lp_finding *finding)
{
    if (!finding->file)
        return g_path_get_basename(finding->module ? finding->module : "[unknown]");

    g_autofree char *base = g_path_get_basename(finding->file);
    return g_strdup_printf("%s:%u", base, finding->line);
}

static gboolean is_on_code(const char *condition)
{
    const lp_needs of_code =
        LP_NEEDS_MODULE | LP_NEEDS_OFFSET | LP_NEEDS_PLACE | LP_NEEDS_LOOP | LP_NEEDS_BLOCK;
    g_autofree char *name = g_strndup(condition, strcspn(condition, "="));
    const lp_key *key = lp_key_find(name, NULL);

    return key && key->needs && !(key->needs & ~of_code);
}

GStrv lp_input_conditions(const lp_finding_input *input, gboolean on_code)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (char *const *condition = input->where; condition && *condition; condition++)
        if (is_on_code(*condition) == on_code)
            g_ptr_array_add(chosen, g_strdup(*condition));

    g_ptr_array_add(chosen, NULL);
    return (GStrv)g_ptr_array_free(chosen, FALSE);
}
