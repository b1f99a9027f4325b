#include "analysis/query/notes.h"

void lp_add_stack_notes(lp_notes *notes, const lp_profile *profile, const lp_grouping *grouping)
{
    const char *method = ((const lp_part *)profile->parts->pdata[0])->run->unwinding;
    const char *const causes[LP_FIRST_FRAME] = {
        [LP_STACK_BROKEN] = g_strcmp0(method, "fp") != 0 ? "at code without unwind tables"
                            : profile->is_imported
                                ? "at code without frame pointers (try perf's --call-graph dwarf)"
                                : "at code without frame pointers (try --unwind dwarf)",
        [LP_STACK_TOO_DEEP] =
            profile->is_imported
                ? "beyond the stack that perf copied"
                : "beyond the copied stack (raise --stack-size, and 'ulimit -l' if it is low)",
        [LP_STACK_TOO_MANY] = "as there were too many different ones",
    };
    double all = grouping->endings[LP_STACK_WHOLE], truncated = 0;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < LP_FIRST_FRAME; i++) {
        if (!causes[i] || !grouping->endings[i])
            continue;
        g_autofree char *count = lp_count_text(grouping->endings[i]);
        g_string_append_printf(list, "%s%s %s", list->len ? ", " : "", count, causes[i]);
        truncated += grouping->endings[i];
    }
    all += truncated;
    if (truncated)
        lp_note_add(notes, LP_ON_STACKS, LP_CAUTION,
                    "%.1f%% of the stacks are truncated, so outer "
                    "functions' inclusive values are a lower bound: %s.",
                    100 * truncated / all, list->str);
    else if (all && !grouping->has_too_many_stacks)
        lp_note_add(notes, LP_ON_STACKS, LP_REMARK, "All stacks are whole.");

    if (grouping->has_too_many_stacks)
        lp_note_add(
            notes, LP_ON_STACKS, LP_CAUTION,
            "Some probed calls have no stack, as there were too many different ones. Their "
            "lines' values are exact, but outer functions' inclusive values are a lower bound.");
}
