/* The recorded blocks of the heap that have not been freed, and the sums that follow from them. */
#pragma once

#include "probes/preload/accounts.h"

typedef struct {
    const void *address;
    uint64_t bytes; /* that it stands for */
    uint32_t account;
    uint32_t is_named; /* the recorder has been told of its address */
} lp_block;

enum { LP_SIEVE_BITS = 20 };

/* How many of the blocks have each hash. It lets free pass most addresses without a lock. */
extern struct LP_PER_PROCESS lp_sieve {
    _Atomic uint8_t counts[1 << LP_SIEVE_BITS];
} lp_sieve;

static inline uint64_t lp_block_hash(const void *address)
{
    return (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15);
}

static inline _Atomic uint8_t *lp_sieve_count(const void *address)
{
    return &lp_sieve.counts[lp_block_hash(address) >> (64 - LP_SIEVE_BITS)];
}

/* Called once. False if the probe cannot work. */
bool lp_start_blocks(void);

/* `count` allocations of `bytes` in all. `named_ns` is when the call began, or 0 if the block's
 * address is not wanted. */
void lp_block_add(const void *address, lp_account *account, uint64_t count, uint64_t bytes,
                  uint64_t named_ns);

/* Call it before the block is freed, and another thread can get its address. */
bool lp_block_remove(const void *address, lp_block *removed);

/* After a realloc that failed. */
void lp_block_restore(const lp_block *block);
