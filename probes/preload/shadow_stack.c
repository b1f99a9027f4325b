#include "probes/preload/shadow_stack.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

LP_PER_THREAD lp_shadow_stack *lp_thread_stack;
static pthread_key_t key;

static void end_thread(void *data)
{
    lp_shadow_stack *stack = data;
    lp_thread_stack = NULL;
    if (stack->ledger == lp_own_ledger())
        lp_pop_calls_to(stack, 0);
    munmap(stack, sizeof *stack);
}

bool lp_start_shadow_stacks(void)
{
    return !(lp_the_board->probes & LP_PROBE_CALLS) || pthread_key_create(&key, end_thread) == 0;
}

lp_shadow_stack *lp_renew_shadow_stack(const lp_ledger *ledger)
{
    int saved = errno;
    lp_shadow_stack *stack = mmap(
        lp_thread_stack, sizeof *stack, PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (lp_thread_stack ? MAP_FIXED : 0), -1, 0);
    lp_thread_stack = stack == MAP_FAILED ? NULL : stack;
    if (lp_thread_stack)
        lp_thread_stack->ledger = ledger;
    lp_is_inside = true;
    pthread_setspecific(key, lp_thread_stack);
    lp_is_inside = false;
    errno = saved;
    return lp_thread_stack;
}
