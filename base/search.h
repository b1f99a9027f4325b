/* Binary search for a place in an array. For an exact match there is bsearch. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef gboolean lp_is_before_key(const void *item, uint64_t key);

/* How many items come before the key, which is also the index of the first that does not. Those
 * must all stand at the start. Inline, so that the compiler inlines `is_before` too. */
static inline size_t lp_count_before(const void *items, size_t count, size_t item_bytes,
                                     lp_is_before_key *is_before, uint64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before((const char *)items + middle * item_bytes, key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The same for a whole GArray. */
#define LP_ARRAY_COUNT_BEFORE(array, type, is_before, key)                                         \
    lp_count_before((array)->data, (array)->len, sizeof(type), is_before, key)
