#include "analysis/query/step_choice.h"

#include "analysis/query/filter.h"

static gboolean is_on_step(const char *condition)
{
    return g_regex_match_simple("^\\s*step\\s*=", condition, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static unsigned count_on_step(char *const *where)
{
    unsigned count = 0;
    for (; where && *where; where++)
        count += is_on_step(*where);
    return count;
}

GPtrArray *lp_chosen_steps(const lp_profile *profile, char *const *where, GError **error)
{
    g_autoptr(GPtrArray) conditions = g_ptr_array_new();
    for (; where && *where; where++)
        if (is_on_step(*where))
            g_ptr_array_add(conditions, *where);
    g_ptr_array_add(conditions, NULL);

    g_autoptr(lp_filter) filter = lp_filter_parse((char **)conditions->pdata, error);
    if (!filter)
        return NULL;

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (unsigned i = 0; i < profile->steps->len; i++) {
        lp_job_step *step = profile->steps->pdata[i];
        lp_site site = {.part = &(lp_part){.step = step->number}};
        if (lp_filter_passes(filter, &site, &site))
            g_ptr_array_add(chosen, step);
    }
    if (chosen->len)
        return g_steal_pointer(&chosen);

    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                "%s has no such step; its last is step %u", profile->name, profile->steps->len);
    return NULL;
}

const lp_profile *lp_chosen_profile(const lp_profile *profile, char *const *where, GError **error)
{
    g_autoptr(GPtrArray) chosen = lp_chosen_steps(profile, where, error);
    if (!chosen)
        return NULL;
    return chosen->len == 1 ? lp_profile_of_step(profile, chosen->pdata[0]) : profile;
}

gboolean lp_drop_step_condition(char ***where)
{
    if (count_on_step(*where) != 1)
        return FALSE;

    char **at = *where;
    while (!is_on_step(*at))
        at++;
    if (!g_regex_match_simple("=\\s*[0-9]+\\s*$", *at, G_REGEX_RAW, 0))
        return FALSE;

    g_free(*at);
    memmove(at, at + 1, (g_strv_length(at + 1) + 1) * sizeof *at);
    if (!**where)
        g_clear_pointer(where, g_strfreev);
    return TRUE;
}
