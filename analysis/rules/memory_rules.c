/* Loops that wait for their data: for one load after another, or for the flow of it. */
#include "analysis/evidence/footprint.h"
#include "analysis/evidence/stalls.h"
#include "analysis/evidence/streams.h"
#include "analysis/rules/rules.h"
#include "analysis/views/probe_tables.h"

/* With the misses of the TLB that come with data of that size. */
static const double latency_cycles[LP_MEMORY_LEVELS] = {5, 14, 90, 300};

/* The misses that a core has under way at once, if they do not depend on each other. */
#define OVERLAPPING_MISSES 8.0

typedef struct {
    lp_suspects suspects;
    const lp_access *worst;
    double count; /* in one iteration */
} scattered;

static void clear_scattered(scattered *s)
{
    lp_suspects_clear(&s->suspects);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scattered, clear_scattered)

static scattered weigh_scattered(const lp_loop_case *c)
{
    scattered s = {0};

    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        const lp_body_step *step = lp_step_of_access(c->anatomy, access);
        if (access->kind < LP_ACCESS_COMPUTED || step->operation.kind == LP_OP_ATOMIC ||
            step->operation.kind == LP_OP_STRING || access->has_short_index)
            continue;

        s.count += access->loads ? access->elements : 0;
        lp_suspect(c, &s.suspects, step);
        if (s.suspects.hottest == step)
            s.worst = access;
    }
    return s;
}

/* The miss may be taken by another field of the node that the chase has come to. */
static gboolean chases(const lp_loop_case *c, const scattered *s)
{
    if (s->worst->kind == LP_ACCESS_CHASE)
        return TRUE;

    const lp_value *missed = s->worst->address;
    for (unsigned i = 0; missed && i < c->anatomy->accesses->len; i++) {
        const lp_access *link = lp_access_at(c->anatomy, i);
        if (link->kind == LP_ACCESS_CHASE &&
            lp_is_constant(lp_distance_between(&c->anatomy->body, link, s->worst)))
            return TRUE;
    }
    return FALSE;
}

/* Without misses, time spreads over a loop in step with its instructions' cost. */
static gboolean stands_out(const lp_loop_case *c, const scattered *s)
{
    if (!isfinite(c->machine->resident_bytes) || lp_resident_level(c->machine) < LP_IN_L3)
        return chases(c, s) && c->chain_cycles >= 3 * c->throughput_cycles &&
               lp_took_at_least(c, s->suspects.share, 0.8);

    /* In a tiny loop, one access may be seen to take nearly all the time even from L1. */
    gboolean is_tiny = c->anatomy->body.count < 8 && !chases(c, s);
    return lp_took_at_least(c, s->suspects.share, is_tiny ? 0.88 : 0.75);
}

static double share_of_streams(const lp_loop_case *c, lp_suspects *suspects)
{
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++)
        if (lp_access_at(c->anatomy, i)->kind == LP_ACCESS_STEPPING)
            lp_suspect(c, suspects, lp_step_of_access(c->anatomy, lp_access_at(c->anatomy, i)));
    return suspects->share;
}

/* Whether it is these accesses that a loop waits for, if it waits for any. The look-ups of a sparse
 * product may only wait for the stream of their indices. */
static gboolean outweigh_streams(const lp_loop_case *c, const scattered *s)
{
    g_auto(lp_suspects) streams = {0};
    if (share_of_streams(c, &streams) > s->suspects.share)
        return FALSE;

    return chases(c, s) || !(c->cycles < 1.5 * lp_streaming_cycles(c, FALSE, FALSE));
}

/* Misses may overlap with other work, so they count only where the stalls are unknown. A loop that
 * does little but wait has too few samples of instructions for a rate, so cycles do too. */
static gboolean misses_often(const lp_loop_case *c)
{
    if (c->stalls.memory.name)
        return FALSE;

    return lp_miss_rate_of(c, "cache-misses", TRUE).low >= 5 ||
           c->stalls.misses_per_cycle.low * latency_cycles[LP_IN_MEMORY] >= 0.5;
}

static gboolean misses_scattered(const lp_loop_case *c, const scattered *s)
{
    if (!s->worst || lp_miss_rate_of(c, "l1d-misses", TRUE).high < 2)
        return FALSE;

    /* Then it does not matter on which of the loop's instructions the samples fell. */
    gboolean is_proven = lp_stalls_on_memory(c) || (chases(c, s) && misses_often(c));
    if (is_proven && outweigh_streams(c, s))
        return TRUE;

    if (!lp_took_at_least(c, s->suspects.share, 0.45))
        return FALSE;
    if (!isnan(c->cycles))
        return c->cycles >= 2.5 * lp_bound_cycles(c) &&
               c->cycles >= 1.5 * lp_streaming_cycles(c, FALSE, FALSE);
    if (misses_often(c))
        return TRUE;
    return c->observed->loop && stands_out(c, s);
}

