/* Reads one process's ledger. The program may have written over it, so every index is checked. */
#pragma once

#include "sampling/probes/probe_events.h"

typedef struct lp_accounts lp_accounts;

lp_accounts *lp_accounts_new(lp_probe_set *events, lp_ledger *ledger, uint32_t pid);
void lp_accounts_free(lp_accounts *accounts);

/* Gives the accounts opened up to that time their threads and places, which must still be known. */
void lp_accounts_resolve(lp_accounts *accounts, uint64_t time_ns);

/* Stops the clocks that the thread has left running. */
void lp_accounts_end_thread(lp_accounts *accounts, uint32_t tid, uint64_t time_ns);

/* Writes what the resolved accounts have gained. */
void lp_accounts_write(lp_accounts *accounts, uint64_t time_ns);

/* Writes the heap's greatest size since the last call. */
void lp_accounts_write_heap(lp_accounts *accounts, uint64_t time_ns);

/* Follows the named blocks up to a time that never goes back. Then, if one holds the address, makes
 * it the data of the sample, which may be NULL. */
void lp_accounts_name_block(lp_accounts *accounts, uint64_t time_ns, uint64_t address,
                            lp_sample *sample);
