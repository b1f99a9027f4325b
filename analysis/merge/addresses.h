/* The distinct addresses that many parts have sampled. */
#pragma once

#include "analysis/model/code.h"

typedef struct lp_addresses lp_addresses;

lp_addresses *lp_addresses_new(void);
void lp_addresses_free(lp_addresses *addresses);

/* `records` has the samples' modules. */
void lp_addresses_add(lp_addresses *addresses, const lp_records *records, const lp_sample *samples,
                      size_t count);

/* To hand them to another process, which adds them to its own. */
GBytes *lp_addresses_encode(const lp_addresses *addresses);
void lp_addresses_add_encoded(lp_addresses *addresses, GBytes *bytes);

/* Finds each one's source line. */
void lp_addresses_look_up(const lp_addresses *addresses, lp_codes *codes);
