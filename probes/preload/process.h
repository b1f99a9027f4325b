/* What all of the preload library's probes share: the board, this process's ledger, and the
 * functions that they stand in for. Every function here keeps errno. */
#pragma once

#include "probes/ledger.h"
#include "probes/seat.h"

#include <stddef.h>

#define LP_EXPORT __attribute__((visibility("default")))
#define LP_PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define LP_LIKELY(condition) __builtin_expect(!!(condition), 1)

/* In a replaced function: an address in the call to it. */
#define LP_CALLER ((uintptr_t)__builtin_return_address(0) - 1)

/* For the type of a static variable that is zeros again in the child of any kind of fork. */
#define LP_PER_PROCESS __attribute__((aligned(64 << 10)))
bool lp_wipe_on_fork(void *variable, size_t bytes);

extern lp_board *lp_the_board;

/* The LP_PROBE_ bits, or all bits until the library has started. */
extern _Atomic uint32_t lp_probes;

/* Set while the library's own work may call what it measures. */
extern LP_PER_THREAD bool lp_is_inside;

/* The LP_PROBE_ bits that this process cannot measure, for its ledger to say. */
extern uint32_t lp_unmeasured_probes;

/* Called once. Maps the board that the variable names; false if there is none. */
bool lp_join_board(const char *variable);

extern struct LP_PER_PROCESS lp_process {
    lp_ledger *_Atomic ledger;
} lp_process;

lp_ledger *lp_take_ledger(void);

static inline lp_ledger *lp_taken_ledger(void)
{
    return lp_process.ledger;
}

/* Taken on the first event after a fork. NULL if there is none to be had. */
static inline lp_ledger *lp_own_ledger(void)
{
    lp_ledger *ledger = lp_taken_ledger();
    return LP_LIKELY(ledger) ? ledger : lp_take_ledger();
}

/* Such a child has its parent's memory, but its own IDs and descriptors, so it must leave nothing
 * about those behind. This costs a system call. */
bool lp_is_in_vfork(void);

void lp_count_dropped(void);

/* A lock that gives up: at once on the thread that holds it, which a signal has interrupted, and
 * after a second on one that has been suspended. */
typedef struct {
    void *_Atomic holder;
    atomic_bool is_stuck;
} lp_lock;

bool lp_lock_take(lp_lock *lock);

static inline void lp_lock_release(lp_lock *lock)
{
    atomic_store_explicit(&lock->holder, NULL, memory_order_release);
}

/* All are looked up at the start, since dlsym is not safe in a signal handler. */
typedef struct {
    void *_Atomic address;
    const char *name;
} lp_real;

void *lp_find_real(lp_real *real);
void lp_find_all_reals(void);

#define LP_DECLARE_REAL(name)                                                                      \
    static lp_real real_##name __attribute__((used, section("lp_reals"))) = {NULL, #name}

static inline void *lp_real_address(lp_real *real)
{
    void *address = atomic_load_explicit(&real->address, memory_order_relaxed);
    return LP_LIKELY(address) ? address : lp_find_real(real);
}

/* The function that this library's one of that name hides. */
#define LP_REAL(name) ((__typeof__(&(name)))lp_real_address(&real_##name))
