#include "analysis/model/time_range.h"

double lp_part_seconds(const lp_part *part)
{
    if (part->run->imported_from && part->last_ns == part->run->start_ns)
        return NAN;

    return (double)((part->end ? part->end->time_ns : part->last_ns) - part->run->start_ns -
                    part->run->from_ns) /
           1e9;
}

double lp_run_seconds(const lp_profile *profile)
{
    g_autoptr(GHashTable) by_rank = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double longest = NAN;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        if (part->lead_ns) /* the script's own file spans it */
            continue;

        void *rank = GSIZE_TO_POINTER(part->run->rank_from_1);
        double *sum = g_hash_table_lookup(by_rank, rank);
        if (!sum)
            g_hash_table_insert(by_rank, rank, sum = g_new0(double, 1));
        longest = fmax(longest, *sum += lp_part_seconds(part));
    }
    return longest / profile->repeats;
}

double lp_stretch_seconds(const lp_profile *profile)
{
    double longest = 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const lp_run_record *run = part->run;
        double from = (double)run->from_ns / 1e9, to = from + lp_part_seconds(part);
        double limit =
            run->duration_ns ? (double)(run->delay_ns + run->duration_ns) / 1e9 : INFINITY;
        gboolean goes_on = run->period && part->end && part->end->lacks_status;
        if (limit < to || run->attached || run->period > 1 || goes_on)
            longest = fmax(longest, fmin(to, limit) - fmax(from, (double)run->delay_ns / 1e9));
    }
    return longest;
}

uint64_t lp_slot_start_ns(const lp_part *part, uint64_t time_us, uint64_t interval_ns)
{
    uint64_t start_us = part->run->start_ns / 1000, interval_us = MAX(interval_ns / 1000, 1);
    return (MAX(time_us, start_us) - start_us + part->lead_ns / 1000) / interval_us * interval_us *
           1000;
}
