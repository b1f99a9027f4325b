#include "analysis/evidence/streams.h"

#include "recording/loop_reading.h"
#include "symbols/loops/dataflow.h"
#include "symbols/loops/induction.h"

/* Accesses of one family that lie further apart than so many steps are different streams. */
enum { MOST_STEPS_APART = 16 };

typedef struct {
    const lp_access *access;
    double offset;
    gboolean is_stored; /* by any access at that place */
} placed_access;

static const lp_value *step_of_reading(const lp_loop_case *c, const lp_step_readings *read)
{
    const lp_routine *routine = c->observed->routine;
    const lp_loop *loop = lp_loop_at_level(c, read->level);
    unsigned first = (read->access - lp_routine_index_from_entry(routine, 0)) % LP_STEP_ACCESSES;

    for (unsigned i = first; loop && i < routine->count; i += LP_STEP_ACCESSES) {
        const lp_instruction *access = &routine->instructions[i];
        const lp_trace *trace = c->anatomy->body.trace;

        if (access->loop == c->observed->loop)
            return lp_step_in(trace, lp_traced_at(trace, access)->address, loop);
    }
    return NULL;
}

/* Without its sign, or NAN. Clears `is_exact` if it varies in the run. */
static double bytes_of_step(const lp_loop_case *c, const lp_value *step, gboolean *is_exact)
{
    if (!step || lp_is_constant(step))
        return step ? fabs((double)step->constant) : NAN;

    for (unsigned i = 0; i < c->observed->steps->len; i++) {
        const lp_step_readings *read = &g_array_index(c->observed->steps, lp_step_readings, i);
        const lp_value *known = step_of_reading(c, read);
        int64_t above, below;
        if (!known || !known->count || !lp_is_multiple(step, known, &above, &below))
            continue;

        double factor = (double)above / (double)below;
        if ((double)step->constant != factor * (double)known->constant)
            continue;

        lp_readings strides = lp_readings_of(&read->strides);
        *is_exact &= strides.sum == strides.count * strides.largest;
        return fabs(factor) * rint(strides.sum / strides.count);
    }
    return NAN;
}

static gboolean shows_its_elements(const lp_operation *operation)
{
    return operation->element_bits >= 8 && operation->kind != LP_OP_MOVE &&
           operation->kind != LP_OP_BITS && operation->kind != LP_OP_SHUFFLE &&
           operation->kind != LP_OP_CONVERT;
}

/* Compilers move vectors with any instruction of the right width, so the arithmetic must tell. */
static double element_bytes_of(const lp_loop_case *c, const lp_access *access)
{
    const lp_body *body = &c->anatomy->body;
    const lp_body_step *own = &body->steps[access->step_index];
    if (own->operation.kind != LP_OP_MOVE && own->operation.kind != LP_OP_CONVERT)
        return access->element_bytes;
    if (!own->operation.vector_bits && own->operation.element_bits >= 8)
        return MIN(access->bytes, own->operation.element_bits / 8);
    if (access->bytes * 8 < own->operation.vector_bits && access->bytes <= 8)
        return access->bytes;

    const lp_body_step *other = access->loads ? lp_first_user(body, own) : NULL;
    for (const lp_body_step *at = own; access->stores && !other && at-- > body->steps;)
        if (at->operation.writes & lp_data_registers(&own->operation))
            other = at;
    return other && shows_its_elements(&other->operation) ? other->operation.element_bits / 8.0
                                                          : NAN;
}

static int compare_offsets(const void *left, const void *right)
{
    double a = ((const placed_access *)left)->offset, b = ((const placed_access *)right)->offset;
    return (a > b) - (a < b);
}

/* Where in one step they fall, each place once and with the widest access there. */
static GArray *residues_of(const placed_access *placed, unsigned count, double step_bytes)
{
    GArray *residues = g_array_new(FALSE, FALSE, sizeof(placed_access));

    for (unsigned i = 0; i < count; i++) {
        placed_access own = {.access = placed[i].access,
                             .offset = fmod(placed[i].offset - placed->offset, step_bytes)};
        unsigned at = 0;
        while (at < residues->len &&
               g_array_index(residues, placed_access, at).offset != own.offset)
            at++;

        if (at == residues->len)
            g_array_append_val(residues, own);

        placed_access *known = &g_array_index(residues, placed_access, at);
        known->is_stored |= own.access->stores;
        if (known->access->bytes < own.access->bytes)
            known->access = own.access;
    }
    g_array_sort(residues, compare_offsets);
    return residues;
}

