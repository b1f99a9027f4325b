#include "analysis/loops/inquiry.h"

#include "analysis/evidence/counts.h"
#include "analysis/evidence/footprint.h"
#include "analysis/evidence/math_calls.h"
#include "analysis/evidence/stalls.h"
#include "analysis/evidence/streams.h"
#include "analysis/loops/figures.h"
#include "analysis/loops/pipeline.h"
#include "analysis/rules/verdict.h"

/* Only so many of the hottest get a bound and names for their arrays, which take longer. */
enum { MOST_DETAILED = 40 };
#define LEAST_DETAILED_SHARE 0.003

struct lp_inquiry {
    const lp_profile *profile;
    lp_loop_machine machine;
    lp_observations *observations;
    GHashTable *traces;    /* by lp_routine */
    GHashTable *anatomies; /* by lp_loop, or lp_routine for the code outside loops */
    lp_notes *notes;
};

lp_inquiry *lp_inquiry_new(const lp_question *question, const lp_query *query,
                           const GPtrArray *keys, lp_notes *notes, GError **error)
{
    lp_loop_machine machine = lp_loop_machine_of(question->profile);
    lp_observations *observations = lp_observe_loops(question, query, keys, machine.time, error);
    if (!observations)
        return NULL;

    lp_inquiry *inquiry = g_new(lp_inquiry, 1);
    *inquiry = (lp_inquiry){
        .profile = question->profile,
        .machine = machine,
        .observations = observations,
        .traces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lp_trace_free),
        .anatomies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lp_anatomy_free),
        .notes = notes};
    return inquiry;
}

void lp_inquiry_free(lp_inquiry *inquiry)
{
    g_hash_table_unref(inquiry->anatomies);
    g_hash_table_unref(inquiry->traces);
    lp_observations_free(inquiry->observations);
    g_free(inquiry);
}

const GPtrArray *lp_inquiry_slices(const lp_inquiry *inquiry)
{
    return inquiry->observations->slices;
}

typedef struct {
    const lp_inquiry *inquiry;
    const lp_loop_case *c;
} idle_evidence;

/* A short block may run in every iteration, and yet never be seen. */
static gboolean is_idle(const lp_block *block, const void *data)
{
    enum { LEAST_LENGTH = 10, LEAST_SAMPLES = 50 };
    const idle_evidence *evidence = data;
    gboolean calls = FALSE;

    for (const lp_instruction *at = block->first; at <= block->last; at++) {
        if (g_hash_table_contains(evidence->inquiry->observations->sampled, at))
            return FALSE;
        calls |= at->is_call;
    }

    /* The compiler's call of sqrt is there only to set errno. */
    gboolean may_work = FALSE;
    for (const lp_instruction *at = block->first; calls && at <= block->last; at++)
        may_work |= lp_math_callee(evidence->c->observed, at) != NULL;
    return evidence->c->time.samples >= LEAST_SAMPLES &&
           (calls ? !may_work : block->last - block->first >= LEAST_LENGTH);
}

static const lp_anatomy *anatomy_of(const lp_inquiry *inquiry, const lp_loop_case *c)
{
    const lp_observed_loop *observed = c->observed;
    const void *identity = observed->loop ? (const void *)observed->loop : observed->routine;
    void *anatomy = NULL, *trace = NULL;
    if (g_hash_table_lookup_extended(inquiry->anatomies, identity, NULL, &anatomy))
        return anatomy;

    if (!g_hash_table_lookup_extended(inquiry->traces, observed->routine, NULL, &trace)) {
        trace = lp_trace_new(observed->routine);
        g_hash_table_insert(inquiry->traces, (void *)observed->routine, trace);
    }
    if (trace)
        anatomy = lp_anatomy_new(trace, observed->loop, is_idle, &(idle_evidence){inquiry, c});
    g_hash_table_insert(inquiry->anatomies, (void *)identity, anatomy);
    return anatomy;
}

static gboolean calls_math(const lp_observed_loop *observed)
{
    const lp_routine *routine = observed->routine;

    for (const lp_instruction *at = routine->instructions;
         at < routine->instructions + routine->count; at++)
        if (at->is_call && at->loop == observed->loop && lp_math_callee(observed, at))
            return TRUE;
    return FALSE;
}

static double first_weight(const lp_loop_case *c)
{
    const lp_profile_event *first = lp_profile_first(c->profile);

    return first ? c->observed->totals[first->index].weight : 0;
}

static int compare_heat(const void *left, const void *right)
{
    double a = first_weight(left), b = first_weight(right);
    return (a < b) - (a > b);
}

static lp_loop_case open_case(const lp_inquiry *inquiry, const lp_slice *slice,
                              const lp_observed_loop *observed)
{
    const lp_profile_event *time = inquiry->machine.time;
    lp_loop_case c = {.profile = inquiry->profile,
                      .machine = &inquiry->machine,
                      .slice = slice,
                      .observed = observed,
                      .least_cycles = NAN};
    if (time) {
        c.time = observed->totals[time->index];
        c.run_weight = inquiry->observations->totals[time->index].weight;
    }

    /* Outside loops there are no figures to show, but there may be a verdict. */
    gboolean may_be_judged = !observed->is_waiting && !observed->code->is_runtime &&
                             (c.time.samples >= LP_LEAST_SAMPLES || calls_math(observed));
    if (observed->loop || may_be_judged)
        c.anatomy = anatomy_of(inquiry, &c);
    if (c.anatomy) {
        const lp_loop_work *work = &c.anatomy->work;
        c.throughput_cycles = fmax(work->other_cycles, work->divider_cycles);
        c.chain_cycles = c.anatomy->chain.cycles;
    }
    return c;
}

