#include "analysis/model/ceilings.h"

#include <math.h>

static const lp_roofs unknown = {NAN, {NAN, NAN, NAN, NAN}, 0};

gboolean lp_part_roofs(const lp_part *part, gboolean of_all_cores, lp_roofs *roofs)
{
    *roofs = unknown;
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++) {
        lp_ceiling_record key = {.limit = limit, .of_all_cores = of_all_cores != 0};
        const lp_ceiling_record *ceiling = lp_records_find(part->records, LP_CEILING, &key);
        if (!ceiling || !ceiling->per_second || !ceiling->threads || ceiling->threads > G_MAXUINT)
            continue;

        double billions = (double)ceiling->per_second / 1e9;
        if (limit == LP_PEAK)
            roofs->peak_gflops = billions;
        else
            roofs->gb_per_s[limit - LP_FROM_L1] = billions;
        roofs->threads = (unsigned)ceiling->threads;
    }
    return roofs->threads > 0;
}

static gboolean has_one_cpu_model(const lp_profile *profile)
{
    const char *first = NULL;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const char *model = part->run->cpu_model;
        if (first && model && !g_str_equal(first, model))
            return FALSE;
        if (!first)
            first = model;
    }
    return TRUE;
}

gboolean lp_profile_roofs(const lp_profile *profile, gboolean of_all_cores, lp_roofs *roofs)
{
    *roofs = unknown;
    if (!has_one_cpu_model(profile))
        return FALSE;

    for (unsigned i = 0; i < profile->parts->len; i++)
        if (lp_part_roofs(profile->parts->pdata[i], of_all_cores, roofs))
            return TRUE;
    return FALSE;
}
