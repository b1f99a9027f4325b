#include "probes/preload/trails.h"

#include <sys/mman.h>

/* Beyond either limit, calls are still exact, but each takes a walk. */
enum { STORE_BYTES = 16 << 20, LONGEST_LIST = 16 };

struct lp_trails lp_trails;
static char *store;

bool lp_start_trails(void)
{
    void *memory = mmap(NULL, STORE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED && lp_wipe_on_fork(memory, STORE_BYTES))
        store = memory;

    return lp_wipe_on_fork(&lp_trails, sizeof lp_trails);
}

lp_trail *lp_trail_new(const lp_trail_key *key, lp_account *account, unsigned word_count)
{
    const lp_trail *next = *lp_trail_list(key);
    if (next && next->key.epoch != key->epoch)
        next = NULL;
    uint32_t list_length = next ? next->list_length + 1 : 1;
    if (!store || !lp_code_is_steady(key->epoch) || list_length > LONGEST_LIST)
        return NULL;

    uint64_t bytes = sizeof(lp_trail) + word_count * sizeof(lp_stack_word);
    uint64_t at = atomic_fetch_add(&lp_trails.used_bytes, bytes);
    if (at + bytes > STORE_BYTES)
        return NULL;

    lp_trail *trail = (lp_trail *)(store + at);
    *trail = (lp_trail){*key, account, next, list_length, word_count};
    return trail;
}

/* If two threads add to one list at once, one trail is lost, and is made again later. */
void lp_trail_publish(lp_trail *trail)
{
    *lp_trail_list(&trail->key) = trail;
}