/* Of a loop that finds its data in order, or in a near cache. */
static double cured_cycles_of(const lp_loop_case *c, const scattered *s)
{
    double fetching = s->count * c->machine->streaming_cycles[lp_resident_level(c->machine)];

    /* A list in order still has a node on each line. */
    if (!chases(c, s))
        fetching /= 4;
    return fmax(lp_bound_cycles(c), lp_streaming_cycles(c, FALSE, FALSE) + fetching);
}

/* No cure ends all waiting: this takes a quarter of it to remain. */
static double speedup_by_stalls(const lp_loop_case *c)
{
    return 1 / (1 - 0.75 * fmin(c->stalls.least_on_memory, 1));
}

static double latency_speedup(const lp_loop_case *c, const scattered *s)
{
    if (c->observed->loop && !isnan(c->cycles))
        return c->cycles / cured_cycles_of(c, s);
    if (!c->observed->loop || !isfinite(c->machine->resident_bytes))
        return lp_stalls_on_memory(c) ? speedup_by_stalls(c) : NAN;

    double each = latency_cycles[lp_resident_level(c->machine)];
    double waiting = chases(c, s) ? each : s->count * each / OVERLAPPING_MISSES;
    return fmax(waiting / cured_cycles_of(c, s), 1 / (1 - 0.6 * s->suspects.share));
}

gboolean lp_waits_for_loads(const lp_loop_case *c, lp_ruling *ruling)
{
    g_auto(scattered) s = weigh_scattered(c);
    if (!misses_scattered(c, &s))
        return FALSE;

    gboolean took_most = s.suspects.share >= 0.45;
    ruling->culprit = s.suspects.hottest->instruction;
    ruling->speedup = latency_speedup(c, &s);
    if (chases(c, &s)) {
        LP_CITE(ruling, "each load needs the one before for its address");
        if (took_most)
            LP_CITE(ruling, ", and they take %.0f%% of the loop", 100 * s.suspects.share);
        LP_ADVISE(ruling,
                  "lay the data out in the order of its use, or follow several chains at once");
    } else {
        LP_CITE(ruling, "scattered accesses to %s", lp_array_words(c, s.worst));
        if (took_most)
            LP_CITE(ruling, " take %.0f%% of the %s", 100 * s.suspects.share,
                    c->observed->loop ? "loop" : "function");
        LP_ADVISE(ruling,
                  "renumber the data or sort the look-ups, so that neighbours are used together");
    }
    lp_cite_cycles(c, ruling, cured_cycles_of(c, &s));
    return TRUE;
}

gboolean lp_strains_the_tlb(const lp_loop_case *c, lp_ruling *ruling)
{
    enum { LEAST_WALKS_IN_1000 = 2, WALK_CYCLES = 30 };
    const char *role = lp_profile_role(c->profile, "dtlb-walks") ? "dtlb-walks" : "dtlb-load-walks";
    lp_miss_rate walks = lp_miss_rate_of(c, role, FALSE);
    if (!(walks.low >= LEAST_WALKS_IN_1000) || !walks.hottest)
        return FALSE;

    /* Huge pages do nothing for the misses of the caches. */
    double count = c->observed->totals[lp_profile_role(c->profile, role)->index].weight;
    double share = count * WALK_CYCLES / (c->time.weight * c->machine->usual_cycles_per_unit);
    if (share < 1 - 1 / LP_LEAST_SPEEDUP)
        return FALSE;

    ruling->culprit = walks.hottest;
    ruling->speedup = 1 / (1 - fmin(share, 0.7));
    LP_CITE(ruling, "%.1f page walks in 1,000 instructions", walks.value);
    LP_ADVISE(ruling, "put the large arrays in huge pages, with %s",
              c->build.language == LP_LANGUAGE_FORTRAN ? "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"
                                                       : "madvise(MADV_HUGEPAGE)");
    return TRUE;
}

/* The stream with the most traffic from afar; NULL if all stay in L2. */
static const lp_stream *farthest_stream(const lp_loop_case *c, gboolean by_farthest)
{
    const lp_stream *found = NULL;
    lp_memory_level farthest = LP_IN_L2;

    for (unsigned i = 0; i < c->streams->len; i++) {
        const lp_stream *stream = lp_stream_at(c, i);
        lp_memory_level level = by_farthest ? stream->farthest : stream->nearest;

        gboolean is_in_order = stream->is_dense || stream->stride_bytes <= LP_LINE_BYTES;

        if (level > farthest && is_in_order) {
            farthest = level;
            found = stream;
        }
    }
    return found;
}

