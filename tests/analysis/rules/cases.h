/* Made-up loops with made-up samples, taken through all stages of their study. */
#pragma once

#include "analysis/evidence/counts.h"
#include "analysis/evidence/footprint.h"
#include "analysis/evidence/stalls.h"
#include "analysis/evidence/streams.h"
#include "analysis/rules/verdict.h"
#include "tests/symbols/loops/assembly.h"

#define MIB (1024.0 * 1024)

enum { TIME, INSTRUCTIONS, MISSES, EVENTS };
enum { PERIOD_NS = 1000000, GHZ = 3, MOST_INSTRUCTIONS = 40, MOST_SHARES = 5 };

/* What is 0 or NULL was not observed. */
typedef struct {
    const char *code;
    unsigned machine;                   /* x86-64 by default */
    double samples[MOST_INSTRUCTIONS];  /* as they are charged; the loop is the hottest one's */
    double landings[MOST_INSTRUCTIONS]; /* as they fell */
    double trips[2];                    /* of the loop and the one around it */
    double cycles;                      /* for each iteration, by the outermost of those */
    double stride_bytes;                /* that only the run knows, of the access */
    unsigned strided;                   /* with this index */
    double resident_bytes;              /* 2 MiB by default */
    gboolean has_threads;
    double math_samples; /* within its first call */
    const char *missed;  /* a counted event, so often in 1,000 instructions: */
    double misses;
    struct {
        const char *metric, *value;
    } shares[MOST_SHARES];
    lp_build_facts build;
} made_up_loop;

typedef struct {
    listed_routine *code;
    lp_trace *trace;
    lp_anatomy *anatomy;
    lp_profile_event events[EVENTS];
    lp_tally tallies[MOST_INSTRUCTIONS][EVENTS], landings[MOST_INSTRUCTIONS], totals[EVENTS];
    lp_profile_metric metrics[MOST_SHARES];
    lp_profile profile;
    lp_code module;
    lp_loop_machine machine;
    lp_observed_loop observed;
    lp_slice slice;
    lp_loop_case c;
    lp_verdict verdict;
} studied_loop;

static inline lp_tally readings(double count, double value)
{
    return (lp_tally){.samples = count,
                      .timed = count,
                      .weight = count * value,
                      .squares = count * value * value,
                      .peak = value,
                      .behind = count / value,
                      .latency = count / value / value,
                      .unscaled = count * PERIOD_NS};
}

static inline void set_machine(studied_loop *s, const made_up_loop *made)
{
    const char *names[EVENTS] = {"cpu-clock", "instructions", made->missed};

    s->profile =
        (lp_profile){.events = g_ptr_array_new(), .metrics = g_ptr_array_new(), .repeats = 1};
    for (unsigned i = 0; i < (made->missed ? EVENTS : 1); i++) {
        s->events[i] =
            (lp_profile_event){.index = i, .name = names[i], .column = names[i], .period = 1000};
        g_ptr_array_add(s->profile.events, &s->events[i]);
    }
    for (unsigned i = 0; i < MOST_SHARES && made->shares[i].metric; i++) {
        s->metrics[i] =
            (lp_profile_metric){.column = made->shares[i].metric,
                                .formula = lp_formula_parse(made->shares[i].value, NULL),
                                .is_share = TRUE};
        g_ptr_array_add(s->profile.metrics, &s->metrics[i]);
    }

    s->machine = (lp_loop_machine){
        .time = &s->events[TIME],
        .ns_per_unit = 1,
        .cycles_per_unit = GHZ,
        .usual_cycles_per_unit = GHZ,
        .knows_caches = TRUE,
        .caches = {{32 << 10, 8, 64}, {1 << 20, 16, 64}, {32 << 20, 16, 64}},
        .streaming_cycles = {0, 2.2, 8, 15},
        .resident_bytes = made->resident_bytes ? made->resident_bytes : 2 * MIB,
    };
}

