#include "analysis/sums/readings.h"

#include "analysis/sums/site_sum.h"
#include "recording/loop_reading.h"

static void add_reading(lp_distinct *sites, const lp_sample *site, unsigned event,
                        const lp_sample *sample, uint64_t figure)
{
    double n = 1 + (double)sample->copies, value = (double)figure;
    double inverse = figure ? 1 / value : 0;
    lp_site_sum *sum = lp_distinct_add(sites, site);

    lp_tally_join(&sum->tallies[event], &(lp_tally){.samples = n,
                                                    .timed = figure ? n : 0,
                                                    .weight = n * value,
                                                    .squares = n * value * value,
                                                    .peak = value,
                                                    .behind = n * inverse,
                                                    .latency = n * inverse * inverse,
                                                    .unscaled = n * (double)sample->weight /
                                                                (1 + (double)sample->merged)});
}

lp_readings lp_readings_of(const lp_tally *tally)
{
    return (lp_readings){.count = tally->samples,
                         .above_zero = tally->timed,
                         .sum = tally->weight,
                         .squares = tally->squares,
                         .largest = tally->peak,
                         .inverses = tally->behind,
                         .inverse_squares = tally->latency,
                         .event = tally->unscaled};
}

void lp_add_readings(lp_distinct *sites, lp_sample site, unsigned event, const lp_sample *sample)
{
    site.loop_extent = site.loop_advance = site.loop_step = 0;
    add_reading(sites, &site, event, sample, sample->weight);

    if (sample->loop_extent) {
        lp_loop_extent extent = lp_unpack_extent(sample->loop_extent);
        lp_sample own = site;
        own.loop_extent = lp_pack_extent((lp_loop_extent){extent.level, extent.is_whole, 1});
        add_reading(sites, &own, event, sample, extent.iterations);
    }
    if (sample->loop_advance) {
        lp_loop_advance advance = lp_unpack_advance(sample->loop_advance);
        lp_sample own = site;
        own.loop_advance =
            lp_pack_advance((lp_loop_advance){advance.level, advance.is_backward, 0});
        add_reading(sites, &own, event, sample, advance.iterations);
    }
    if (sample->loop_step) {
        lp_loop_step step = lp_unpack_step(sample->loop_step);
        lp_sample own = site;
        own.loop_step = lp_pack_step((lp_loop_step){step.level, step.access, 0});
        if (step.stride_bytes < LP_MOST_STRIDE_BYTES)
            add_reading(sites, &own, event, sample, step.stride_bytes);
    }
}
