/* Where a simulation did other work than the native run, so that its instructions and that run's
 * cycles make no IPC. */
#pragma once

#include "recording/part.h"

typedef enum {
    LP_OTHER_CODE, /* the native run spent time in code that the simulation never ran */
    LP_LESS_WORK,  /* the program goes by the clock, and so did less in the slow run */
    LP_TOO_FAST,   /* no core retires so many instructions in a cycle */
    LP_MISMATCHES,
} lp_mismatch_kind;

typedef struct {
    GHashTable *sites;            /* by part, module and offset: where native samples mismatch */
    double shares[LP_MISMATCHES]; /* of the native run's cycles */
    double widest_ipc;            /* of any core of that architecture */
    double sampled_ipc;           /* of the whole run, as in tables; NAN with too few samples */
} lp_mismatch;

/* From parts of lp_part; NULL if none has both runs. */
lp_mismatch *lp_mismatch_find(const GPtrArray *parts, const char *files_dir);
void lp_mismatch_free(lp_mismatch *mismatch);

/* Whether a sample lies in code of any of those kinds. Any thread may ask. */
gboolean lp_mismatch_has(const lp_mismatch *mismatch, const lp_part *part, const lp_sample *sample);

/* Why a row's estimate cannot be right, if so much of its time is in such code; or LP_MISMATCHES.
 */
lp_mismatch_kind lp_mismatch_in(const lp_mismatch *mismatch, double ipc, double mismatched_share);

/* Of the whole run. */
double lp_mismatched_share(const lp_mismatch *mismatch);
