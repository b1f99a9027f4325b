/* One part's samples added up by site. This looks up no symbol, so any thread may do it. */
#pragma once

#include "analysis/base/sample_set.h"
#include "analysis/model/question.h"
#include "analysis/model/site.h"
#include "analysis/sums/site_sum.h"

typedef struct {
    lp_distinct *sites; /* of lp_site_sum */
    GArray *frames;     /* from lp_part_frames, if stacks are needed */
    gboolean *measured; /* by the event's index in the profile */
    double merged;      /* the samples that thinning folded into others */
    gboolean is_cut;    /* they passed an lp_sum_limit, and the further samples are left out */
    GError *error;      /* if the file can no longer be read */
} lp_sums;

/* Before it is asked for phases, lp_omp_teams_of must have been called. */
lp_sums *lp_sums_of(const lp_question *question, const lp_part *part, lp_needs needs,
                    uint64_t interval_ns);

typedef struct {
    size_t most_bytes; /* of the sites at one time */
    /* Takes the sites so far, which are then forgotten. If it is NULL, the sums are cut. */
    void (*spill)(lp_sums *sums, void *data);
    /* NULL, or puts another in a site's place that is as good to the caller. */
    void (*replace)(const lp_sums *sums, lp_sample *site, void *data);
    void *data;
} lp_sum_limit;

lp_sums *lp_sums_within(const lp_sum_limit *limit, const lp_question *question, const lp_part *part,
                        lp_needs needs, uint64_t interval_ns);

void lp_sums_free(lp_sums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_sums, lp_sums_free)
