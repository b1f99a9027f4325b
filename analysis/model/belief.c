#include "analysis/model/belief.h"

#include "analysis/base/ratio.h"
#include "counters/catalog/catalog.h"

#include <linux/perf_event.h>

/* Samples that stand for less of the count than this are not used. */
#define LEAST_SAMPLED_SHARE 0.25

/* Events that a whole run can go without, and the names of those whose counting shows that such a
 * zero is real. A hypervisor filters these families as a whole. */
static const struct {
    const char *events, *witnesses;
} true_zeros[] = {
    {"fp-*", "fp-*"},
    {"topdown-*", "topdown-*"}, /* the CPU keeps them in steps of 1/255 */
    {"sibling-slots", "frontend-slots"},
    {"dropped-slots", "topdown-*"},
    {"dropped-slots", "frontend-slots"},
    {"pipeline-clears", "topdown-*"},
    {"pipeline-clears", "frontend-slots"},
    {"pipeline-restarts", "frontend-slots"},
    {"wasted-slots", "frontend-slots"},
    {"mispredict-slots", "frontend-slots"},
    {"memory-slots", "backend-slots"},
    {"fetch-*", "frontend-slots"},
    {"heavy-slots", "retired-slots"},
    {"microcode-slots", "retired-slots"},
    {"store-stalls", "load-stalls"},
    {"l?-memory-prefetches", "memory-fills"}, /* the firmware can turn prefetchers off */
    {"l2-*-merges", "l2-refills"},
    {"lone-ticks", "thread-ticks"},
};

static const lp_encoding_record *first_encoding(const lp_part *part, const lp_event_record *event)
{
    return lp_records_find(part->records, LP_ENCODING, &(lp_encoding_record){.event = event->id});
}

/* NULL for an event that events.def lacks. */
static const char *portable_name(const lp_event_record *event)
{
    if (!event->name)
        return NULL;

    g_autofree char *base = g_strndup(event->name, strcspn(event->name, ":"));
    const lp_portable_event *portable = lp_catalog_find(base);
    return portable ? portable->name : NULL;
}

static gboolean are_masks_of_one_event(const lp_encoding_record *a, const lp_encoding_record *b)
{
    const char *mask = a && a->native ? strrchr(a->native, ':') : NULL;
    if (!mask || mask == a->native || mask[-1] == ':') /* PMU::EVENT has no mask */
        return FALSE;

    return b && b->native && strncmp(b->native, a->native, mask + 1 - a->native) == 0;
}

static gboolean vouches_for(const lp_part *part, const lp_event_record *witness,
                            const lp_event_record *event)
{
    const char *name = portable_name(event), *witness_name = portable_name(witness);
    if (!name)
        return are_masks_of_one_event(first_encoding(part, event), first_encoding(part, witness));
    if (!witness_name)
        return FALSE;

    for (size_t i = 0; i < G_N_ELEMENTS(true_zeros); i++)
        if (g_pattern_match_simple(true_zeros[i].events, name) &&
            g_pattern_match_simple(true_zeros[i].witnesses, witness_name))
            return TRUE;
    return FALSE;
}

static gboolean is_true_zero(const lp_part *part, const lp_event_record *event)
{
    if (event->traits & LP_PROVEN)
        return TRUE;

    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; i < counts->len; i++) {
        const lp_count_record *count = counts->pdata[i];
        const lp_event_record *witness = lp_records_find(part->records, LP_EVENT, &count->event);
        gboolean works = witness && (count->value || witness->traits & LP_PROVEN);

        if (works && vouches_for(part, witness, event))
            return TRUE;
    }
    return FALSE;
}

const char *lp_why_uncounted(const lp_part *part, const lp_event_record *event)
{
    if (part->whole) /* a step may be too short for a sample */
        return lp_why_uncounted(part->whole, event);

    const lp_encoding_record *encoding = first_encoding(part, event);
    if (event->missing || event->formula || !encoding)
        return event->missing;

    lp_count_record sum = {0};
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; i < counts->len; i++) {
        const lp_count_record *count = counts->pdata[i];
        if (count->event == event->id) {
            sum.value |= count->value;
            sum.running_ns |= count->running_ns;
            sum.task_ns |= count->task_ns;
        }
    }

    if (event->source == LP_COUNTED && !sum.task_ns)
        return "no run of the program got to count it";
    if (sum.task_ns && !sum.running_ns)
        return "it was never given a counter";
    if (sum.task_ns && !sum.value && encoding->type != PERF_TYPE_SOFTWARE &&
        !is_true_zero(part, event))
        return "its counter stayed at zero, so it never happened or this machine only pretends to "
               "count it";
    return NULL;
}

/* Kernels before Linux 6.0 do not say whose samples they have lost. */
static double lost_samples(const lp_part *part, const lp_count_record *count)
{
    const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);

    for (unsigned i = 0; i < counts->len; i++)
        if (((const lp_count_record *)counts->pdata[i])->lost)
            return (double)count->lost;
    return progress ? (double)progress->lost : 0;
}

static const char *why_short(const lp_part *part, const lp_count_record *count, double period)
{
    double due = (double)count->value / period;
    double taken = due - (double)(int64_t)count->unsampled / period;
    double lost = lost_samples(part, count);

    /* Each thread counts towards its own first sample, and may end before that. */
    double surely_due = due - (double)count->threads;

    gboolean has_none = taken < 0.5 && due >= LP_LEAST_SAMPLES;
    if (has_none && lost >= LEAST_SAMPLED_SHARE * due)
        return "all its samples were lost";
    if (has_none && surely_due < LP_LEAST_SAMPLES)
        return "no thread lived long enough for a sample; lower the period with EVENT@PERIOD";

    /* What is left after losses and throttling is reported as a lower bound. */
    gboolean has_few = surely_due >= LP_LEAST_SAMPLES && !count->throttled_ns &&
                       taken + lost < LEAST_SAMPLED_SHARE * surely_due;
    if (has_none || has_few)
        return "the counter gave far fewer samples than its count calls for; 'lastprof stat' "
               "needs none";
    return NULL;
}

const char *lp_why_unsampled(const lp_part *part, const lp_event_record *event)
{
    if (part->whole)
        return lp_why_unsampled(part->whole, event);

    /* A clock's counter runs in both modes, whichever of them is sampled. */
    if (!event->period || g_strcmp0(event->unit, "ns") == 0)
        return NULL;

    const char *cause = NULL;
    const GPtrArray *counts = lp_records_all(part->records, LP_COUNT);
    for (unsigned i = 0; !cause && i < counts->len; i++) {
        const lp_count_record *count = counts->pdata[i];
        if (count->event == event->id)
            cause = why_short(part, count, (double)event->period);
    }
    return cause;
}
