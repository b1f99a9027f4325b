/* Recognises a stack that has been walked before, at one comparison for each frame.
 *
 * A trail holds every word of the stack that a walk has read. If a call starts from the same frame
 * and finds all of them unchanged, another walk would read the same words and end the same way. */
#pragma once

#include "probes/preload/frames.h"
#include "probes/preload/rules.h"

typedef struct {
    const void *frame; /* the record of the walk's lp_origin */
    uint64_t caller, subject, epoch;
    uint32_t probe, thread;
} lp_trail_key;

/* It never changes once it can be found, so it needs no lock. */
typedef struct lp_trail {
    lp_trail_key key;
    lp_account *account;
    const struct lp_trail *next;
    uint32_t list_length, word_count;
    lp_stack_word words[];
} lp_trail;

enum { LP_TRAIL_LIST_BITS = 14 };

extern struct LP_PER_PROCESS lp_trails {
    const lp_trail *_Atomic lists[1 << LP_TRAIL_LIST_BITS];
    _Atomic uint64_t used_bytes;
} lp_trails;

bool lp_start_trails(void);

/* With room for the words. NULL if no more can be kept for that key. */
lp_trail *lp_trail_new(const lp_trail_key *key, lp_account *account, unsigned word_count);

/* Call it once the words are filled in. */
void lp_trail_publish(lp_trail *trail);

static inline const lp_trail *_Atomic *lp_trail_list(const lp_trail_key *key)
{
    uint64_t mixed = key->caller ^ (uintptr_t)key->frame << 12 ^ key->subject << 24;

    return &lp_trails.lists[mixed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LP_TRAIL_LIST_BITS)];
}

/* The order matters: only the words before it show that a word's place is still on the stack. */
static inline bool lp_trail_holds(const lp_trail *trail)
{
    const lp_stack_word *end = trail->words + trail->word_count;

    for (const lp_stack_word *word = trail->words; word < end; word++)
        if (*word->place != word->value)
            return false;
    return true;
}

/* NULL if no trail leads from there. */
static inline lp_account *lp_follow_trail(const lp_trail_key *key)
{
    for (const lp_trail *trail = *lp_trail_list(key); trail; trail = trail->next) {
        const lp_trail_key *own = &trail->key;
        bool starts_alike = own->frame == key->frame && own->caller == key->caller &&
                            own->subject == key->subject && own->epoch == key->epoch &&
                            own->probe == key->probe && own->thread == key->thread;

        if (LP_LIKELY(starts_alike && lp_trail_holds(trail)))
            return trail->account;
    }
    return NULL;
}
