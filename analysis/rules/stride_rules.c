/* Loops that use little of each cache line, or few of a cache's sets. */
#include "analysis/evidence/array_names.h"
#include "analysis/evidence/footprint.h"
#include "analysis/evidence/streams.h"
#include "analysis/rules/rules.h"
#include "analysis/views/probe_tables.h"

/* Prefetchers follow a stride only within a page, and the first TLB holds about so many pages. */
enum { PREFETCHED_STRIDE_BYTES = 256, NEAR_TLB_PAGES = 64, FAR_TLB_PAGES = 1536 };

static double elements_of(const lp_stream *stream)
{
    return stream->step_bytes / stream->stride_bytes;
}

/* A prefetcher also fetches the other line of each pair. */
static double fetched_lines(const lp_stream *stream)
{
    return stream->stride_bytes >= 2 * LP_LINE_BYTES && stream->line_level > LP_IN_L2 ? 2 : 1;
}

/* What a strided stream adds to an iteration, with several of its misses under way at once. */
static double strided_cycles(const lp_loop_case *c, const lp_stream *stream)
{
    static const double line_cycles[LP_MEMORY_LEVELS] = {0, 3, 12, 25};
    if (!lp_is_strided(stream))
        return 0;

    double each = line_cycles[stream->line_level];
    if (stream->stride_bytes <= PREFETCHED_STRIDE_BYTES)
        each = c->machine->streaming_cycles[stream->line_level] * fetched_lines(stream);
    if (stream->stores)
        each *= 1.5;

    double pages =
        c->trips[0].typical * elements_of(stream) * fmin(stream->stride_bytes / LP_PAGE_BYTES, 1);
    double page_cycles = pages > FAR_TLB_PAGES ? 10 : 2;
    if (pages > NEAR_TLB_PAGES && !stream->is_repeat)
        each += page_cycles * fmin(stream->stride_bytes / LP_PAGE_BYTES, 1);
    return each * stream->lines;
}

static gboolean wastes_its_lines(const lp_stream *stream)
{
    return lp_is_strided(stream) && stream->used_bytes <= 0.5 * LP_LINE_BYTES * stream->lines;
}

/* Whether changing the order of the loops would spoil as many streams as it mends. */
static gboolean has_crossing_streams(const lp_loop_case *c, unsigned level)
{
    for (unsigned i = 0; i < c->streams->len; i++)
        if (lp_stream_at(c, i)->is_dense &&
            lp_stream_at(c, i)->outer_step_bytes[level] >= LP_LINE_BYTES)
            return TRUE;
    return FALSE;
}

/* The outer loop that goes from one element to its neighbour, or 0. */
static unsigned neighbour_level(const lp_stream *stream)
{
    for (unsigned level = 1; level < LP_GAUGE_LEVELS; level++)
        if (stream->outer_step_bytes[level] > 0 && stream->outer_step_bytes[level] < LP_LINE_BYTES)
            return level;
    return 0;
}

/* Swapping the loops of a sum down a column also ends its chain, as each turn has a sum of its own.
 */
static gboolean is_swappable_sum(const lp_loop_case *c, const lp_stream *stream)
{
    unsigned level = neighbour_level(stream);

    return level && !has_crossing_streams(c, level) && c->anatomy->chain.is_reduction &&
           c->anatomy->chain.is_float && c->chain_cycles > c->throughput_cycles &&
           c->nest_bytes > 2 * (double)c->machine->caches[LP_IN_L1].size_bytes;
}

typedef struct {
    const lp_stream *worst;
    double cycles;       /* that all such streams add */
    double cured_cycles; /* of an iteration that walks in order */
    gboolean ends_chain; /* the cure does that too */
    lp_suspects suspects;
} walk;

