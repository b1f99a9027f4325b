/* What /proc says of a running process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uid_t uid;
    uint32_t own_pid; /* in its own namespace */
    time_t start_s;   /* on the calendar's clock */
} lp_process_facts;

/* For one that is gone: our own user, the same pid, and now. */
lp_process_facts lp_process_facts_of(uint32_t pid);
