/* Reads one recorder's file: everything that is intact in it. */
#pragma once

#include "recording/records.h"

typedef struct lp_part {
    char *path;          /* of the recorder's file, for messages */
    GArray *pieces;      /* where its chunks are: one range of a file for each period */
    uint64_t size_bytes; /* of the first file, as far as it was read; a running job's grows */
    uint64_t last_period;
    lp_records *records; /* all but the samples, frames, passages and the topology */
    const lp_run_record *run;
    const lp_end_record *end;   /* NULL if the recorder was killed or still runs */
    uint64_t last_ns;           /* the time of the last chunk */
    uint64_t realtime_ahead_ns; /* of the monotonic clock, modulo 2^64 */
    uint64_t damaged_bytes;     /* that belong to no intact chunk */
    uint64_t missing_chunks;    /* before the last intact one */
    uint64_t missing_periods;   /* or unfinished ones, before the last that was joined */
    gboolean has_topology, has_passages;
    gboolean is_timeless; /* a merge has kept only each thread's first and last time */

    /* For the reader to set, by the recording's steps. */
    unsigned step;    /* that all its samples belong to; or 0 */
    uint64_t lead_ns; /* by which it began after the script whose rank it is */
    /* If set, this is a view of that part, which has only the samples of its own threads. */
    const struct lp_part *whole;
} lp_part;

/* Holds no descriptor, so any number may be open. */
lp_part *lp_part_open(const char *path, GError **error);
lp_part *lp_part_open_packed(const char *file, const lp_packed_record *packed, GError **error);
void lp_part_close(lp_part *part);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_part, lp_part_close)

/* The same file under other records, which it takes. The part must outlive it. */
lp_part *lp_part_view(const lp_part *part, lp_records *records);

/* Takes a descriptor after all, so that a period can be read even if its recorder deletes or
 * renames the file. FALSE if that has happened already. */
gboolean lp_part_hold(lp_part *part);

/* Adds a later period of the same recorder, which the caller still has to close. */
void lp_part_join(lp_part *part, lp_part *later);

typedef void lp_sample_visitor(const lp_sample *samples, size_t count, void *data);

/* Reads the file again, a chunk at a time. */
gboolean lp_part_visit(const lp_part *part, lp_sample_visitor *visit, void *data, GError **error);

/* The machine as hwloc XML, or NULL. */
char *lp_part_topology(const lp_part *part);

/* Of lp_frame_record, by rising ID. */
GArray *lp_part_frames(const lp_part *part);

/* Further ones are ignored. */
#define LP_MAX_PART_PASSAGES (1 << 21)

/* Of lp_passage_record, as they were written. */
GArray *lp_part_passages(const lp_part *part);
