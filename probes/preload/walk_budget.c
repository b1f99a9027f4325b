#include "probes/preload/walk_budget.h"

#include <time.h>

/* The thread's CPU time pays for its walks, at prices of many times their true cost. The credit
 * is for 3.5 million frames, or for seven thousand new stacks. */
enum {
    FRAME_PRICE_NS = 200,
    NEW_STACK_PRICE_NS = 100000,
    CREDIT_NS = 700000000,
    LONGEST_PAUSE_CALLS = 4096,
};

struct lp_walk_budgets lp_walk_budgets;

static LP_PER_THREAD struct {
    uint64_t debt_ns, repaid_at_ns;
} thread;

bool lp_start_walk_budgets(void)
{
    return lp_wipe_on_fork(&lp_walk_budgets, sizeof lp_walk_budgets);
}

/* This costs a system call. */
static void repay(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    uint64_t cpu_ns = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;

    uint64_t paid_ns = cpu_ns - thread.repaid_at_ns;
    thread.debt_ns = paid_ns < thread.debt_ns ? thread.debt_ns - paid_ns : 0;
    thread.repaid_at_ns = cpu_ns;
}

/* A site's pause doubles with each walk beyond the credit, so one that seldom walks loses little.
 */
static void adjust_pause(lp_walk_budget *budget)
{
    uint32_t pause_calls = budget->pause_calls;
    if (thread.debt_ns <= CREDIT_NS)
        pause_calls /= 2;
    else if (pause_calls < LONGEST_PAUSE_CALLS)
        pause_calls = 2 * pause_calls + 1;

    atomic_store_explicit(&budget->pause_calls, pause_calls, memory_order_relaxed);
    atomic_store_explicit(&budget->calls_to_skip, pause_calls / 2, memory_order_relaxed);
}

void lp_charge_walk(lp_walk_budget *budget, unsigned depth, const lp_account *account)
{
    if (!thread.repaid_at_ns || thread.debt_ns > CREDIT_NS)
        repay();
    adjust_pause(budget);

    bool is_new = account && account->values[LP_COUNT_VALUE] == 0;
    thread.debt_ns += (uint64_t)depth * FRAME_PRICE_NS + (is_new ? NEW_STACK_PRICE_NS : 0);
}
