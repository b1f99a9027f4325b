/* Samples that have been added up by key. */
#pragma once

#include "analysis/base/ratio.h"
#include "analysis/sums/skid.h"

typedef struct lp_group {
    unsigned width;
    lp_cell *cells;   /* one per key */
    gboolean *unseen; /* per event: some of the row ran where the event was not measured */
    struct lp_group *inclusive; /* the same with all that it calls; or NULL */
    uint64_t visit;             /* the last site that went into that, which counts once */
    lp_tally tallies[];         /* per event */
} lp_group;

/* Takes the cells. */
lp_group *lp_group_new(unsigned width, lp_cell *cells, unsigned events);
void lp_group_free(void *group);

/* Makes it if there is none. */
lp_group *lp_group_inclusive(lp_group *group, unsigned events);

void lp_group_add(lp_group *group, const lp_tally *tallies, const gboolean *unseen,
                  unsigned events);

/* The first event's weight in one module, and how much of it lacks a name or a line. */
typedef struct {
    const lp_code *code;
    double weight, nameless, lineless;
} lp_coverage;

typedef struct {
    GPtrArray *groups; /* of lp_group */
    lp_tally *totals;  /* per event, of all samples, also those that the filter dropped */
    double merged;     /* the samples that thinning folded into others */
    double own_weight; /* the first event's in lastprof's own code, if the keys needed code */
    lp_needs needs;
    uint64_t interval_ns; /* of the `time` key */
    GHashTable *coverage; /* lp_code -> lp_coverage, where the keys needed symbols */
    GError *unpooled;     /* why instructions could not be pooled per basic block */
    lp_skid skid;
    gboolean has_inclusive;
    gboolean *stackless;            /* per event: stacks were needed, and some samples have none */
    double endings[LP_FIRST_FRAME]; /* the samples whose stacks end in each way */
    gboolean has_too_many_stacks;   /* for a probe, whose exact sums are not among those */
} lp_grouping;

void lp_grouping_free(lp_grouping *grouping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_grouping, lp_grouping_free)
