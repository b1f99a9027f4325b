#include "sampling/probes/overlap.h"

static int compare_stints(const void *left, const void *right)
{
    const lp_stint *a = left, *b = right;
    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

void lp_stints_combine(GArray *stints)
{
    g_array_sort(stints, compare_stints);
    lp_stint *all = (lp_stint *)stints->data;
    unsigned kept = 0;
    for (uint64_t i = 0, earlier_ns = 0; i < stints->len; i++) {
        if (!kept || all[kept - 1].label != all[i].label) {
            all[kept++] = all[i];
            earlier_ns = 0;
            continue;
        }
        lp_stint *sum = &all[kept - 1];
        earlier_ns = all[i].first_ns > sum->last_ns ? sum->elapsed_ns : earlier_ns;
        sum->elapsed_ns = MAX(sum->elapsed_ns, earlier_ns + all[i].elapsed_ns);
        sum->last_ns = MAX(sum->last_ns, all[i].last_ns);
    }
    g_array_set_size(stints, kept);
}
