/* What a sample says of the loops around its own address, in three fields that are 0 for nothing.
 * A level counts loops outwards from the innermost one, which is 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The significant bits of a whole trip count, and of all other counts. More would not compress. */
enum { LP_WHOLE_BITS = 12, LP_ROUGH_BITS = 7 };

/* To the nearest, and a tie to the even side, so that sums do not drift. For up to 2^63. */
static inline uint64_t lp_round_to_bits(uint64_t count, unsigned bits)
{
    if (count >> bits == 0)
        return count;

    unsigned dropped = 64 - __builtin_clzll(count) - bits;
    uint64_t half = UINT64_C(1) << (dropped - 1), is_odd = count >> dropped & 1;
    return (count + half - 1 + is_odd) >> dropped << dropped;
}

/* `loop_extent`: the iterations of one entry, either all of them or those that are left. */
typedef struct {
    unsigned level;
    bool is_whole;
    uint64_t iterations; /* at least 1 */
} lp_loop_extent;

static inline uint64_t lp_pack_extent(lp_loop_extent extent)
{
    return extent.iterations << 3 | (uint64_t)extent.is_whole << 2 | extent.level;
}

static inline lp_loop_extent lp_unpack_extent(uint64_t field)
{
    return (lp_loop_extent){field & 3, field >> 2 & 1, field >> 3};
}

/* `loop_advance`: how far a loop has come since the thread's previous sample of the same event,
 * which fell in the same loop. */
typedef struct {
    unsigned level;
    bool is_backward;    /* so the loop was entered anew in between */
    uint64_t iterations; /* 0 if backward */
} lp_loop_advance;

static inline uint64_t lp_pack_advance(lp_loop_advance advance)
{
    return (advance.is_backward ? 1 : advance.iterations + 2) << 2 | advance.level;
}

static inline lp_loop_advance lp_unpack_advance(uint64_t field)
{
    uint64_t code = field >> 2;
    return (lp_loop_advance){field & 3, code < 2, code < 2 ? 0 : code - 2};
}

/* `loop_step`: how far an access moves with each iteration, where only the run decides that. */
typedef struct {
    unsigned level;
    unsigned access;       /* its lp_routine_index_from_entry(), modulo LP_STEP_ACCESSES */
    uint64_t stride_bytes; /* without its sign; below LP_MOST_STRIDE_BYTES */
} lp_loop_step;

enum { LP_STEP_ACCESSES = 1 << 12 };
#define LP_MOST_STRIDE_BYTES (UINT64_C(1) << 31)

static inline uint64_t lp_pack_step(lp_loop_step step)
{
    return ((step.stride_bytes + 1) * LP_STEP_ACCESSES + step.access % LP_STEP_ACCESSES) << 2 |
           step.level;
}

static inline lp_loop_step lp_unpack_step(uint64_t field)
{
    uint64_t rest = field >> 2;
    return (lp_loop_step){field & 3, rest % LP_STEP_ACCESSES, rest / LP_STEP_ACCESSES - 1};
}
