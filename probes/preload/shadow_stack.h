/* Each thread's list of the instrumented functions that it is in. */
#pragma once

#include "probes/preload/accounts.h"

enum { LP_MAX_CALL_DEPTH = 1 << 20, LP_KNOWN_CALLS = 1 << 10, LP_CALL_SIEVE_BITS = 12 };

typedef struct {
    uintptr_t function, returns_to, frame;
    lp_account *account, *timed;
} lp_call;

/* With stacks, a call's account follows from its caller's, which saves unwinding. */
typedef struct {
    uintptr_t function, site;
    const lp_account *outer;
    lp_account *account;
} lp_known_call;

typedef struct {
    const lp_ledger *ledger; /* that the accounts are in */
    unsigned depth, unrecorded;
    lp_known_call known[LP_KNOWN_CALLS];
    uint32_t
        sieve[1 << LP_CALL_SIEVE_BITS]; /* how many of the calls are to functions with each hash */
    lp_call calls[LP_MAX_CALL_DEPTH];
} lp_shadow_stack;

extern LP_PER_THREAD lp_shadow_stack *lp_thread_stack;

/* Called once. False if the probe cannot work. */
bool lp_start_shadow_stacks(void);

/* Replaces the thread's stack with an empty one. NULL if there is no memory. */
lp_shadow_stack *lp_renew_shadow_stack(const lp_ledger *ledger);

/* After a fork, the calls that last are the parent's to count. */
static inline lp_shadow_stack *lp_own_shadow_stack(void)
{
    const lp_ledger *ledger = lp_own_ledger();
    if (LP_LIKELY(lp_thread_stack && lp_thread_stack->ledger == ledger))
        return lp_thread_stack;
    return lp_renew_shadow_stack(ledger);
}

static inline uint32_t *lp_calls_like(lp_shadow_stack *stack, uintptr_t function)
{
    return &stack->sieve[function * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LP_CALL_SIEVE_BITS)];
}

static inline void lp_pop_calls_to(lp_shadow_stack *stack, unsigned depth)
{
    for (; stack->depth > depth; stack->depth--) {
        const lp_call *last = &stack->calls[stack->depth - 1];
        lp_clock_stop(&last->timed);
        --*lp_calls_like(stack, last->function);
    }
}
