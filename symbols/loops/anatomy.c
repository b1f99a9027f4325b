#include "symbols/loops/anatomy.h"

#include "symbols/loops/dataflow.h"

/* Accesses are compared with each other, so the time grows with the square. */
enum { MOST_STEPS = 4000 };

lp_anatomy *lp_anatomy_new(const lp_trace *trace, const lp_loop *loop, lp_idle_test *is_idle,
                           const void *data)
{
    lp_body body = lp_body_of(trace, loop, is_idle, data);
    if (body.count > MOST_STEPS) {
        lp_body_clear(&body);
        return NULL;
    }

    lp_anatomy *anatomy = g_new0(lp_anatomy, 1);
    anatomy->body = body;
    anatomy->accesses = lp_find_accesses(&anatomy->body);
    lp_follow_loads(&anatomy->body, anatomy->accesses);
    anatomy->chain = lp_find_chain(&anatomy->body, anatomy->accesses);
    anatomy->work = lp_count_work(&anatomy->body, anatomy->accesses);
    return anatomy;
}

void lp_anatomy_free(lp_anatomy *anatomy)
{
    if (!anatomy)
        return;

    lp_chain_clear(&anatomy->chain);
    g_array_unref(anatomy->accesses);
    lp_body_clear(&anatomy->body);
    g_free(anatomy);
}
