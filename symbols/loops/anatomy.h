/* All that the instructions of a loop say about it. */
#pragma once

#include "symbols/loops/chain.h"
#include "symbols/loops/work.h"

typedef struct {
    lp_body body;
    GArray *accesses; /* of lp_access */
    lp_chain chain;
    lp_loop_work work;
} lp_anatomy;

/* The arguments are those of lp_body_of, and the trace must outlive the result. NULL for a body of
 * more than a few thousand instructions. */
lp_anatomy *lp_anatomy_new(const lp_trace *trace, const lp_loop *loop, lp_idle_test *is_idle,
                           const void *data);
void lp_anatomy_free(lp_anatomy *anatomy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_anatomy, lp_anatomy_free)

static inline const lp_access *lp_access_at(const lp_anatomy *anatomy, unsigned index)
{
    return &g_array_index(anatomy->accesses, lp_access, index);
}

static inline const lp_body_step *lp_step_of_access(const lp_anatomy *anatomy,
                                                    const lp_access *access)
{
    return &anatomy->body.steps[access->step_index];
}