/* With conditional work, no one path gives a bound that holds for the run. */
static GPtrArray *path_of(const lp_loop_case *c)
{
    const lp_body *body = &c->anatomy->body;
    if (!body->loop || body->has_calls || body->has_inner_loops || body->is_obscure ||
        body->has_conditionals)
        return NULL;

    GPtrArray *path = g_ptr_array_new();
    for (unsigned i = 0; i < body->count; i++)
        g_ptr_array_add(path, (void *)body->steps[i].instruction);
    return path;
}

static void take_bound(lp_loop_case *c, const lp_pipeline_case *modelled)
{
    /* Some of its models let an operand wait for the load of the other, which makes a chain of
     * five cycles more than the instructions have. */
    double most = 1.6 * fmax(c->chain_cycles, modelled->throughput_cycles) + 1;
    if (!(modelled->least_cycles <= most))
        return;

    /* llvm-mca takes either all loads to follow all stores, or none. */
    c->least_cycles = modelled->least_cycles;
    if (c->anatomy->chain.passes_memory)
        c->least_cycles = fmax(modelled->least_cycles, c->chain_cycles);

    c->busiest_unit = modelled->limit;
    c->throughput_cycles = fmax(modelled->throughput_cycles, 1);
    if (c->chain_cycles > c->throughput_cycles && c->least_cycles > c->throughput_cycles)
        c->chain_cycles = c->least_cycles;
}

static void find_bounds(const lp_inquiry *inquiry, GArray *cases)
{
    g_autoptr(GArray) asked = g_array_new(FALSE, FALSE, sizeof(lp_pipeline_case));
    g_autoptr(GPtrArray) askers = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    for (unsigned i = 0; i < cases->len; i++) {
        lp_loop_case *c = &g_array_index(cases, lp_loop_case, i);
        GPtrArray *path = c->is_detailed && !c->observed->is_waiting ? path_of(c) : NULL;
        if (!path)
            continue;

        lp_pipeline_case question = {
            .code = c->observed->code, .routine = c->observed->routine, .path = path};
        g_array_append_val(asked, question);
        g_ptr_array_add(askers, c);
        g_ptr_array_add(paths, path);
    }

    g_autoptr(lp_notes) unwanted = lp_notes_new();
    if (asked->len)
        lp_model_pipelines(inquiry->profile->parts->pdata[0], asked,
                           inquiry->notes ? inquiry->notes : unwanted);
    for (unsigned i = 0; i < asked->len; i++)
        take_bound(askers->pdata[i], &g_array_index(asked, lp_pipeline_case, i));
}

static void free_hot_loop(void *data)
{
    lp_hot_loop *hot = data;

    g_array_unref(hot->accesses);
    g_free(hot->verdict.evidence);
    g_free(hot->verdict.advice);
    g_free(hot);
}

static lp_hot_loop *close_case(const lp_inquiry *inquiry, lp_loop_case *c)
{
    const lp_observed_loop *observed = c->observed;
    const lp_profile_event *first = lp_profile_first(inquiry->profile);
    lp_hot_loop *hot = g_new(lp_hot_loop, 1);
    *hot = (lp_hot_loop){.code = observed->code,
                         .routine = observed->routine,
                         .loop = observed->loop,
                         .percent = first ? 100 * first_weight(c) /
                                                inquiry->observations->totals[first->index].weight
                                          : NAN,
                         .verdict = {.percent = NAN, .speedup = NAN}};

    if (c->anatomy) {
        if (c->time.samples >= LP_FEWEST_SAMPLES || c->math_weight > 0)
            c->build = lp_binary_build_facts(observed->code->binary, observed->routine->entry);
        lp_count_trips(c);
        lp_find_streams(c);
        lp_find_footprint(c);
        lp_count_iterations(c);
        lp_weigh_stalls(c);
        hot->verdict = lp_judge_loop(c);
    }
    lp_describe_loop(c, hot);
    g_clear_pointer(&c->streams, g_array_unref);
    return hot;
}

GPtrArray *lp_inquire(lp_inquiry *inquiry, const lp_slice *slice)
{
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(lp_loop_case));
    double weight = 0;

    for (unsigned i = 0; i < slice->loops->len; i++) {
        lp_loop_case c = open_case(inquiry, slice, slice->loops->pdata[i]);
        g_array_append_val(cases, c);
        weight += first_weight(&c);
    }
    g_array_sort(cases, compare_heat);

    for (unsigned i = 0; i < MIN(cases->len, MOST_DETAILED); i++) {
        lp_loop_case *c = &g_array_index(cases, lp_loop_case, i);
        c->is_detailed = c->anatomy && first_weight(c) >= LEAST_DETAILED_SHARE * weight;
    }
    find_bounds(inquiry, cases);
    lp_share_math_time(cases);

    GPtrArray *loops = g_ptr_array_new_with_free_func(free_hot_loop);
    for (unsigned i = 0; i < cases->len; i++)
        g_ptr_array_add(loops, close_case(inquiry, &g_array_index(cases, lp_loop_case, i)));
    return loops;
}
