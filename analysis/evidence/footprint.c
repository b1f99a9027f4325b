#include "analysis/evidence/footprint.h"

#include "analysis/evidence/streams.h"

static double entry_bytes_of(const lp_stream *stream, double trips)
{
    double overhang = fmax(stream->span_bytes - stream->step_bytes, 0);
    double lines = (trips + overhang / stream->step_bytes) * stream->lines;

    /* Up to its start, the stream before it has covered the ground. */
    if (stream->is_dense)
        return fmin(ceil(lines) * LP_LINE_BYTES, stream->gap_bytes);
    return lines * LP_LINE_BYTES;
}

static gboolean share_an_array(const lp_stream *one, const lp_stream *other)
{
    const lp_value *a = one->head->first_address, *b = other->head->first_address;
    if (!a || !b || one->head->family == other->head->family)
        return FALSE;

    for (unsigned i = 0; i < a->count; i++)
        if (a->terms[i].factor == 1 && lp_factor_in(b, a->terms[i].unknown) == 1)
            return TRUE;
    return FALSE;
}

/* Streams in one array are its rows if an outer loop moves them on; else they may overlap. */
static gboolean may_overlap(const lp_loop_case *c, unsigned index)
{
    const lp_stream *stream = lp_stream_at(c, index);
    gboolean is_row = stream->is_dense &&
                      !(stream->outer_step_bytes[1] < c->trips[0].typical * stream->step_bytes) &&
                      c->observed->loop->parent;

    for (unsigned i = 0; i < index && !is_row; i++)
        if (share_an_array(stream, lp_stream_at(c, i)))
            return TRUE;
    return !stream->is_dense && (stream->is_repeat || !stream->is_exact);
}

static double exact_footprint(const lp_loop_case *c)
{
    const lp_body *body = &c->anatomy->body;
    if (body->has_calls || body->has_inner_loops || body->is_obscure || c->streams->len == 0)
        return NAN;
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++)
        if (lp_access_at(c->anatomy, i)->kind >= LP_ACCESS_COMPUTED)
            return NAN;

    double bytes = 0;
    for (unsigned i = 0; i < c->streams->len; i++) {
        const lp_stream *stream = lp_stream_at(c, i);
        if (stream->is_conditional || stream->has_vague_lines || may_overlap(c, i) ||
            isnan(stream->step_bytes))
            return NAN;
        bytes += entry_bytes_of(stream, c->trips[0].exact);
    }
    return isnan(c->trips[0].exact) ? NAN : bytes;
}

/* Whether the loop at that level brings the stream back to the same data, or nearly. */
static gboolean is_reused_at(const lp_stream *stream, unsigned level, double inner_bytes)
{
    double step = stream->outer_step_bytes[level];

    return step == 0 || (stream->is_dense && step < inner_bytes / 16);
}

/* What one entry of the loop at a level touches. Unknown trips count as one. */
static double bytes_at(const lp_loop_case *c, const lp_stream *stream, unsigned level)
{
    double bytes = fmax(stream->entry_bytes, 0);
    if (level > 0 && stream->is_repeat)
        return bytes;

    for (unsigned outer = 1; outer <= level; outer++) {
        double step = stream->outer_step_bytes[outer], turns = fmax(c->trips[outer].typical, 1);
        double fresh = isnan(step) ? bytes : fmin(step, bytes);

        if (!stream->is_dense && !isnan(step))
            fresh = bytes * fmin(step / LP_LINE_BYTES, 1);
        bytes += fresh * (turns - 1);
    }
    return bytes;
}

static double all_bytes_at(const lp_loop_case *c, unsigned level)
{
    double bytes = 0;

    for (unsigned i = 0; i < c->streams->len; i++)
        bytes += bytes_at(c, lp_stream_at(c, i), level);
    return fmin(bytes, c->machine->resident_bytes);
}

static gboolean comes_back(const lp_stream *stream)
{
    return stream->outer_step_bytes[1] < LP_LINE_BYTES;
}

static void find_source(const lp_loop_case *c, lp_stream *stream, const double *bytes_by_level)
{
    gboolean is_known = !isnan(c->trips[0].typical), is_reused = stream->is_repeat;
    unsigned level = 0;

    while (!is_reused && level + 1 < LP_GAUGE_LEVELS && lp_loop_at_level(c, level + 1)) {
        is_reused = is_reused_at(stream, level + 1, bytes_at(c, stream, level));
        if (!is_reused)
            is_known &= !isnan(c->trips[++level].typical);
    }

    /* Between two calls of the function, the program may touch anything that it has. */
    stream->reuse_bytes = bytes_by_level[level];
    stream->nearest = lp_level_holding(c->machine, stream->reuse_bytes, 0);
    stream->farthest = is_reused && is_known ? stream->nearest : lp_resident_level(c->machine);
    stream->farthest = MAX(stream->farthest, stream->nearest);

    stream->line_level = stream->nearest;
    if (lp_is_strided(stream)) {
        lp_memory_level crowded =
            lp_level_holding(c->machine, stream->entry_bytes, stream->stride_bytes);
        gboolean may_come_back = comes_back(stream) || isnan(stream->outer_step_bytes[1]);
        lp_memory_level filled = lp_level_holding(c->machine, bytes_by_level[0], 0);
        stream->line_level = MAX(crowded, may_come_back ? filled : stream->nearest);
        if (isnan(stream->entry_bytes))
            stream->line_level = LP_IN_L1;
    }
}

void lp_find_footprint(lp_loop_case *c)
{
    double bytes_by_level[LP_GAUGE_LEVELS];

    for (unsigned i = 0; i < c->streams->len; i++) {
        lp_stream *stream = lp_stream_at(c, i);
        gboolean is_known = !isnan(c->trips[0].typical * stream->lines);
        stream->entry_bytes = is_known ? entry_bytes_of(stream, c->trips[0].typical) : NAN;
    }
    for (unsigned level = 0; level < LP_GAUGE_LEVELS; level++)
        bytes_by_level[level] = all_bytes_at(c, level);
    for (unsigned i = 0; i < c->streams->len; i++)
        find_source(c, lp_stream_at(c, i), bytes_by_level);

    c->nest_bytes = bytes_by_level[LP_GAUGE_LEVELS - 1];
    c->footprint_bytes = exact_footprint(c);
}

double lp_streaming_cycles(const lp_loop_case *c, gboolean from_farthest, gboolean as_if_dense)
{
    const double *line_cycles = c->machine->streaming_cycles;
    double cycles = 0;

    for (unsigned i = 0; i < c->streams->len; i++) {
        const lp_stream *stream = lp_stream_at(c, i);
        lp_memory_level level = from_farthest ? stream->farthest : stream->nearest;
        double used = isnan(stream->used_bytes) ? stream->head->bytes : stream->used_bytes;
        double own = used / LP_LINE_BYTES * line_cycles[level];

        /* A walk that comes back for the rest of a line finds it nearer. */
        if (!as_if_dense && lp_is_strided(stream))
            own = fmax(own, stream->lines *
                                line_cycles[comes_back(stream) ? stream->line_level : level]);

        /* A line that is stored to is fetched first, and written back later. */
        cycles += own * (stream->stores ? 1.4 : 1);
    }
    return cycles;
}
