/* One loop under study. Each stage fills in its part from those before it. */
#pragma once

#include "analysis/evidence/machine.h"
#include "analysis/evidence/observations.h"
#include "symbols/loops/anatomy.h"

/* With fewer samples of time, nothing is said of a loop's speed. */
enum { LP_FEWEST_SAMPLES = 5 };

/* The iterations of one entry. */
typedef struct {
    double exact;   /* within a few percent; or NAN */
    double typical; /* where most of the time goes, and perhaps half off; or NAN */
} lp_trips;

/* The stepping accesses to one part of one array. */
typedef struct {
    const lp_access *head;
    GPtrArray *accesses; /* of lp_access, by their place in memory */
    gboolean stores, is_conditional;
    double step_bytes;   /* for each iteration, without a sign; NAN if unknown, as all the rest */
    double stride_bytes; /* between elements */
    gboolean is_exact;   /* else the stride varies, or the unrolling is a guess */
    gboolean is_dense;   /* it uses every byte that it passes */
    double used_bytes, lines; /* for each iteration */
    gboolean has_vague_lines; /* they depend on how the array is aligned */
    double span_bytes;        /* from its lowest byte to its highest, in one iteration */
    double offset_bytes;      /* from the first access of its family */
    double gap_bytes;         /* from the stream before, if that is known; else INFINITY */
    double outer_step_bytes[LP_GAUGE_LEVELS]; /* by level, from 1 */
    gboolean is_repeat; /* an outer loop takes another stream over the same data */
    double entry_bytes; /* of the lines that one entry touches, at the typical trips */
    double reuse_bytes; /* that are touched between two uses of its data, at least */
    lp_memory_level nearest, farthest; /* where its data may come from */
    lp_memory_level
        line_level; /* where a line is when a strided walk comes back for its next part */
} lp_stream;

/* A share of the loop's cycles or issue slots. */
typedef struct {
    const char *name; /* of the metric or event; NULL if it is unknown, and then the share is NAN */
    lp_ratio share;
} lp_counted_share;

typedef struct {
    lp_counted_share memory, core, speculation; /* the most telling figure on each */
    double least_on_memory, most_on_memory;     /* at all levels together; or NAN */
    lp_ratio lines_per_cycle;                   /* from memory, with prefetches; or NAN */
    lp_ratio misses_per_cycle;                  /* of loads, in the last cache; or NAN */
} lp_loop_stalls;

typedef struct {
    const lp_profile *profile;
    const lp_loop_machine *machine;
    const lp_slice *slice;
    const lp_observed_loop *observed;
    const lp_anatomy *anatomy;
    lp_tally time;     /* of its own instructions */
    double run_weight; /* that of the same event in the whole run */
    lp_build_facts build;
    gboolean is_detailed; /* it is hot enough for the slower look-ups */

    /* counts.h */
    lp_trips trips[LP_GAUGE_LEVELS];
    double iterations; /* NAN if unknown */
    /* For each iteration, to judge by; or NAN. Without `iterations` they may be half off. */
    double cycles;

    /* streams.h */
    GArray *streams; /* of lp_stream */
    double footprint_bytes;
    double nest_bytes; /* that the whole nest of loops touches, at least */

    /* With the data in L1, by llvm-mca if it can say, and else roughly: */
    double throughput_cycles, chain_cycles;
    double least_cycles;      /* only by llvm-mca; or NAN */
    const char *busiest_unit; /* likewise; or NULL */

    /* stalls.h */
    lp_loop_stalls stalls;

    /* math_calls.h */
    double math_weight; /* of the time event, in the mathematical functions that it calls */
    const lp_instruction *math_call;
} lp_loop_case;

static inline lp_stream *lp_stream_at(const lp_loop_case *c, unsigned index)
{
    return &g_array_index(c->streams, lp_stream, index);
}

static inline double lp_bound_cycles(const lp_loop_case *c)
{
    return fmax(c->throughput_cycles, c->chain_cycles);
}

/* The loop so many levels further out, or NULL. */
static inline const lp_loop *lp_loop_at_level(const lp_loop_case *c, unsigned level)
{
    const lp_loop *loop = c->observed->loop;

    for (; loop && level > 0; level--)
        loop = loop->parent;
    return loop;
}
