/* Finds the calling thread's account for a place, or opens it. Safe in signal handlers: at worst a
 * place gets two accounts, which add up. Where these give NULL or 0, the event counts as dropped.
 */
#pragma once

#include "probes/clock.h"
#include "probes/preload/frames.h"

extern LP_PER_THREAD lp_clock lp_thread_clock;

/* Called once. False if the probe cannot work. */
bool lp_start_accounts(void);

/* `caller` is LP_CALLER. */
lp_account *lp_account_at(uint32_t probe, uint64_t caller, uint64_t subject);

/* Once stacks have used up their room, a new one gets the account of its call site. */
lp_account *lp_account_of(uint32_t probe, const lp_frames *frames, uint64_t subject);

/* The calling thread's account for the place of another one, with this subject. Once the ledger is
 * crowded, a new subject gets the other's instead. */
lp_account *lp_account_beside(const lp_account *other, uint64_t subject);

/* The index in the ledger's words of a copy of the text. */
uint32_t lp_intern(const char *text, size_t length);

/* Only its thread writes an account, so one instruction, which no signal can split, will do. */
static inline void lp_add(lp_account *account, unsigned value, uint64_t amount)
{
#ifdef __x86_64__
    __asm__ volatile("addq %1, %0" : "+m"(*(uint64_t *)&account->values[value]) : "er"(amount));
#else
    atomic_fetch_add_explicit(&account->values[value], amount, memory_order_relaxed);
#endif
}

/* Starts the account's clock, unless it is NULL or that runs already. Returns what to stop. */
static inline lp_account *lp_clock_start(lp_account *account)
{
    if (!account || account->values[LP_TIME_VALUE] & 1)
        return NULL;
    lp_add(account, LP_TIME_VALUE, 1 - 2 * lp_read_clock(&lp_thread_clock));
    return account;
}

/* If the thread is cancelled in the call, the recorder stops the clock when it ends. */
static inline void lp_clock_stop(lp_account *const *account)
{
    if (*account)
        lp_add(*account, LP_TIME_VALUE, 2 * lp_read_clock(&lp_thread_clock) - 1);
}

#define LP_TIME_THIS_SCOPE(account)                                                                \
    __attribute__((cleanup(lp_clock_stop), unused)) lp_account *const timed =                      \
        lp_clock_start(account)