static void cite_traffic(const lp_loop_case *c, lp_ruling *ruling, const lp_stream *far)
{
    g_autofree char *size = lp_amount_text(far->reuse_bytes, LP_UNIT_BYTES);
    double seconds = c->time.weight * c->machine->ns_per_unit / 1e9;
    double gb_per_s = c->anatomy->work.bytes * c->iterations / seconds / 1e9;

    if (far->nearest > LP_IN_L2)
        LP_CITE(ruling, "it streams through about %s, beyond %s", size,
                lp_level_name(far->nearest - 1));
    else
        LP_CITE(ruling, "its data comes from beyond L2");
    if (!isnan(gb_per_s))
        LP_CITE(ruling, ", at %.1f GB/s a thread", gb_per_s);
}

static gboolean streams_by_model(const lp_loop_case *c, lp_ruling *ruling)
{
    gboolean is_measured = !isnan(c->cycles);
    const lp_stream *far = farthest_stream(c, FALSE);
    if (!far && is_measured)
        far = farthest_stream(c, TRUE);
    else if (far && far->reuse_bytes < 2 * (double)c->machine->caches[LP_IN_L2].size_bytes &&
             !is_measured)
        return FALSE; /* much of it may still be in L2 */
    if (!far || c->anatomy->body.has_calls || c->anatomy->body.has_inner_loops)
        return FALSE;

    g_auto(lp_suspects) suspects = {0};
    double bound = lp_bound_cycles(c);
    double cycles = is_measured ? c->cycles : lp_streaming_cycles(c, FALSE, FALSE);
    gboolean traffic_explains_it = cycles < 3 * lp_streaming_cycles(c, TRUE, FALSE) + bound;

    /* A sum over short rows waits for memory and for itself at once, as in a sparse product. */
    gboolean is_also_chained = is_measured && far->nearest == LP_IN_MEMORY &&
                               cycles > 1.1 * bound && cycles >= 1.8 * c->throughput_cycles &&
                               lp_streaming_cycles(c, FALSE, FALSE) >= cycles / 2;
    if ((cycles < 1.8 * bound && !is_also_chained) || !traffic_explains_it ||
        !lp_took_at_least(c, share_of_streams(c, &suspects), 0.5) || !suspects.hottest)
        return FALSE;

    /* Blocks that fit L2 still come from afar once for every few passes. How many passes can share
     * a block is the program's secret, so this takes four. */
    double from_l2 = 0;
    for (unsigned i = 0; i < c->streams->len; i++)
        from_l2 += fmax(lp_stream_at(c, i)->lines, 0) * c->machine->streaming_cycles[LP_IN_L2];
    double cured = fmax(bound, from_l2) * 0.75 + cycles / 4;
    if (cycles < LP_LEAST_SPEEDUP * cured && !is_also_chained)
        return FALSE;

    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup = cycles / cured;
    cite_traffic(c, ruling, far);
    return TRUE;
}

static gboolean walks_in_order(const lp_loop_case *c)
{
    for (unsigned i = 0; i < c->streams->len; i++)
        if (lp_stream_at(c, i)->is_dense || lp_stream_at(c, i)->stride_bytes <= LP_LINE_BYTES)
            return TRUE;
    return FALSE;
}

/* The counters also know of data that the loop's own extent does not show: what other loops have
 * pushed out of the caches, and the bandwidth that other cores take. */
static gboolean streams_by_counters(const lp_loop_case *c, lp_ruling *ruling)
{
    g_auto(lp_suspects) suspects = {0};
    if (!(lp_stalls_on_memory(c) || lp_fills_bandwidth(c)) || !walks_in_order(c) ||
        c->anatomy->body.has_calls)
        return FALSE;

    share_of_streams(c, &suspects);
    if (!suspects.hottest)
        return FALSE;

    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup = fmin(c->cycles / (0.75 * lp_bound_cycles(c) + c->cycles / 4),
                           lp_stalls_on_memory(c) ? speedup_by_stalls(c) : NAN);
    LP_CITE(ruling, "it waits for the data that it streams through");
    return !(ruling->speedup < 1.2);
}

gboolean lp_waits_for_streams(const lp_loop_case *c, lp_ruling *ruling)
{
    if (!streams_by_model(c, ruling) && !streams_by_counters(c, ruling))
        return FALSE;

    lp_cite_cycles(c, ruling, lp_bound_cycles(c));
    if (lp_has_scattered_accesses(c))
        LP_ADVISE(
            ruling,
            "move fewer bytes, with narrower types or several vectors a pass, or prefetch them");
    else
        LP_ADVISE(ruling, "fuse it with other loops over this data, or finish with one cache-sized "
                          "block before the next");
    return TRUE;
}
