/* paths MS [instructions]: `leaf` gets three quarters of the time by a direct path, through an
 * inlined function, and one quarter through 40 recursive frames and qsort. With `instructions`, MS
 * is millions of those.
 * paths MS signal|thread|context|deep|huge|bare: it gets all of it in a signal handler, in a
 * thread, in a coroutine, below a large or a very large array, or below code that has no unwind
 * tables. */
#include "work.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

/* Keeps a call from becoming a jump. */
#define STAY __asm__ volatile("" ::: "memory")

static long unit;
static int retiring;

APART void leaf(long quarters)
{
    if (retiring)
        RETIRE(quarters * unit * 250000);
    else
        BURN_MS(quarters * unit / 4);
}

static inline __attribute__((always_inline)) void inlined(void)
{
    leaf(3); /* line: inlined */
    STAY;
}

APART void direct(void)
{
    inlined(); /* line: direct */
    STAY;
}

APART int compare(const void *left, const void *right)
{
    leaf(1);
    return *(const int *)left - *(const int *)right;
}

APART void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        qsort((int[]){2, 1}, 2, sizeof(int), compare);
    STAY;
}

APART void whole(void)
{
    leaf(4);
    STAY;
}

APART void handler(int number)
{
    (void)number;
    whole(); /* NOLINT(bugprone-signal-handler) */
    STAY;
}

APART void *in_thread(void *unused)
{
    whole();
    return unused;
}

APART void deep(void)
{
    volatile char array[24 << 10];
    for (unsigned i = 0; i < sizeof array; i++) /* the kernel stops copying at an untouched page */
        array[i] = 0;
    whole();
    array[1] = array[0];
}

APART void huge(void)
{
    volatile char array[100 << 10];
    for (unsigned i = 0; i < sizeof array; i++)
        array[i] = 0;
    whole();
    array[1] = array[0];
}

APART void in_coroutine(void)
{
    whole();
    STAY;
}

static void run_coroutine(void)
{
    static char stack[64 << 10];
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, in_coroutine, 0);
    swapcontext(&caller, &coroutine);
}

void bare(void);
#if defined(__x86_64__)
#define BARE "push %rbp; xor %ebp, %ebp; call whole; pop %rbp; ret"
#else
#define BARE "stp x29, x30, [sp, -16]!; mov x29, 0; bl whole; ldp x29, x30, [sp], 16; ret"
#endif
__asm__(".pushsection .text; .type bare, @function; bare: " BARE
        "; .size bare, . - bare; .popsection");

int main(int argc, char **argv)
{
    unit = argument(argc, argv, 1);
    const char *way = argc > 2 ? argv[2] : "";
    retiring = strcmp(way, "instructions") == 0;
    pthread_t thread;
    if (strcmp(way, "signal") == 0) {
        signal(SIGUSR1, handler);
        raise(SIGUSR1);
    } else if (strcmp(way, "thread") == 0) {
        return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
    } else if (strcmp(way, "deep") == 0) {
        deep();
    } else if (strcmp(way, "huge") == 0) {
        huge();
    } else if (strcmp(way, "context") == 0) {
        run_coroutine();
    } else if (strcmp(way, "bare") == 0) {
        bare();
    } else {
        direct();
        recurse(40);
    }
    return 0;
}
