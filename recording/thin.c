#include "recording/thin.h"

#include "recording/loop_reading.h"

static int compare_samples(const void *left, const void *right)
{
    const lp_sample *a = left, *b = right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->time_us > b->time_us) - (a->time_us < b->time_us);
}

void lp_samples_sort(GArray *samples)
{
    g_array_sort(samples, compare_samples);
}

/* An advance is that of one sample of the mean weight. A heavier one is drawn more often, and has
 * come further. */
static void scale_advance(lp_sample *sample, double mean_weight, GRand *random)
{
    double own_weight = (double)sample->weight / (double)(1 + sample->merged);
    lp_loop_advance advance = lp_unpack_advance(sample->loop_advance);
    if (advance.is_backward || own_weight == 0 || own_weight == mean_weight)
        return;

    double scaled = (double)advance.iterations * mean_weight / own_weight;
    advance.iterations =
        lp_round_to_bits((uint64_t)MIN(scaled + g_rand_double(random), 1e18), LP_ROUGH_BITS);
    sample->loop_advance = lp_pack_advance(advance);
}

/* The survivor of the group that starts at *next, which moves past it. */
static lp_sample draw_group(const lp_sample **next, const lp_sample *end, double group_weight,
                            GRand *random)
{
    lp_sample chosen = **next;
    uint64_t weight = 0, count = 0, running_ns = 0, task_ns = 0;
    do {
        const lp_sample *sample = (*next)++;
        weight += sample->weight;
        count += 1 + sample->merged;
        running_ns += sample->running_ns;
        task_ns += sample->task_ns;
        if (g_rand_double(random) * (double)weight < (double)sample->weight)
            chosen = *sample;
    } while (*next < end && (double)weight < group_weight);

    scale_advance(&chosen, (double)weight / (double)count, random);
    chosen.weight = weight;
    chosen.merged = count - 1;
    chosen.running_ns = running_ns;
    chosen.task_ns = task_ns;
    return chosen;
}

void lp_samples_thin(GArray *samples, double factor, GRand *random)
{
    lp_sample *all = (lp_sample *)samples->data;
    unsigned kept = 0;
    for (unsigned first = 0, last = 0; first < samples->len; first = last) {
        double total = 0;
        for (; last < samples->len && all[last].event == all[first].event; last++)
            total += (double)all[last].weight;
        double group_weight = factor * total / (last - first);
        for (const lp_sample *next = all + first; next < all + last;)
            all[kept++] = draw_group(&next, all + last, group_weight, random);
    }
    g_array_set_size(samples, kept);
}
