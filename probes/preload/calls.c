/* The hooks of -finstrument-functions. */
#include "probes/preload/accounts.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum { MAX_DEPTH = 1 << 20, KNOWN_CALLS = 1 << 10, SIEVE_BITS = 12 };

typedef struct {
    uintptr_t function, returns_to, frame;
    lp_account *account, *timed;
} call;

/* With stacks, a call's account follows from its caller's, which saves unwinding. */
typedef struct {
    uintptr_t function, site;
    const lp_account *outer;
    lp_account *account;
} known_call;

typedef struct {
    const lp_ledger *ledger; /* that the accounts are in */
    unsigned depth, unrecorded;
    known_call known[KNOWN_CALLS];
    uint32_t sieve[1 << SIEVE_BITS]; /* how many of the calls are to functions with each hash */
    call calls[MAX_DEPTH];
} shadow_stack;

static LP_PER_THREAD shadow_stack *own;
static pthread_key_t key;

static uint32_t *sieve_count(shadow_stack *stack, uintptr_t function)
{
    return &stack->sieve[function * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SIEVE_BITS)];
}

static void pop_to(shadow_stack *stack, unsigned depth)
{
    for (; stack->depth > depth; stack->depth--) {
        const call *last = &stack->calls[stack->depth - 1];
        lp_clock_stop(&last->timed);
        --*sieve_count(stack, last->function);
    }
}

static void end_thread(void *data)
{
    shadow_stack *stack = data;
    own = NULL;
    if (stack->ledger == lp_own_ledger())
        pop_to(stack, 0);
    munmap(stack, sizeof *stack);
}

bool lp_start_calls(void)
{
    return !(lp_the_board->probes & LP_PROBE_CALLS) || pthread_key_create(&key, end_thread) == 0;
}

/* After a fork, the calls that last are the parent's to count. */
static shadow_stack *own_stack(void)
{
    const lp_ledger *ledger = lp_own_ledger();
    if (LP_LIKELY(own && own->ledger == ledger))
        return own;
    int saved = errno;
    shadow_stack *stack =
        mmap(own, sizeof *stack, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (own ? MAP_FIXED : 0), -1, 0);
    own = stack == MAP_FAILED ? NULL : stack;
    if (own)
        own->ledger = ledger;
    lp_is_inside = true;
    pthread_setspecific(key, own);
    lp_is_inside = false;
    errno = saved;
    return own;
}

/* `hook` is the call to the hook, and `site` the call to the function. */
static __attribute__((noinline)) lp_account *open_account(uintptr_t function, uint64_t hook,
                                                          uint64_t site)
{
    lp_frames frames = {.depth = 1, .addresses = {site}};
    if (lp_probes & LP_PROBE_STACKS) {
        lp_walk_frames(LP_THIS_FRAME, hook, LP_MAX_PROBE_DEPTH, &frames, &(lp_stack_reads){0});
        if (site != hook && frames.depth > 1)
            __builtin_memmove(frames.addresses, frames.addresses + 1, --frames.depth * sizeof site);
        frames.addresses[0] = site;
    }
    return lp_account_of(LP_PROBE_CALLS, &frames, function);
}

static lp_account *account_of(shadow_stack *stack, const call *c, uint64_t hook)
{
    const call *outer = stack->depth ? &stack->calls[stack->depth - 1] : NULL;
    /* An inlined function has the frame of the one that holds it, and reports that one's caller. */
    bool is_inlined = outer && outer->frame == c->frame && outer->returns_to == c->returns_to;
    known_call wanted = {c->function, is_inlined ? hook : c->returns_to - 1,
                         outer && lp_probes & LP_PROBE_STACKS ? outer->account : NULL, NULL};
    uint64_t hash = (wanted.function ^ wanted.site << 20 ^ (uintptr_t)wanted.outer << 8) *
                    UINT64_C(0x9e3779b97f4a7c15);
    known_call *known = &stack->known[(hash >> 40) % KNOWN_CALLS];
    lp_account *account = known->account;
    if (account && known->function == wanted.function && known->site == wanted.site &&
        known->outer == wanted.outer && account->subject == wanted.function)
        return account;
    wanted.account = open_account(c->function, hook, wanted.site);
    *known = wanted;
    return wanted.account;
}

/* Without the sieve, each call from a deep recursion would search all of it. */
static bool is_active(shadow_stack *stack, uintptr_t function)
{
    for (unsigned i = *sieve_count(stack, function) ? stack->depth : 0; i-- > 0;)
        if (stack->calls[i].function == function)
            return true;
    return false;
}

LP_EXPORT void enter(void *function, void *returns_to) __asm__("__cyg_profile_func_enter");
LP_EXPORT void enter(void *function, void *returns_to)
{
    if (!lp_is_on(LP_PROBE_CALLS))
        return;
    shadow_stack *stack = own_stack();
    if (!stack || stack->depth == MAX_DEPTH) {
        lp_count_dropped();
        if (stack)
            stack->unrecorded++;
        return;
    }
    call c = {(uintptr_t)function, (uintptr_t)returns_to, (uintptr_t)__builtin_frame_address(0),
              NULL, NULL};
    if ((c.account = account_of(stack, &c, LP_CALLER)))
        lp_add(c.account, LP_COUNT_VALUE, 1);
    /* Recursion counts once in time. */
    c.timed = is_active(stack, c.function) ? NULL : lp_clock_start(c.account);
    /* The place is taken first, so that a signal handler's calls go above it. */
    call *place = &stack->calls[stack->depth++];
    atomic_signal_fence(memory_order_seq_cst);
    *place = c;
    ++*sieve_count(stack, c.function);
}

/* The calls above the function's are those that longjmp or an exception has left. */
LP_EXPORT void leave(void *function, void *returns_to) __asm__("__cyg_profile_func_exit");
LP_EXPORT void leave(void *function, void *returns_to __attribute__((unused)))
{
    shadow_stack *stack = lp_is_on(LP_PROBE_CALLS) ? own_stack() : NULL;
    if (stack && stack->unrecorded) {
        stack->unrecorded--;
        return;
    }
    for (unsigned i = stack ? stack->depth : 0; i-- > 0;)
        if (stack->calls[i].function == (uintptr_t)function) {
            pop_to(stack, i);
            return;
        }
}
