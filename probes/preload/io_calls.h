/* How a function of I/O is replaced by one that books it. */
#pragma once

#include "probes/preload/paths.h"
#include "probes/preload/startup.h"

/* NULL if I/O is not measured, or the event is dropped. */
static inline lp_account *lp_account_of_file(int fd, uint64_t caller)
{
    if (!lp_is_on(LP_PROBE_IO) || fd < 0) /* a stream in memory has no descriptor */
        return NULL;

    return lp_account_of_open_file(fd, caller);
}

static inline void lp_book_transfer(lp_account *account, unsigned value, int64_t bytes)
{
    if (!account)
        return;
    lp_add(account, LP_COUNT_VALUE, 1);
    if (bytes > 0)
        lp_add(account, value, bytes);
}

/* Each of these defines the function `name`. The C library's headers may have renamed it, or made
 * it a macro, so it is given its name only for the linker. */
#define LP_REPLACE(type, name, parameters)                                                         \
    LP_DECLARE_REAL(name);                                                                         \
    LP_EXPORT type own_##name parameters __asm__(#name);                                           \
    LP_EXPORT type own_##name parameters

#define LP_NEXT(name) ((__typeof__(&own_##name))lp_real_address(&real_##name))

/* `bytes` may use `result`. A call that `is_instant` is counted, but not timed. */
#define LP_TRANSFER(type, name, parameters, arguments, fd, value, bytes, is_instant)               \
    LP_REPLACE(type, name, parameters)                                                             \
    {                                                                                              \
        lp_account *account = lp_account_of_file(fd, LP_CALLER);                                   \
        LP_TIME_THIS_SCOPE(account && !(is_instant) ? account : NULL);                             \
        type result = LP_NEXT(name) arguments;                                                     \
        lp_book_transfer(account, value, account ? (int64_t)(bytes) : 0);                          \
        return result;                                                                             \
    }

/* A call that takes time on a file but moves none of the program's data. Another thread may get a
 * closed descriptor's number before the call returns, or use the old file until it is made. */
#define LP_OPERATION(name, parameters, arguments, fd, closes)                                      \
    LP_REPLACE(int, name, parameters)                                                              \
    {                                                                                              \
        int descriptor = fd;                                                                       \
        LP_TIME_THIS_SCOPE(lp_account_of_file(descriptor, LP_CALLER));                             \
        if (closes)                                                                                \
            lp_forget_files(descriptor, descriptor);                                               \
        int result = LP_NEXT(name) arguments;                                                      \
        if (closes)                                                                                \
            lp_forget_files(descriptor, descriptor);                                               \
        return result;                                                                             \
    }

/* `fd` may use `result`. */
#define LP_OPENING(type, name, parameters, arguments, fd)                                          \
    LP_REPLACE(type, name, parameters)                                                             \
    {                                                                                              \
        uint64_t began_ns = lp_is_on(LP_PROBE_IO) ? lp_probe_now_ns() : 0;                         \
        type result = LP_NEXT(name) arguments;                                                     \
        if (began_ns)                                                                              \
            lp_book_open(fd, began_ns, LP_CALLER);                                                 \
        return result;                                                                             \
    }
