#include "analysis/base/sample_set.h"

/* Every sample passes through here, so entries lie in one block and not in a GHashTable. */
typedef struct {
    uint32_t hash, index_from_1;
} slot;

struct lp_distinct {
    size_t entry_bytes;
    unsigned count, room; /* there are twice as many slots as there is room */
    char *entries;
    slot *slots;
};

static slot *first_slot(const lp_distinct *set, uint32_t hash)
{
    return &set->slots[hash & (2 * set->room - 1)];
}

static slot *next_slot(const lp_distinct *set, const slot *s)
{
    return first_slot(set, s - set->slots + 1);
}

static void make_room(lp_distinct *set, unsigned room)
{
    g_autofree slot *old = set->slots;
    size_t old_count = 2 * (size_t)set->room;
    set->room = room;
    set->entries = g_realloc_n(set->entries, room, set->entry_bytes);
    set->slots = g_new0(slot, 2 * (size_t)room);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].index_from_1)
            continue;
        slot *s = first_slot(set, old[i].hash);
        while (s->index_from_1)
            s = next_slot(set, s);
        *s = old[i];
    }
}

lp_distinct *lp_distinct_new(size_t entry_bytes)
{
    lp_distinct *set = g_new0(lp_distinct, 1);
    set->entry_bytes = entry_bytes;
    make_room(set, 256);
    return set;
}

lp_distinct *lp_distinct_new_like(const lp_distinct *other)
{
    lp_distinct *set = g_new0(lp_distinct, 1);
    set->entry_bytes = other->entry_bytes;
    make_room(set, other->room);
    return set;
}

void lp_distinct_free(lp_distinct *set)
{
    g_free(set->entries);
    g_free(set->slots);
    g_free(set);
}

static uint32_t hash_of(const lp_sample *sample)
{
    const uint64_t *columns = (const uint64_t *)sample;
    uint64_t hash = 0;

    /* Each column is turned by its own amount, so that no step waits for the one before. */
#pragma GCC unroll 32
    for (size_t i = 0; i < sizeof *sample / sizeof *columns; i++) {
        unsigned turn = i * 23 % 63 + 1;
        hash += columns[i] << turn | columns[i] >> (64 - turn);
    }
    return (uint32_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32);
}

void *lp_distinct_add(lp_distinct *set, const lp_sample *sample)
{
    if (set->count == set->room)
        make_room(set, 2 * set->room);
    uint32_t hash = hash_of(sample);
    slot *s = first_slot(set, hash);
    for (; s->index_from_1; s = next_slot(set, s)) {
        void *entry = lp_distinct_at(set, s->index_from_1 - 1);
        if (s->hash == hash && memcmp(entry, sample, sizeof *sample) == 0)
            return entry;
    }
    void *entry = lp_distinct_at(set, set->count);
    *s = (slot){hash, ++set->count};
    memset(mempcpy(entry, sample, sizeof *sample), 0, set->entry_bytes - sizeof *sample);
    return entry;
}

void lp_distinct_clear(lp_distinct *set)
{
    set->count = 0;
    memset(set->slots, 0, 2 * (size_t)set->room * sizeof *set->slots);
}

unsigned lp_distinct_count(const lp_distinct *set)
{
    return set->count;
}

void *lp_distinct_at(const lp_distinct *set, unsigned index)
{
    return set->entries + index * set->entry_bytes;
}
