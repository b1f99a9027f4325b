/* The accounts of I/O, which are per file as well as per place. */
#pragma once

#include "probes/preload/accounts.h"

enum { LP_KNOWN_FILES = 1 << 15 };

extern struct LP_PER_PROCESS lp_files {
    _Atomic uint32_t names[LP_KNOWN_FILES]; /* by descriptor, as lp_intern gives them; or 0 */
} lp_files;

/* Called once. False if the probe cannot work. */
bool lp_start_paths(void);

uint32_t lp_learn_file(int fd);

/* NULL if the event is dropped. */
static inline lp_account *lp_account_of_open_file(int fd, uint64_t caller)
{
    uint32_t name = fd < LP_KNOWN_FILES ? lp_files.names[fd] : 0;
    return lp_account_at(LP_PROBE_IO, caller, LP_LIKELY(name) ? name : lp_learn_file(fd));
}

/* For a call that has opened the descriptor, or failed to. */
void lp_book_open(int fd, uint64_t began_ns, uint64_t caller);

/* These descriptors may be other files from now on. */
void lp_forget_files(unsigned first, unsigned last);
