#include "probes/preload/blocks.h"

#include <errno.h>
#include <sys/mman.h>

enum { FIRST_BITS = 10 };

struct lp_sieve lp_sieve;

/* The peak needs one order of all changes, hence one lock. A child of fork starts with no blocks,
 * so those of its parent count once. */
static struct LP_PER_PROCESS {
    lp_lock lock;
    lp_block *table; /* with linear probing, at most half full */
    unsigned bits;
    uint64_t count;
} own;

bool lp_start_blocks(void)
{
    return lp_wipe_on_fork(&own, sizeof own) && lp_wipe_on_fork(&lp_sieve, sizeof lp_sieve);
}

static uint64_t home_of(const void *address)
{
    return lp_block_hash(address) >> (64 - own.bits);
}

static uint64_t wrap(uint64_t index)
{
    return index & ((UINT64_C(1) << own.bits) - 1);
}

static lp_block *place_of(const void *address)
{
    uint64_t at = home_of(address);
    while (own.table[at].address && own.table[at].address != address)
        at = wrap(at + 1);
    return &own.table[at];
}

static bool grow(void)
{
    int saved = errno;
    lp_block *old = own.table;
    unsigned old_bits = own.bits, bits = old ? old_bits + 1 : FIRST_BITS;
    lp_block *table = mmap(NULL, sizeof *table << bits, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table != MAP_FAILED) {
        lp_wipe_on_fork(table, sizeof *table << bits);
        own.table = table;
        own.bits = bits;
        for (uint64_t i = 0; old && i >> old_bits == 0; i++)
            if (old[i].address)
                *place_of(old[i].address) = old[i];
        if (old)
            munmap(old, sizeof *old << old_bits);
    }
    errno = saved;
    return table != MAP_FAILED;
}

/* Only the holder of the lock writes these. */
#define GET(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define SET(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)
#define ADD(word, amount) SET(word, GET(word) + (amount))

/* `sign` is 1 or -1. */
static void book(lp_ledger *ledger, const lp_block *block, uint64_t sign)
{
    _Atomic uint64_t *values = ledger->accounts[block->account].values;
    if (GET(values[LP_EPOCH_VALUE]) != GET(ledger->peak_epoch)) {
        SET(values[LP_PEAK_VALUE], GET(values[LP_LIVE_VALUE]));
        SET(values[LP_PEAK_VALUE + 1], GET(values[LP_LIVE_VALUE + 1]));
        SET(values[LP_EPOCH_VALUE], GET(ledger->peak_epoch));
    }
    ADD(values[LP_LIVE_VALUE], sign * block->bytes);
    ADD(values[LP_LIVE_VALUE + 1], sign);
    uint64_t live = GET(ledger->live_bytes) + sign * block->bytes;
    SET(ledger->live_bytes, live);
    if (live > GET(ledger->recent_peak_bytes))
        SET(ledger->recent_peak_bytes, live);
    if (live > GET(ledger->peak_bytes)) {
        SET(ledger->peak_bytes, live);
        ADD(ledger->peak_epoch, 1);
    }
    own.count += sign;
    _Atomic uint8_t *sieve = lp_sieve_count(block->address);
    if (GET(*sieve) < UINT8_MAX)
        ADD(*sieve, sign);
}

/* Half of the ring is kept for frees: a block that lacks a name is harmless, but one that keeps
 * its name would lend it to its successor. */
static bool tell(lp_ledger *ledger, const lp_block *block, uint64_t bytes, uint64_t time_ns)
{
    uint64_t head = ledger->changes_head, waiting = head - ledger->changes_tail;
    if (waiting >= (bytes ? LP_BLOCK_CHANGES / 2 : LP_BLOCK_CHANGES)) {
        lp_the_board->problems |= LP_PROBLEM_LOST_BLOCKS;
        return false;
    }
    ledger->changes[head % LP_BLOCK_CHANGES] =
        (lp_block_change){time_ns, (uintptr_t)block->address, bytes, block->account};
    ledger->changes_head = head + 1;
    if (waiting == LP_BLOCK_CHANGES / 8) {
        int saved = errno;
        lp_wake_recorder(lp_the_board);
        errno = saved;
    }
    return true;
}

static bool insert(lp_ledger *ledger, lp_block block, uint64_t named_ns)
{
    if ((!own.table || own.count >> (own.bits - 1)) && !grow())
        return false;
    lp_block *place = place_of(block.address);
    if (place->address) /* it was freed in a way that we did not see */
        book(ledger, place, -1);
    block.is_named = named_ns && tell(ledger, &block, block.bytes, named_ns);
    *place = block;
    book(ledger, place, 1);
    return true;
}

void lp_block_add(const void *address, lp_account *account, uint64_t count, uint64_t bytes,
                  uint64_t named_ns)
{
    lp_ledger *ledger = lp_own_ledger();
    if (!lp_lock_take(&own.lock)) {
        lp_count_dropped();
        return;
    }
    if (insert(ledger, (lp_block){address, bytes, account - ledger->accounts, 0}, named_ns)) {
        ADD(account->values[LP_COUNT_VALUE], count);
        ADD(account->values[LP_ALLOCATED_VALUE], bytes);
        ADD(account->values[LP_ALLOCATED_VALUE + 1], 1);
    } else {
        lp_count_dropped();
    }
    lp_lock_release(&own.lock);
}

void lp_block_restore(const lp_block *block)
{
    if (!lp_lock_take(&own.lock))
        return;
    insert(lp_own_ledger(), *block, block->is_named ? lp_probe_now_ns() : 0);
    lp_lock_release(&own.lock);
}

/* Moves up each later block of the run that a search would no longer reach. */
static void close_gap(uint64_t gap)
{
    for (uint64_t at = wrap(gap + 1); own.table[at].address; at = wrap(at + 1))
        if (wrap(at - home_of(own.table[at].address)) >= wrap(at - gap)) {
            own.table[gap] = own.table[at];
            gap = at;
        }
    own.table[gap].address = NULL;
}

bool lp_block_remove(const void *address, lp_block *removed)
{
    if (!address || !own.count)
        return false;
    if (!lp_lock_take(&own.lock)) {
        lp_count_dropped();
        return false;
    }
    lp_block *place = place_of(address);
    *removed = *place;
    if (removed->address) {
        lp_ledger *ledger = lp_own_ledger();
        book(ledger, removed, -1);
        if (removed->is_named)
            tell(ledger, removed, 0, lp_probe_now_ns());
        close_gap(place - own.table);
    }
    lp_lock_release(&own.lock);
    return removed->address != NULL;
}
