/* The callers of samples, as one tree for all of a recording's files. */
#pragma once

#include "analysis/model/own_code.h"
#include "recording/part.h"

/* A call instruction, reached in one way. A root has no code, and says how the stack ended. */
typedef struct lp_frame {
    const struct lp_frame *caller;
    lp_code *code;
    uint64_t offset;
    uint64_t ending;                  /* the root's LP_STACK_ number */
    const struct lp_frame *mpi_entry; /* the outermost frame in MPI, from here up; or NULL */
    unsigned depth;                   /* 0 for a root; at most LP_MAX_STACK_DEPTH */
    lp_owner owner;
    /* Itself, or, if it is lastprof's, the nearest caller that is not. No frame of the program's
     * has one of lastprof's as its caller. */
    const struct lp_frame *shown;
} lp_frame;

typedef struct lp_frames lp_frames;

lp_frames *lp_frames_new(lp_codes *codes);
void lp_frames_free(lp_frames *frames);

/* The frame for each value of a part's `stack` column, given its lp_part_frames. */
GHashTable *lp_frames_join(lp_frames *frames, const lp_part *part, const GArray *own);

/* NULL for a sample without a stack. One that a damaged file has lost is broken. */
const lp_frame *lp_frames_at(lp_frames *frames, GHashTable *joined, uint64_t stack);
