/* The hooks of -finstrument-functions. */
#include "probes/preload/shadow_stack.h"

#include "probes/preload/startup.h"
#include "probes/preload/walk_budget.h"

/* `hook` is the call to the hook, and `site` the call to the function. */
static __attribute__((noinline)) lp_account *open_account(uintptr_t function, uint64_t hook,
                                                          uint64_t site, const lp_account *outer)
{
    lp_frames frames = {.depth = 1, .addresses = {site}};
    if (!(lp_probes & LP_PROBE_STACKS))
        return lp_account_of(LP_PROBE_CALLS, &frames, function);

    /* The result is reused for all calls from the outer account, which may stand for many stacks.
     */
    bool outer_lacks_stack = outer && outer->ending == LP_FRAMES_TOO_MANY;
    lp_walk_budget *budget = lp_walk_budget_of(site, (uintptr_t)lp_thread_stack);
    if (outer_lacks_stack || lp_skips_stack(budget)) {
        frames.ending = LP_FRAMES_TOO_MANY;
        return lp_account_of(LP_PROBE_CALLS, &frames, function);
    }

    lp_walk_frames(LP_THIS_FRAME, hook, LP_MAX_PROBE_DEPTH, &frames, &(lp_stack_reads){0});
    if (site != hook && frames.depth > 1)
        __builtin_memmove(frames.addresses, frames.addresses + 1, --frames.depth * sizeof site);
    frames.addresses[0] = site;

    lp_account *account = lp_account_of(LP_PROBE_CALLS, &frames, function);
    lp_charge_walk(budget, frames.depth, account);
    return account;
}

static lp_account *account_of(lp_shadow_stack *stack, const lp_call *c, uint64_t hook)
{
    const lp_call *outer = stack->depth ? &stack->calls[stack->depth - 1] : NULL;
    /* An inlined function has the frame of the one that holds it, and reports that one's caller. */
    bool is_inlined = outer && outer->frame == c->frame && outer->returns_to == c->returns_to;
    lp_known_call wanted = {c->function, is_inlined ? hook : c->returns_to - 1,
                            outer && lp_probes & LP_PROBE_STACKS ? outer->account : NULL, NULL};
    uint64_t hash = (wanted.function ^ wanted.site << 20 ^ (uintptr_t)wanted.outer << 8) *
                    UINT64_C(0x9e3779b97f4a7c15);
    lp_known_call *known = &stack->known[(hash >> 40) % LP_KNOWN_CALLS];
    lp_account *account = known->account;
    if (account && known->function == wanted.function && known->site == wanted.site &&
        known->outer == wanted.outer && account->subject == wanted.function)
        return account;
    wanted.account = open_account(c->function, hook, wanted.site, wanted.outer);
    *known = wanted;
    return wanted.account;
}

/* Without the sieve, each call from a deep recursion would search all of it. */
static bool is_active(lp_shadow_stack *stack, uintptr_t function)
{
    for (unsigned i = *lp_calls_like(stack, function) ? stack->depth : 0; i-- > 0;)
        if (stack->calls[i].function == function)
            return true;
    return false;
}

LP_EXPORT void enter(void *function, void *returns_to) __asm__("__cyg_profile_func_enter");
LP_EXPORT void enter(void *function, void *returns_to)
{
    if (!lp_is_on(LP_PROBE_CALLS))
        return;
    lp_shadow_stack *stack = lp_own_shadow_stack();
    if (!stack || stack->depth == LP_MAX_CALL_DEPTH) {
        lp_count_dropped();
        if (stack)
            stack->unrecorded++;
        return;
    }
    lp_call c = {(uintptr_t)function, (uintptr_t)returns_to, (uintptr_t)__builtin_frame_address(0),
                 NULL, NULL};
    if ((c.account = account_of(stack, &c, LP_CALLER)))
        lp_add(c.account, LP_COUNT_VALUE, 1);
    /* Recursion counts once in time. */
    c.timed = is_active(stack, c.function) ? NULL : lp_clock_start(c.account);
    /* The place is taken first, so that a signal handler's calls go above it. */
    lp_call *place = &stack->calls[stack->depth++];
    atomic_signal_fence(memory_order_seq_cst);
    *place = c;
    ++*lp_calls_like(stack, c.function);
}

/* The calls above the function's are those that longjmp or an exception has left. */
LP_EXPORT void leave(void *function, void *returns_to) __asm__("__cyg_profile_func_exit");
LP_EXPORT void leave(void *function, void *returns_to __attribute__((unused)))
{
    lp_shadow_stack *stack = lp_is_on(LP_PROBE_CALLS) ? lp_own_shadow_stack() : NULL;
    if (stack && stack->unrecorded) {
        stack->unrecorded--;
        return;
    }
    for (unsigned i = stack ? stack->depth : 0; i-- > 0;)
        if (stack->calls[i].function == (uintptr_t)function) {
            lp_pop_calls_to(stack, i);
            return;
        }
}
