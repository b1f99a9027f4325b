/* Bounds the time that a thread spends on walking stacks.
 *
 * Stacks that recur are soon recognised without a walk. Those of a recursion over a tree never do,
 * so the thread runs out of credit, and the sites that go on walking get only some of their stacks.
 */
#pragma once

#include "probes/preload/process.h"

/* Of one call site. Sites may share one by chance, and a lost update only moves the limit. */
typedef struct {
    _Atomic uint32_t pause_calls;   /* twice the calls that go without a stack after each walk */
    _Atomic uint32_t calls_to_skip; /* that are left of those */
} lp_walk_budget;

enum { LP_WALK_BUDGET_BITS = 14 };

extern struct LP_PER_PROCESS lp_walk_budgets {
    lp_walk_budget of_sites[1 << LP_WALK_BUDGET_BITS];
} lp_walk_budgets;

/* Called once. False if the probe cannot work. */
bool lp_start_walk_budgets(void);

/* `thread` is any number that tells the calling thread from others. */
static inline lp_walk_budget *lp_walk_budget_of(uint64_t site, uint64_t thread)
{
    uint64_t hash = (site ^ thread << 24) * UINT64_C(0x9e3779b97f4a7c15);

    return &lp_walk_budgets.of_sites[hash >> (64 - LP_WALK_BUDGET_BITS)];
}

/* Whether this call is to go without its stack. */
static inline bool lp_skips_stack(lp_walk_budget *budget)
{
    uint32_t left = atomic_load_explicit(&budget->calls_to_skip, memory_order_relaxed);
    if (LP_LIKELY(!left))
        return false;

    atomic_store_explicit(&budget->calls_to_skip, left - 1, memory_order_relaxed);
    return true;
}

/* `account` is the one that the walk has led to, or NULL. */
void lp_charge_walk(lp_walk_budget *budget, unsigned depth, const lp_account *account);
