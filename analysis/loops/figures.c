#include "analysis/loops/figures.h"

#include "analysis/evidence/array_names.h"
#include "analysis/evidence/streams.h"

/* From the best to the worst. */
typedef enum { NO_PATTERN, UNIT, STRIDED, UNTOLD, INDIRECT, CHASE } pattern;

static const char *const pattern_names[] = {
    [UNIT] = "unit", [STRIDED] = "strided", [INDIRECT] = "indirect", [CHASE] = "chase"};

static pattern pattern_of(const lp_loop_case *c, const lp_access *access, const lp_verdict *verdict)
{
    const lp_stream *stream = lp_stream_of(c, access);

    switch (access->kind) {
    case LP_ACCESS_FIXED:
        return NO_PATTERN;
    case LP_ACCESS_STEPPING:
        if (isnan(stream->step_bytes))
            return UNTOLD;
        if (stream->step_bytes == 0)
            return NO_PATTERN;
        return stream->is_dense ? UNIT : STRIDED;
    case LP_ACCESS_COMPUTED: /* a[i / 2] is as good as in order, and a hash is not */
        return g_strcmp0(verdict->rule, "memory-latency") == 0 ? INDIRECT : UNTOLD;
    case LP_ACCESS_INDIRECT:
        return INDIRECT;
    default:
        return CHASE;
    }
}

static void describe_accesses(const lp_loop_case *c, lp_hot_loop *hot)
{
    pattern worst = NO_PATTERN;
    gboolean lacks_stride = FALSE;

    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        const lp_stream *stream = lp_stream_of(c, access);
        pattern own = pattern_of(c, access, &hot->verdict);
        if (own == NO_PATTERN)
            continue;

        lp_access_figures figures = {lp_step_of_access(c->anatomy, access)->instruction,
                                     pattern_names[own],
                                     stream && stream->is_exact ? stream->stride_bytes : NAN,
                                     c->is_detailed ? lp_accessed_array(c, access) : NULL};
        g_array_append_val(hot->accesses, figures);

        worst = MAX(worst, own);
        hot->figures.stride_bytes = fmax(hot->figures.stride_bytes, figures.stride_bytes);
        lacks_stride |= stream && own != UNIT && isnan(figures.stride_bytes);
    }

    /* The one that is not known may be the worst. */
    hot->figures.access = pattern_names[worst];
    if (lacks_stride)
        hot->figures.stride_bytes = NAN;
}

static int compare_addresses(const void *left, const void *right)
{
    const lp_instruction *a = ((const lp_access_figures *)left)->instruction;
    const lp_instruction *b = ((const lp_access_figures *)right)->instruction;
    return (a > b) - (a < b);
}

void lp_describe_loop(const lp_loop_case *c, lp_hot_loop *hot)
{
    lp_loop_figures *figures = &hot->figures;

    hot->accesses = g_array_new(FALSE, FALSE, sizeof(lp_access_figures));
    *figures = (lp_loop_figures){NULL, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    figures->seconds = c->machine->time ? c->time.weight * c->machine->ns_per_unit / 1e9 : NAN;
    if (!c->anatomy || !c->observed->loop || c->anatomy->body.is_obscure)
        return;

    describe_accesses(c, hot);
    g_array_sort(hot->accesses, compare_addresses);
    figures->trip_count = c->trips[0].exact;
    figures->footprint_bytes = c->footprint_bytes;
    figures->flops_per_iteration = c->anatomy->work.flops;
    figures->bytes_per_iteration = c->anatomy->work.bytes;
    if (figures->bytes_per_iteration > 0)
        figures->flops_per_byte = figures->flops_per_iteration / figures->bytes_per_iteration;
    figures->iterations = c->iterations;
    figures->least_cycles_per_iteration = c->least_cycles;

    /* Callees and inner loops take time that is not in these samples. */
    const lp_body *body = &c->anatomy->body;
    if (c->time.samples < LP_LEAST_SAMPLES || body->has_calls || body->has_inner_loops)
        return;

    double per_ns = c->iterations / figures->seconds / 1e9;
    figures->cycles_per_iteration = c->time.weight * c->machine->cycles_per_unit / c->iterations;
    if (figures->cycles_per_iteration < 0.7 * c->least_cycles) /* then it is no bound */
        figures->least_cycles_per_iteration = NAN;
    figures->gflops = figures->flops_per_iteration * per_ns;
    figures->gb_per_s = figures->bytes_per_iteration * per_ns;
}
