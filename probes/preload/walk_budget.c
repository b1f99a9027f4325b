#include "probes/preload/walk_budget.h"

/* The prices are about four times the true costs, so walks get about a quarter of the time. The
 * credit is for a million frames, or for ten thousand new stacks. */
enum {
    FRAME_PRICE_NS = 100,
    NEW_STACK_PRICE_NS = 8000,
    CREDIT_NS = 100000000,
    SKIPPED_CALLS = 512,
};

struct lp_walk_budgets lp_walk_budgets;

bool lp_start_walk_budgets(void)
{
    return lp_wipe_on_fork(&lp_walk_budgets, sizeof lp_walk_budgets);
}

void lp_charge_walk(lp_walk_budget *budget, unsigned depth, const lp_account *account)
{
    uint64_t now_ns = lp_probe_now_ns(), paid_off_ns = budget->paid_off_ns;
    if (paid_off_ns < now_ns)
        paid_off_ns = now_ns;

    paid_off_ns += (uint64_t)depth * FRAME_PRICE_NS;
    bool is_new = account && account->values[LP_COUNT_VALUE] == 0;
    if (is_new)
        paid_off_ns += NEW_STACK_PRICE_NS;

    atomic_store_explicit(&budget->paid_off_ns, paid_off_ns, memory_order_relaxed);
    if (paid_off_ns - now_ns > CREDIT_NS)
        atomic_store_explicit(&budget->calls_to_skip, SKIPPED_CALLS, memory_order_relaxed);
}
