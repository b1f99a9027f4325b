#include "sampling/record/readings.h"

typedef struct {
    GArray *counts; /* of lp_count_record; NULL stands for zeros */
    lp_progress_record progress;
    uint64_t told_lost; /* in the kernel's records */
} reading;

static void clear_reading(reading *r)
{
    g_clear_pointer(&r->counts, g_array_unref);
}

struct lp_readings {
    const lp_sampler *sampler;
    const lp_decoder *decoder;
    gboolean in_gap;
    reading measured, skipped;
};

lp_readings *lp_readings_new(const lp_sampler *sampler, const lp_decoder *decoder, gboolean in_gap)
{
    lp_readings *readings = g_new(lp_readings, 1);
    *readings = (lp_readings){.sampler = sampler, .decoder = decoder, .in_gap = in_gap};
    return readings;
}

void lp_readings_free(lp_readings *readings)
{
    clear_reading(&readings->measured);
    clear_reading(&readings->skipped);
    g_free(readings);
}

static reading read_now(const lp_readings *readings)
{
    reading now = {g_array_new(FALSE, FALSE, sizeof(lp_count_record)), {0}, 0};
    now.progress = readings->sampler->methods->read(readings->sampler, now.counts);
    now.told_lost = lp_decoder_lost(readings->decoder);
    return now;
}

static void subtract(reading *from, const reading *less)
{
    for (unsigned i = 0; less->counts && i < less->counts->len; i++) {
        lp_count_record *count = &g_array_index(from->counts, lp_count_record, i);
        const lp_count_record *other = &g_array_index(less->counts, lp_count_record, i);
        count->value -= other->value;
        count->running_ns -= other->running_ns;
        count->task_ns -= other->task_ns;
        count->lost -= other->lost;
    }
    from->progress.task_ns -= less->progress.task_ns;
    from->progress.watched_ns -= less->progress.watched_ns;
    from->progress.lost -= less->progress.lost;
    from->told_lost -= less->told_lost;
}

/* Sets one of `measured` and `skipped` to all that is not the other. */
static void update(const lp_readings *readings, reading *part, const reading *rest)
{
    clear_reading(part);
    *part = read_now(readings);
    subtract(part, rest);
}

void lp_readings_set_gap(lp_readings *readings, gboolean in_gap)
{
    if (readings->in_gap && !in_gap)
        update(readings, &readings->skipped, &readings->measured);
    else if (!readings->in_gap && in_gap)
        update(readings, &readings->measured, &readings->skipped);
    readings->in_gap = in_gap;
}

void lp_readings_put(lp_readings *readings, lp_writer *writer, lp_progress_record progress)
{
    if (!readings->in_gap)
        update(readings, &readings->measured, &readings->skipped);
    const reading *measured = &readings->measured;
    if (!measured->counts)
        return;
    for (unsigned i = 0; i < measured->counts->len; i++) {
        lp_count_record count = g_array_index(measured->counts, lp_count_record, i);
        count.throttled_ns =
            lp_decoder_throttled_ns(readings->decoder, count.event, count.core_kind);
        count.unsampled = count.value - lp_decoder_sampled_weight(readings->decoder, count.event,
                                                                  count.core_kind);
        count.threads = lp_decoder_threads_begun(readings->decoder);
        lp_writer_put(writer, LP_COUNT, &count);
    }
    progress.task_ns = measured->progress.task_ns;
    progress.watched_ns = measured->progress.watched_ns;
    /* Old kernels count only in LOST records, which miss an overflow at the very end. */
    progress.lost = MAX(measured->progress.lost, measured->told_lost);
    lp_writer_put(writer, LP_PROGRESS, &progress);
}
