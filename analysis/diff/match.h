/* Tells which code of several recordings is the same, although it was rebuilt, moved or edited. */
#pragma once

#include "analysis/query/keys.h"

typedef struct lp_matcher lp_matcher;

lp_matcher *lp_matcher_new(void);
void lp_matcher_free(lp_matcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_matcher, lp_matcher_free)

/* Turns to a profile, as far as queries have looked up its code. It must outlive the matcher. */
void lp_matcher_turn_to(lp_matcher *matcher, const lp_profile *profile);

/* Rewrites that profile's cells, one per lp_key, as the first profile with this code has them.
 * The result is good for comparing, not for showing. */
void lp_matcher_translate(lp_matcher *matcher, const GPtrArray *keys, lp_cell *cells);

/* Whether some line had to be matched by its distance from the function's start alone. */
gboolean lp_matcher_lacked_text(const lp_matcher *matcher);

/* Walks two versions of a source, as arrays of char *, down from two lines that correspond.
 * Returns the number in `old` of a line of `new`, or 0 if it was inserted. */
unsigned lp_align_line(const GPtrArray *old, unsigned old_start, const GPtrArray *new,
                       unsigned new_start, unsigned line);
