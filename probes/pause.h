#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A clock that stands still while this process has paused. */
uint64_t lp_unpaused_ns(uint64_t now_ns);

/* Whether it stands still now. */
bool lp_is_paused(void);