static inline void set_samples(studied_loop *s, const made_up_loop *made)
{
    const lp_routine *routine = &s->code->routine;
    unsigned hottest = 0;

    for (unsigned i = 0; i < routine->count; i++) {
        s->tallies[i][TIME] = readings(made->samples[i], PERIOD_NS);
        s->landings[i].samples = made->landings[i];
        lp_tally_join(&s->totals[TIME], &s->tallies[i][TIME]);
        g_hash_table_insert(s->observed.tallies, &routine->instructions[i], s->tallies[i]);
        g_hash_table_insert(s->observed.landings, &routine->instructions[i], &s->landings[i]);
        if (made->samples[i] > made->samples[hottest])
            hottest = i;
    }
    s->observed.loop = routine->instructions[hottest].loop;

    /* At an IPC of 0.5. */
    double instructions = s->totals[TIME].weight * GHZ / 2;
    s->totals[INSTRUCTIONS] = readings(500, instructions / 500);
    s->totals[MISSES] = s->tallies[hottest][MISSES] =
        readings(500, instructions * made->misses / 500000);
}

static inline void set_readings(studied_loop *s, const made_up_loop *made)
{
    unsigned outermost = made->trips[1] ? 1 : 0;

    for (unsigned level = 0; level < G_N_ELEMENTS(made->trips); level++)
        if (made->trips[level])
            s->observed.levels[level].whole = readings(100, made->trips[level]);
    if (made->cycles)
        s->observed.levels[outermost].forward =
            readings(100, PERIOD_NS * GHZ / made->cycles / (outermost ? made->trips[0] : 1));

    lp_step_readings step = {.access = made->strided, .strides = readings(100, made->stride_bytes)};
    if (made->stride_bytes)
        g_array_append_val(s->observed.steps, step);
}

static inline studied_loop *study_made_up(const made_up_loop *made)
{
    studied_loop *s = g_new0(studied_loop, 1);
    s->code = assemble(made->machine ? made->machine : EM_X86_64, made->code);
    s->trace = lp_trace_new(&s->code->routine);
    s->observed = (lp_observed_loop){.code = &s->module,
                                     .routine = &s->code->routine,
                                     .tallies = g_hash_table_new(NULL, NULL),
                                     .landings = g_hash_table_new(NULL, NULL),
                                     .totals = s->totals,
                                     .has_threads = made->has_threads,
                                     .steps = g_array_new(FALSE, FALSE, sizeof(lp_step_readings))};
    set_machine(s, made);
    set_samples(s, made);
    set_readings(s, made);

    s->slice.by_loop = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(s->slice.by_loop, (void *)s->observed.loop, &s->observed);
    s->anatomy = lp_anatomy_new(s->trace, s->observed.loop, NULL, NULL);
    s->c = (lp_loop_case){.profile = &s->profile,
                          .machine = &s->machine,
                          .slice = &s->slice,
                          .observed = &s->observed,
                          .anatomy = s->anatomy,
                          .time = s->totals[TIME],
                          .run_weight = s->totals[TIME].weight + made->math_samples * PERIOD_NS,
                          .build = made->build,
                          .throughput_cycles =
                              fmax(s->anatomy->work.other_cycles, s->anatomy->work.divider_cycles),
                          .chain_cycles = s->anatomy->chain.cycles,
                          .least_cycles = NAN,
                          .math_weight = made->math_samples * PERIOD_NS};
    for (unsigned i = s->code->routine.count; made->math_samples && i-- > 0;)
        if (s->code->routine.instructions[i].is_call)
            s->c.math_call = &s->code->routine.instructions[i];
    return s;
}

static inline void judge_made_up(studied_loop *s)
{
    lp_count_trips(&s->c);
    lp_find_streams(&s->c);
    lp_find_footprint(&s->c);
    lp_count_iterations(&s->c);
    lp_weigh_stalls(&s->c);
    s->verdict = lp_judge_loop(&s->c);
}

static inline studied_loop *judged(const made_up_loop *made)
{
    studied_loop *s = study_made_up(made);

    judge_made_up(s);
    return s;
}

static inline void studied_loop_free(studied_loop *s)
{
    g_free(s->verdict.evidence);
    g_free(s->verdict.advice);
    g_array_unref(s->c.streams);
    g_hash_table_unref(s->slice.by_loop);
    g_hash_table_unref(s->observed.tallies);
    g_hash_table_unref(s->observed.landings);
    g_array_unref(s->observed.steps);
    g_ptr_array_unref(s->profile.events);
    for (unsigned i = 0; i < s->profile.metrics->len; i++)
        lp_formula_free(s->metrics[i].formula);
    g_ptr_array_unref(s->profile.metrics);
    lp_anatomy_free(s->anatomy);
    lp_trace_free(s->trace);
    listed_routine_free(s->code);
    g_free(s);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(studied_loop, studied_loop_free)
