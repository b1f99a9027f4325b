/* Ratios of two sampled counts, and how far sampling noise may have moved them. */
#pragma once

/* Below this many samples a count says too little to divide by. */
#define LP_LEAST_SAMPLES 20

/* One event's samples in one row. */
typedef struct {
    double samples;
    double weight, squares; /* the sum of their weights, scaled for multiplexing, and of squares */
    double unscaled;        /* the part of the event's total that a counter really saw here */
    double behind;          /* the occurrences that an LP_ESTIMATED event has seen */
    double peak;            /* the largest weight */
    double running_ns, task_ns; /* of a counted event */
    double timed, latency; /* the weight that has a latency, and the sum of weight times that */
    double mismatched;     /* the weight in code where a simulation did other work */
} lp_tally;

static inline void lp_tally_join(lp_tally *tally, const lp_tally *other)
{
    tally->samples += other->samples;
    tally->weight += other->weight;
    tally->squares += other->squares;
    tally->unscaled += other->unscaled;
    tally->peak = other->peak > tally->peak ? other->peak : tally->peak;
    tally->running_ns += other->running_ns;
    tally->task_ns += other->task_ns;
    tally->behind += other->behind;
    tally->timed += other->timed;
    tally->latency += other->latency;
    tally->mismatched += other->mismatched;
}

typedef struct {
    lp_tally tally;
    double total;        /* of the event in the whole run, from its counter; 0 if unknown */
    double usual_weight; /* of one sample */
} lp_estimate;

typedef struct {
    double value, low, high;
} lp_ratio;

/* Its samples, or fewer if a few heavy ones decide it. */
double lp_usable_samples(const lp_estimate *estimate);

/* With its 95% interval. All NAN if the denominator has too few samples, or the numerator fewer
 * than `least_above`. */
lp_ratio lp_ratio_of(const lp_estimate *above, const lp_estimate *below, double least_above);

/* One count with its 95% interval. */
lp_ratio lp_count_of(const lp_estimate *estimate);