/* The most copies of one pattern that the places are made of. */
static unsigned unrolling_of(const GArray *residues, double step_bytes)
{
    const placed_access *all = (const placed_access *)residues->data;

    for (unsigned copies = residues->len; copies > 1; copies--) {
        unsigned each = residues->len / copies;
        gboolean repeats = residues->len % copies == 0;

        for (unsigned i = each; repeats && i < residues->len; i++)
            repeats = all[i].offset - all[i - each].offset == step_bytes / copies &&
                      all[i].is_stored == all[i - each].is_stored;
        if (repeats)
            return copies;
    }
    return 1;
}

/* Counts the bytes that the places cover, and the lines that they touch on average. */
static void measure_use(lp_stream *stream, const GArray *residues)
{
    const placed_access *all = (const placed_access *)residues->data;
    double end = -INFINITY, wrap = stream->step_bytes;

    stream->used_bytes = stream->lines = 0;
    for (unsigned i = 0; i < residues->len; i++) {
        double own_end = all[i].offset + all[i].access->bytes;

        stream->used_bytes += fmax(own_end - fmax(end, all[i].offset), 0);
        stream->lines += fmin(fmax(own_end - end, 0) / LP_LINE_BYTES, 1);
        end = fmax(end, own_end);
    }

    /* The first place may share its line with the last of the step before. */
    double first_end = wrap + all->access->bytes;
    stream->lines += fmin(fmax(first_end - end, 0) / LP_LINE_BYTES, 1) - 1;
    stream->lines = fmin(stream->lines, wrap / LP_LINE_BYTES);
    stream->used_bytes = fmin(stream->used_bytes, wrap);
    stream->is_dense = stream->used_bytes == wrap;
}

static void measure_stream(const lp_loop_case *c, lp_stream *stream, const placed_access *placed,
                           unsigned count)
{
    stream->stride_bytes = stream->used_bytes = stream->lines = stream->span_bytes = NAN;
    if (!(stream->step_bytes > 0))
        return;

    g_autoptr(GArray) residues = residues_of(placed, count, stream->step_bytes);
    measure_use(stream, residues);
    stream->span_bytes =
        placed[count - 1].offset - placed->offset + placed[count - 1].access->bytes;

    if (!stream->is_dense) {
        stream->stride_bytes = stream->step_bytes / unrolling_of(residues, stream->step_bytes);
        return;
    }
    stream->lines = stream->step_bytes / LP_LINE_BYTES;
    for (unsigned i = 0; i < count; i++)
        stream->stride_bytes = fmin(stream->stride_bytes, element_bytes_of(c, placed[i].access));
}

/* If every element lies alike in its line, it crosses into the next either always or never. */
static void settle_lines(lp_stream *stream)
{
    const double allocated_alignment = 16;
    double elements = stream->step_bytes / stream->stride_bytes;
    gboolean lies_alike = fmod(stream->stride_bytes, LP_LINE_BYTES) == 0 &&
                          !(stream->outer_step_bytes[1] < LP_LINE_BYTES);

    if (!lp_is_strided(stream) || !lies_alike || stream->lines == floor(stream->lines))
        return;
    if (stream->used_bytes / elements <= allocated_alignment)
        stream->lines = elements * floor(stream->lines / elements);
    else
        stream->has_vague_lines = TRUE;
}

static void add_stream(lp_loop_case *c, lp_stream stream, const placed_access *placed,
                       unsigned count)
{
    const lp_trace *trace = c->anatomy->body.trace;

    stream.head = placed->access;
    stream.offset_bytes = placed->offset;
    stream.accesses = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++) {
        g_ptr_array_add(stream.accesses, (void *)placed[i].access);
        stream.stores |= placed[i].access->stores;
        const lp_body_step *step = lp_step_of_access(c->anatomy, placed[i].access);
        stream.is_conditional |= step->is_conditional || step->operation.is_masked;
    }
    measure_stream(c, &stream, placed, count);

    for (unsigned level = 1; level < LP_GAUGE_LEVELS; level++) {
        const lp_loop *outer = lp_loop_at_level(c, level);
        gboolean is_exact = TRUE;
        const lp_value *step = outer ? lp_step_in(trace, stream.head->address, outer) : NULL;
        stream.outer_step_bytes[level] = bytes_of_step(c, step, &is_exact);
    }
    settle_lines(&stream);
    g_array_append_val(c->streams, stream);
}

