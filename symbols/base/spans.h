/* A map from address ranges to values. Where ranges overlap, the one added last wins. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end; /* `end` is the first address outside */
    size_t value;
} lp_span;

typedef struct lp_spans lp_spans;

lp_spans *lp_spans_new(void);
void lp_spans_free(lp_spans *spans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_spans, lp_spans_free)

/* Ignores an empty or reversed range. */
void lp_spans_add(lp_spans *spans, uint64_t start, uint64_t end, size_t value);

/* The uncovered part of a range that holds the address, or NULL. Valid until the next addition;
 * the first search after one sorts everything. */
const lp_span *lp_spans_find(lp_spans *spans, uint64_t address);

/* The one at an index, by rising address; NULL after the last. Valid as long as those. */
const lp_span *lp_spans_at(lp_spans *spans, size_t index);

/* Like lp_spans_find(), but in a gap it gives the span that follows. */
const lp_span *lp_spans_from(lp_spans *spans, uint64_t address);
