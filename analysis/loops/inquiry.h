/* Takes the loops of each slice through all stages of their study. */
#pragma once

#include "analysis/evidence/observations.h"
#include "analysis/loops/hot_loop.h"

typedef struct lp_inquiry lp_inquiry;

/* As lp_observe_loops. `notes` gets remarks on figures that are missing, and may be NULL. */
lp_inquiry *lp_inquiry_new(const lp_question *question, const lp_query *query,
                           const GPtrArray *keys, lp_notes *notes, GError **error);
void lp_inquiry_free(lp_inquiry *inquiry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_inquiry, lp_inquiry_free)

/* Of lp_slice. */
const GPtrArray *lp_inquiry_slices(const lp_inquiry *inquiry);

/* An array of lp_hot_loop, which it owns, the hottest first. They may outlive the inquiry. */
GPtrArray *lp_inquire(lp_inquiry *inquiry, const lp_slice *slice);
