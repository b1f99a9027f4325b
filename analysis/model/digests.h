/* What later questions need of a file, kept in memory so that it is read only once for them: its
 * frames, and its samples without their times, where those that are then alike are copies of one.
 * Once the room for that is used up, further files are read again. Any thread may ask. */
#pragma once

#include "recording/part.h"

struct lp_waits;
typedef struct lp_digests lp_digests;

/* Enough for the stacks of some thousand ranks. */
#define LP_DIGEST_ROOM_BYTES (64 << 20)

lp_digests *lp_digests_new(size_t room_bytes);
void lp_digests_free(lp_digests *digests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_digests, lp_digests_free)

/* As lp_waits_visit, but the samples may lack their times and their readings of loops. Each comes
 * first where it did in the file. */
gboolean lp_digests_visit(lp_digests *digests, const struct lp_waits *waits, const lp_part *part,
                          lp_sample_visitor *visit, void *data, GError **error);

/* Whether that visit will be spared reading the file. */
gboolean lp_digests_have(lp_digests *digests, const lp_part *part);

/* As lp_part_frames. */
GArray *lp_digests_frames(lp_digests *digests, const lp_part *part);
