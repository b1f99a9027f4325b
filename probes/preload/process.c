#include "probes/preload/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATIENCE_NS 1000000000

lp_board *lp_the_board;
_Atomic uint32_t lp_probes = UINT32_MAX;
LP_PER_THREAD bool lp_is_inside;
struct lp_process lp_process;

static struct LP_PER_PROCESS {
    atomic_bool has_none;
    lp_lock lock;
    pid_t pid; /* if it is known */
} own;

/* Other libraries' constructors may take the ledger before the allocator has been checked. */
uint32_t lp_unmeasured_probes = LP_PROBE_HEAP;

extern lp_real first_real[] __asm__("__start_lp_reals") __attribute__((visibility("hidden")));
extern lp_real end_of_reals[] __asm__("__stop_lp_reals") __attribute__((visibility("hidden")));

bool lp_wipe_on_fork(void *variable, size_t bytes)
{
    return madvise(variable, bytes, MADV_WIPEONFORK) == 0;
}

void *lp_find_real(lp_real *real)
{
    int saved = errno;
    bool was_inside = lp_is_inside;
    lp_is_inside = true;
    /* Before glibc 2.36, dlsym gives the oldest version of a symbol. */
    void *address = strncmp(real->name, "pthread_cond_", strlen("pthread_cond_")) == 0
                        ? dlvsym(RTLD_NEXT, real->name, "GLIBC_2.3.2")
                        : NULL;
    real->address = address ? address : dlsym(RTLD_NEXT, real->name);
    lp_is_inside = was_inside;
    errno = saved;
    return real->address;
}

void lp_find_all_reals(void)
{
    for (lp_real *real = first_real; real < end_of_reals; real++)
        lp_real_address(real);
}

void lp_count_dropped(void)
{
    lp_the_board->dropped++;
}

static bool try_lock(lp_lock *lock)
{
    return !atomic_load_explicit(&lock->holder, memory_order_relaxed) &&
           atomic_compare_exchange_strong(&lock->holder, &(void *){NULL}, &lp_is_inside);
}

/* By system call, since nanosleep would act on a pending cancellation. */
static bool wait_for(lp_lock *lock)
{
    enum { SPINS = 64, NAP_NS = 20000 };
    int saved = errno;
    bool is_taken = false;
    for (uint64_t turn = 0; !lock->is_stuck && lock->holder != &lp_is_inside; turn++) {
        if ((is_taken = try_lock(lock)))
            break;
        /* Naps are counted, not timed: the whole process may have been stopped meanwhile. */
        if (turn > SPINS)
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
        if (turn > PATIENCE_NS / NAP_NS)
            lock->is_stuck = true;
    }
    errno = saved;
    return is_taken;
}

bool lp_lock_take(lp_lock *lock)
{
    if (!try_lock(lock))
        return wait_for(lock);
    if (lock->is_stuck)
        lock->is_stuck = false;
    return true;
}

bool lp_is_in_vfork(void)
{
    return !own.has_none && own.pid && own.pid != getpid();
}

lp_ledger *lp_take_ledger(void)
{
    if (own.has_none || lp_is_in_vfork() || !lp_lock_take(&own.lock))
        return NULL;
    int saved = errno;
    if (!lp_process.ledger && !own.has_none) {
        lp_ledger *ledger = lp_take_slot(lp_the_board);
        if (ledger)
            ledger->unmeasured = lp_unmeasured_probes;
        own.pid = getpid();
        lp_process.ledger = ledger;
        own.has_none = !ledger;
    }
    errno = saved;
    lp_lock_release(&own.lock);
    return lp_process.ledger;
}

static void note_pid(void)
{
    own.pid = getpid();
}

bool lp_join_board(const char *variable)
{
    static char path[64];
    char *colon;
    const char *text = getenv(variable);
    uint64_t start_ns = text ? strtoull(text, &colon, 10) : 0;
    if (!start_ns || *colon != ':' || strlen(colon) > sizeof path)
        return false;
    memcpy(path, colon + 1, strlen(colon + 1) + 1);
    return (lp_the_board = lp_map_board(path, start_ns)) &&
           lp_the_board->slot_bytes == sizeof(lp_ledger) && lp_wipe_on_fork(&own, sizeof own) &&
           lp_wipe_on_fork(&lp_process, sizeof lp_process) &&
           pthread_atfork(NULL, NULL, note_pid) == 0;
}
