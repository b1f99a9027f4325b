#include "analysis/query/notes.h"

/* Each cause comes with what helps against it, for lastprof's own recordings and for perf's. */
static const struct {
    const char *own, *imported;
} causes[LP_FIRST_FRAME] = {
    [LP_STACK_BROKEN] = {"at code without unwind tables", NULL},
    [LP_STACK_TOO_DEEP] =
        {"beyond the copied stack (raise --stack-size, and 'ulimit -l' if it is low)",
         "beyond the stack that perf copied (try its --call-graph dwarf,65528)"},
    [LP_STACK_TOO_MANY] = {"as there were too many different ones", NULL},
    [LP_STACK_OUT_OF_REACH] = {"beyond any copy of the stack, as behind large local arrays (build "
                               "with -fno-omit-frame-pointer and use --unwind fp)",
                               "beyond any copy of the stack, as behind large local arrays (build "
                               "with -fno-omit-frame-pointer and use perf's --call-graph fp)"},
    [LP_STACK_TOO_LONG] = {"at the limit of 1,024 frames", NULL},
};

/* NULL if such a stack is not truncated. */
static const char *cause_of(const lp_profile *profile, unsigned ending)
{
    const char *method = ((const lp_part *)profile->parts->pdata[0])->run->unwinding;
    gboolean lacks_frame_pointer = ending == LP_STACK_BROKEN && g_strcmp0(method, "fp") == 0;
    if (lacks_frame_pointer && profile->is_imported)
        return "at code without frame pointers (try perf's --call-graph dwarf)";
    if (lacks_frame_pointer)
        return "at code without frame pointers (try --unwind dwarf)";

    if (profile->is_imported && causes[ending].imported)
        return causes[ending].imported;
    return causes[ending].own;
}

void lp_add_stack_notes(lp_notes *notes, const lp_profile *profile, const lp_grouping *grouping)
{
    double all = grouping->endings[LP_STACK_WHOLE], truncated = 0;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < LP_FIRST_FRAME; i++) {
        const char *cause = cause_of(profile, i);
        if (!cause || !grouping->endings[i])
            continue;
        g_autofree char *count = lp_count_text(grouping->endings[i]);
        g_string_append_printf(list, "%s%s %s", list->len ? ", " : "", count, cause);
        truncated += grouping->endings[i];
    }
    all += truncated;
    gboolean is_notable = truncated >= 0.01 * all;
    if (truncated)
        lp_note_add(notes, LP_ON_STACKS, is_notable ? LP_CAUTION : LP_REMARK,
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
