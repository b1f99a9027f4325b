/* Disjoint ranges of addresses that come and go in large numbers. An entry is any struct from
 * g_malloc that begins with a uint64_t start and a greater end. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline int lp_compare_ranges(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const uint64_t *a = left, *b = right;
    return (a[0] >= b[1]) - (a[1] <= b[0]);
}

static inline GTree *lp_ranges_new(void)
{
    return g_tree_new_full(lp_compare_ranges, NULL, g_free, NULL);
}

/* Takes the entry, and drops all that it overlaps. */
static inline void lp_ranges_put(GTree *ranges, void *entry)
{
    while (g_tree_remove(ranges, entry))
        continue;
    g_tree_insert(ranges, entry, entry);
}

static inline void *lp_ranges_find(GTree *ranges, uint64_t address)
{
    return address < UINT64_MAX ? g_tree_lookup(ranges, (uint64_t[]){address, address + 1}) : NULL;
}