static void clear_walk(walk *w)
{
    lp_suspects_clear(&w->suspects);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(walk, clear_walk)

static walk weigh_walk(const lp_loop_case *c)
{
    walk w = {0};

    for (unsigned i = 0; i < c->streams->len; i++) {
        const lp_stream *stream = lp_stream_at(c, i);
        if (!wastes_its_lines(stream) ||
            !(strided_cycles(c, stream) > 0 || is_swappable_sum(c, stream)))
            continue;

        w.cycles += strided_cycles(c, stream);
        for (unsigned j = 0; j < stream->accesses->len; j++) {
            const lp_body_step *step = lp_step_of_access(c->anatomy, stream->accesses->pdata[j]);
            lp_suspect(c, &w.suspects, step);
            lp_suspect_dependents(c, &w.suspects, step);
            if (w.suspects.hottest == step)
                w.worst = stream;
        }
    }

    /* In order, the compiler would also make vectors of it. */
    w.ends_chain = w.worst && is_swappable_sum(c, w.worst);
    double core = w.ends_chain ? c->throughput_cycles : lp_bound_cycles(c);
    if (c->build.vectorises && core == c->throughput_cycles)
        core /= 2;
    w.cured_cycles = hypot(core, lp_streaming_cycles(c, FALSE, TRUE));
    return w;
}

/* Misses fill the core's buffers, and then any access or any user of one may be seen to wait. */
static gboolean is_held_up_by(const lp_loop_case *c, const walk *w)
{
    double bound = lp_bound_cycles(c);

    if (w->ends_chain && c->cycles < 1.5 * bound)
        return c->cycles >= 0.6 * bound;

    lp_miss_rate misses = lp_miss_rate_of(c, "l1d-misses", TRUE);
    if (misses.high < 20)
        return FALSE;
    if (!isnan(c->cycles))
        return c->cycles >= 1.5 * bound && c->cycles < 12 * (bound + w->cycles) &&
               lp_took_at_least(c, w->suspects.share, 0.2);
    return (w->cycles >= 0.7 * bound || w->ends_chain) &&
           lp_took_at_least(c, w->suspects.share, w->worst->stores ? 0.2 : 0.35);
}

static double walk_speedup(const lp_loop_case *c, const walk *w)
{
    double modelled = fmax(lp_bound_cycles(c), w->cycles + lp_streaming_cycles(c, FALSE, TRUE));

    return (isnan(c->cycles) ? modelled : c->cycles) / w->cured_cycles;
}

static void cite_stride(const lp_loop_case *c, lp_ruling *ruling, const lp_stream *stream)
{
    g_autofree char *stride = lp_count_text(stream->stride_bytes);
    g_autofree char *size = lp_amount_text(
        stream->entry_bytes / stream->lines / LP_LINE_BYTES * stream->step_bytes, LP_UNIT_BYTES);

    LP_CITE(ruling, "%s steps %s%s B a turn", lp_array_words(c, stream->head),
            stream->is_exact ? "" : "about ", stride);
    if (!isnan(c->trips[0].exact))
        LP_CITE(ruling, ", over %s", size);
}

static gboolean is_crowded(const lp_loop_case *c, const lp_stream *stream)
{
    return lp_level_holding(c->machine, stream->entry_bytes, stream->stride_bytes) >
           lp_level_holding(c->machine, stream->entry_bytes, 0);
}

static void advise_on_stride(const lp_loop_case *c, lp_ruling *ruling, const lp_stream *stream)
{
    const char *array = lp_accessed_array(c, stream->head);
    const char *index = c->build.language == LP_LANGUAGE_FORTRAN ? "first" : "last";
    unsigned level = neighbour_level(stream);

    if (level && has_crossing_streams(c, level))
        LP_ADVISE(ruling, "transpose %s, or work on tiles of about 32 by 32", array ? array : "it");
    else if (level)
        LP_ADVISE(ruling, "swap the loops, so that the inner one runs over the %s index", index);
    else if (stream->stride_bytes <= 512)
        LP_ADVISE(ruling, "keep the fields that this loop uses in arrays of their own");
    else
        LP_ADVISE(ruling,
                  "reorder the loops or the data, so that the inner loop runs over the %s index",
                  index);
}

gboolean lp_walks_with_a_stride(const lp_loop_case *c, lp_ruling *ruling)
{
    g_auto(walk) w = weigh_walk(c);
    if (!w.worst || !is_held_up_by(c, &w) || walk_speedup(c, &w) < LP_LEAST_SPEEDUP)
        return FALSE;

    ruling->culprit = w.suspects.hottest->instruction;
    ruling->speedup = walk_speedup(c, &w);
    cite_stride(c, ruling, w.worst);
    lp_cite_cycles(c, ruling, w.cured_cycles);
    advise_on_stride(c, ruling, w.worst);
    return TRUE;
}

/* A short walk whose lines would stay in L1, if they did not all want the same sets. */
static gboolean has_crowded_walk(const lp_loop_case *c, lp_ruling *ruling)
{
    g_auto(walk) w = weigh_walk(c);
    if (!w.worst || !is_held_up_by(c, &w) || !(w.cycles > 0) || !is_crowded(c, w.worst) ||
        w.worst->entry_bytes > (double)c->machine->caches[LP_IN_L1].size_bytes / 4)
        return FALSE;

    double cured = fmax(lp_bound_cycles(c), lp_streaming_cycles(c, FALSE, TRUE));
    ruling->culprit = w.suspects.hottest->instruction;
    ruling->speedup = walk_speedup(c, &w) * w.cured_cycles / cured;
    cite_stride(c, ruling, w.worst);
    LP_CITE(ruling, ", so its few lines crowd into the same sets of L1");
    lp_cite_cycles(c, ruling, cured);
    LP_ADVISE(ruling, "pad the %s dimension of %s by 64 bytes",
              c->build.language == LP_LANGUAGE_FORTRAN ? "first" : "last",
              lp_array_words(c, w.worst->head));
    return ruling->speedup >= LP_LEAST_SPEEDUP;
}

static gboolean want_the_same_set(const lp_loop_case *c, const lp_stream *one,
                                  const lp_stream *other)
{
    const lp_cache *first = &c->machine->caches[LP_IN_L1];
    double way_bytes = (double)first->size_bytes / first->ways;

    return one->head->family == other->head->family &&
           fmod(fabs(one->offset_bytes - other->offset_bytes), way_bytes) == 0;
}

/* More walks in order than a set has ways, all at the same place of their pages. */
static gboolean has_crowded_streams(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_stream *leader = NULL;
    unsigned most = 0;

    for (unsigned i = 0; i < c->streams->len; i++) {
        unsigned count = 0;
        for (unsigned j = i; j < c->streams->len; j++)
            count += want_the_same_set(c, lp_stream_at(c, i), lp_stream_at(c, j));
        if (count > most && lp_stream_at(c, i)->step_bytes < LP_LINE_BYTES) {
            most = count;
            leader = lp_stream_at(c, i);
        }
    }
    if (!leader || most <= c->machine->caches[LP_IN_L1].ways)
        return FALSE;

    g_auto(lp_suspects) suspects = {0};
    for (unsigned i = 0; i < c->streams->len; i++)
        if (want_the_same_set(c, leader, lp_stream_at(c, i)))
            lp_suspect(c, &suspects, lp_step_of_access(c->anatomy, lp_stream_at(c, i)->head));

    double cured = fmax(lp_bound_cycles(c), lp_streaming_cycles(c, FALSE, FALSE));
    double cycles =
        isnan(c->cycles) ? cured + most * c->machine->streaming_cycles[LP_IN_L2] : c->cycles;
    if (!suspects.hottest || !lp_took_at_least(c, suspects.share, 0.4) ||
        cycles < LP_LEAST_SPEEDUP * cured)
        return FALSE;

    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup = cycles / cured;
    LP_CITE(ruling, "%u walks want the same set of L1, which holds %u lines", most,
            c->machine->caches[LP_IN_L1].ways);
    lp_cite_cycles(c, ruling, cured);
    LP_ADVISE(ruling, "pad each array or row by 64 bytes, or split the loop");
    return TRUE;
}

gboolean lp_has_conflicts(const lp_loop_case *c, lp_ruling *ruling)
{
    return c->machine->knows_caches &&
           (has_crowded_streams(c, ruling) || has_crowded_walk(c, ruling));
}
