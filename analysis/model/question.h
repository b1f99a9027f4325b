/* What a command asks of a recording, whichever tables it takes to answer. All that reads samples
 * or source text takes one; the profile itself never changes once it is open. */
#pragma once

#include "analysis/model/profile.h"

/* For another thread to watch. Each query reads all the files once more. */
typedef struct {
    int files, done;
} lp_meter;

/* It owns nothing. With only the profile set, it is about the whole run. */
typedef struct lp_question {
    const lp_profile *profile;
    const GPtrArray *only_parts; /* of the profile's, whose samples are read; NULL for all */

    gboolean has_window; /* only the samples between these times after the start count: */
    double from_ns, to_ns;
    uint64_t step_ns; /* of timelines; 0 to have one chosen */

    char *const *source_map;    /* OLD=NEW entries; or NULL */
    gboolean withholds_sources; /* the answer has no text of any source */

    lp_meter *meter; /* or NULL */
} lp_question;

/* Until the end of the block. */
#define LP_WHOLE_RUN_OF(recording) (&(const lp_question){.profile = (recording)})