static void add_family(lp_loop_case *c, unsigned family)
{
    lp_stream stream = {.is_exact = TRUE, .gap_bytes = INFINITY};
    const lp_value *step = lp_access_at(c->anatomy, family)->step;
    stream.step_bytes = bytes_of_step(c, step, &stream.is_exact);

    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(placed_access));
    for (unsigned i = family; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        placed_access placed = {.access = access,
                                .offset = access->ahead_bytes +
                                          access->ahead_steps * fmax(stream.step_bytes, 0)};
        if (access->family == family)
            g_array_append_val(members, placed);
    }
    g_array_sort(members, compare_offsets);

    const placed_access *all = (const placed_access *)members->data;
    for (unsigned first = 0, i = 1; i <= members->len; i++) {
        if (i < members->len &&
            !(all[i].offset - all[i - 1].offset > MOST_STEPS_APART * stream.step_bytes))
            continue;

        add_stream(c, stream, all + first, i - first);
        if (i < members->len)
            stream.gap_bytes = all[i].offset - all[first].offset;
        first = i;
    }
}

/* Clang counts the elements of an unrolled loop with a counter of its own. INFINITY without one. */
static double counted_elements(const lp_loop_case *c)
{
    enum { MOST_UNROLLING = 8 };
    lp_counter counter;

    if (!lp_find_counter(c->anatomy->body.trace, c->observed->loop, &counter) ||
        !lp_is_constant(counter.step) || ABS(counter.step->constant) > MOST_UNROLLING)
        return INFINITY;
    return fabs((double)counter.step->constant);
}

/* An unrolled loop may give each copy a pointer of its own, at distances that the code hides. */
static void divide_out_unrolling(const lp_loop_case *c, lp_stream *stream)
{
    double elements = counted_elements(c);
    unsigned alike = 0;

    for (unsigned i = 0; i < c->streams->len; i++) {
        const lp_stream *other = lp_stream_at(c, i);
        alike += other->head->step == stream->head->step;
        if (other->is_dense)
            elements = fmin(elements, other->step_bytes / other->stride_bytes);
    }

    double copies = elements / (stream->step_bytes / stream->stride_bytes);
    if (copies >= 2 && copies <= alike && fmod(alike, copies) == 0) {
        stream->stride_bytes /= copies;
        stream->is_exact = FALSE;
        stream->lines = fmin(stream->lines, stream->step_bytes / copies / LP_LINE_BYTES);
        stream->is_dense = stream->stride_bytes <= stream->head->bytes;
    }
}

/* As a stencil's row above is the row that the previous turn of the outer loop was at. */
static gboolean repeats(const lp_loop_case *c, const lp_stream *stream, const lp_stream *earlier)
{
    const lp_trace *trace = c->anatomy->body.trace;
    const lp_value *distance = lp_distance_between(&c->anatomy->body, earlier->head, stream->head);
    if (!distance || stream->head->step != earlier->head->step)
        return FALSE;

    for (unsigned level = 1; lp_loop_at_level(c, level) && level < LP_GAUGE_LEVELS; level++) {
        const lp_value *step = lp_step_in(trace, stream->head->address, lp_loop_at_level(c, level));
        int64_t above, below;
        if (!step || lp_is_zero(step))
            continue;

        if (lp_is_constant(step) && lp_is_constant(distance) &&
            ABS(distance->constant) <= 4 * ABS(step->constant) + 64)
            return TRUE;
        if (step->count && distance->count && lp_is_multiple(distance, step, &above, &below))
            return TRUE;
    }
    return FALSE;
}

static void clear_stream(void *stream)
{
    g_ptr_array_unref(((lp_stream *)stream)->accesses);
}

void lp_find_streams(lp_loop_case *c)
{
    c->streams = g_array_new(FALSE, FALSE, sizeof(lp_stream));
    g_array_set_clear_func(c->streams, clear_stream);

    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        if (access->kind == LP_ACCESS_STEPPING && access->family == i)
            add_family(c, i);
    }

    for (unsigned i = 0; i < c->streams->len; i++) {
        lp_stream *stream = lp_stream_at(c, i);

        if (lp_is_strided(stream) && !lp_is_constant(stream->head->step))
            divide_out_unrolling(c, stream);
        for (unsigned j = 0; j < i && !stream->is_repeat; j++)
            stream->is_repeat = repeats(c, stream, lp_stream_at(c, j));
    }
}

const lp_stream *lp_stream_of(const lp_loop_case *c, const lp_access *access)
{
    for (unsigned i = 0; access->kind == LP_ACCESS_STEPPING && i < c->streams->len; i++)
        if (g_ptr_array_find(lp_stream_at(c, i)->accesses, access, NULL))
            return lp_stream_at(c, i);
    return NULL;
}
