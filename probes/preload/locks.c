/* Waits for the locks of POSIX threads. A lock that is free costs only the attempt to take it. */
#include "probes/preload/accounts.h"

#include "probes/preload/startup.h"
#include <errno.h>
#include <pthread.h>

/* Since glibc 2.32. */
extern char is_single_threaded __asm__("__libc_single_threaded") __attribute__((weak));

static inline bool is_alone(void)
{
    return &is_single_threaded != NULL && is_single_threaded;
}

static lp_account *account_of(const volatile void *lock, uint64_t caller)
{
    return lp_is_on(LP_PROBE_LOCKS) ? lp_account_at(LP_PROBE_LOCKS, caller, (uintptr_t)lock) : NULL;
}

/* The wait is counted at its start, so that one that never ends shows too. */
#define WAITS(qualifiers, name, real, parameters, arguments, caller)                               \
    qualifiers int name parameters                                                                 \
    {                                                                                              \
        lp_account *account = account_of(lock, caller);                                            \
        if (account)                                                                               \
            lp_add(account, LP_COUNT_VALUE, 1);                                                    \
        LP_TIME_THIS_SCOPE(account);                                                               \
        return (real)arguments;                                                                    \
    }

#define UNPACK(...) __VA_ARGS__

/* The attempt is a function of its own, so that the plain way needs no frame. */
#define TAKES(name, attempt, parameters, arguments, is_plain)                                      \
    LP_DECLARE_REAL(name);                                                                         \
    WAITS(static __attribute__((noinline)), wait_##name, LP_REAL(name),                            \
          (UNPACK parameters, uint64_t caller), arguments, caller)                                 \
    static __attribute__((noinline)) int try_##name(UNPACK parameters, uint64_t caller)            \
    {                                                                                              \
        if (!(atomic_load_explicit(&lp_probes, memory_order_relaxed) & LP_PROBE_LOCKS))            \
            return LP_REAL(name) arguments;                                                        \
        int status = attempt(lock);                                                                \
        return LP_LIKELY(status != EBUSY) ? status : wait_##name(UNPACK arguments, caller);        \
    }                                                                                              \
    LP_EXPORT int name parameters                                                                  \
    {                                                                                              \
        __typeof__(&(name)) real =                                                                 \
            atomic_load_explicit(&real_##name.address, memory_order_relaxed);                      \
        return LP_LIKELY((is_plain) && real) ? real arguments                                      \
                                             : try_##name(UNPACK arguments, LP_CALLER);            \
    }

typedef const struct timespec *deadline;

/* A process with one thread takes a mutex without an atomic instruction, but an attempt has one. */
TAKES(pthread_mutex_lock, pthread_mutex_trylock, (pthread_mutex_t * lock), (lock),
      is_alone() && !lock->__data.__lock)
TAKES(pthread_mutex_timedlock, pthread_mutex_trylock, (pthread_mutex_t * lock, deadline until),
      (lock, until), false)
TAKES(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, (pthread_rwlock_t * lock), (lock), false)
TAKES(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, (pthread_rwlock_t * lock), (lock), false)
TAKES(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock,
      (pthread_rwlock_t * lock, deadline until), (lock, until), false)
TAKES(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock,
      (pthread_rwlock_t * lock, deadline until), (lock, until), false)

#define ALWAYS_WAITS(name, parameters, arguments)                                                  \
    LP_DECLARE_REAL(name);                                                                         \
    WAITS(LP_EXPORT, name, LP_REAL(name), parameters, arguments, LP_CALLER)

ALWAYS_WAITS(pthread_cond_wait, (pthread_cond_t * lock, pthread_mutex_t *mutex), (lock, mutex))
ALWAYS_WAITS(pthread_cond_timedwait,
             (pthread_cond_t * lock, pthread_mutex_t *mutex, deadline until), (lock, mutex, until))

#if __GLIBC_PREREQ(2, 30)
TAKES(pthread_mutex_clocklock, pthread_mutex_trylock,
      (pthread_mutex_t * lock, clockid_t clock, deadline until), (lock, clock, until), false)
TAKES(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock,
      (pthread_rwlock_t * lock, clockid_t clock, deadline until), (lock, clock, until), false)
TAKES(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock,
      (pthread_rwlock_t * lock, clockid_t clock, deadline until), (lock, clock, until), false)
ALWAYS_WAITS(pthread_cond_clockwait,
             (pthread_cond_t * lock, pthread_mutex_t *mutex, clockid_t clock, deadline until),
             (lock, mutex, clock, until))
#endif

LP_DECLARE_REAL(pthread_barrier_wait);

/* glibc gives PTHREAD_BARRIER_SERIAL_THREAD to the last to come, which has not waited. */
LP_EXPORT int pthread_barrier_wait(pthread_barrier_t *lock)
{
    lp_account *account = account_of(lock, LP_CALLER);
    LP_TIME_THIS_SCOPE(account);
    int status = LP_REAL(pthread_barrier_wait)(lock);
    if (account && status != PTHREAD_BARRIER_SERIAL_THREAD)
        lp_add(account, LP_COUNT_VALUE, 1);
    return status;
}
