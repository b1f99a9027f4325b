/* Made-up recordings of parallel jobs, in which a sample is a millisecond. */
#pragma once

#include "analysis/summary/summary.h"
#include "tests/analysis/recordings.h"

enum { MPI_MODULE = OWN_MODULE + 1, OPENMP_MODULE };
enum { PERIOD = 2000000, CORES = 8 };

typedef struct {
    const char *job;
    int rank, size; /* a size of 0 makes a process that is no rank */
    const char *host, *binding, *chosen;
    double queued; /* the time waited for a CPU, as a multiple of the CPU time */
    lp_writer *writer;
    uint64_t totals[EVENTS];
} made_rank;

/* On a machine with two NUMA nodes of four cores; CPU n + 8 is the sibling of CPU n. */
static inline void start_rank(made_rank *r)
{
    g_autofree char *name = g_strdup_printf("%s/example.lpjob/%d.lprec", r->job, r->rank);
    r->writer = start_recording(name, r->host);
    lp_writer_put(r->writer, LP_RUN,
                  &(lp_run_record){.job = "example",
                                   .command = "./solver",
                                   .host = r->host ? r->host : "n0",
                                   .cpu_model = "Example CPU",
                                   .binding = r->binding,
                                   .start_ns = SECOND,
                                   .rank_from_1 = r->size ? r->rank + 1 : 0,
                                   .chosen_ranks = r->chosen});
    lp_writer_put(
        r->writer, LP_EVENT,
        &(lp_event_record){.id = CYCLES, .name = "cycles", .column = "cycles", .unit = "cycles"});
    if (r->size)
        lp_writer_put(r->writer, LP_RANK,
                      &(lp_rank_record){r->rank, r->size, -1, "MPICH", r->binding});
    for (int cpu = 0; cpu < 2 * CORES; cpu++)
        lp_writer_put(r->writer, LP_CPU,
                      &(lp_cpu_record){cpu, cpu % CORES, cpu % CORES / 4, cpu % CORES / 4, 0, 0});
    const char *paths[] = {"/made/up/libmpi.so.40", "/made/up/libgomp.so.1"};
    for (unsigned i = 0; i < G_N_ELEMENTS(paths); i++)
        lp_writer_put(r->writer, LP_MODULE,
                      &(lp_module_record){.id = MPI_MODULE + i, .path = paths[i]});
}

typedef struct {
    unsigned ms;
    unsigned module, function; /* no module is the program */
    unsigned thread, cpu, from_ms;
    double ipc;
    unsigned found_rank_from_1; /* under a launcher; each such rank is a process */
    uint64_t offset;            /* in place of that of `function` */
} stint;

static inline void spend(made_rank *r, stint s)
{
    uint64_t id = 1 + s.thread + 100 * s.found_rank_from_1, pid = 1000 + s.found_rank_from_1;
    lp_writer_put(r->writer, LP_THREAD,
                  &(lp_thread_record){id, pid, pid, 1000 + id, s.thread, "solver",
                                      s.found_rank_from_1, 0, 0});
    lp_sample sample = {.thread = id,
                        .cpu = s.cpu,
                        .module = s.module ? s.module : OWN_MODULE,
                        .offset = s.offset ? s.offset : offset_of(s.function),
                        .weight = PERIOD};
    const double counts[EVENTS] = {s.ms, s.ms * (s.ipc ? s.ipc : 1)};
    for (sample.event = 0; sample.event < EVENTS; sample.event++)
        for (unsigned i = 0; i < counts[sample.event]; i++) {
            sample.time_us = 1000 * (1000 + s.from_ms + i * s.ms / counts[sample.event]);
            lp_writer_sample(r->writer, &sample);
            r->totals[sample.event] += PERIOD;
        }
}

/* An end without a time is a kill. */
static inline void end_rank(made_rank *r, lp_end_record end)
{
    uint64_t used_ns = r->totals[CYCLES] / PERIOD * 1000000;
    for (unsigned event = 0; event < EVENTS; event++)
        put_count(r->writer, event, MAX(r->totals[event], 1), 1);
    lp_progress_record progress = {.task_ns = used_ns, .watched_ns = used_ns};
    if (r->queued > 0) {
        progress.seen_ns = used_ns;
        progress.queued_ns = (uint64_t)(r->queued * (double)used_ns);
    }
    lp_writer_put(r->writer, LP_PROGRESS, &progress);
    end.user_ns = used_ns;
    if (end.time_ns)
        lp_writer_put(r->writer, LP_END, &end);
    CHECK(lp_writer_finish(r->writer, 3 * SECOND, NULL), "cannot write rank %d", r->rank);
    lp_writer_close(r->writer);
}

#define ENDED ((lp_end_record){.time_ns = 3 * SECOND})

typedef struct {
    lp_profile *profile;
    lp_question *question;
    lp_summary *summary;
    char *facts, *totals, *findings, *warnings, *notes; /* each joined by "|" */
} told;

static inline char *joined(const GPtrArray *texts)
{
    GString *all = g_string_new(NULL);
    for (unsigned i = 0; i < texts->len; i++)
        g_string_append_printf(all, i ? "|%s" : "%s", (char *)texts->pdata[i]);
    return g_string_free(all, FALSE);
}

static inline char *joined_notes(const lp_notes *notes)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new();
    for (unsigned i = 0; i < lp_notes_count(notes); i++)
        g_ptr_array_add(sentences, lp_notes_at(notes, i)->sentence);
    return joined(sentences);
}

/* Each as "RULE in FUNCTION: EVIDENCE", without the verdicts on the test's own machine code. */
static inline char *joined_findings(const lp_findings *findings)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < findings->worthwhile->len; i++) {
        const lp_finding *f = findings->worthwhile->pdata[i];
        if (f->basis != LP_FROM_VERDICT)
            g_ptr_array_add(texts,
                            g_strdup_printf("%s in %s: %s", f->rule, f->function, f->evidence));
    }
    return joined(texts);
}

static inline told *tell(const char *job)
{
    g_autoptr(GError) error = NULL;
    lp_profile *profile = lp_profile_open(lp_test_scratch(job), &error);
    lp_question *question = g_new0(lp_question, 1);
    question->profile = profile;
    lp_summary *s = profile ? lp_summarize(question, &error) : NULL;
    if (!s)
        g_error("%s", error->message);
    told *t = g_new(told, 1);
    *t = (told){profile,
                question,
                s,
                joined(s->facts),
                joined(s->totals),
                joined_findings(s->findings),
                joined(s->warnings),
                joined_notes(s->functions->notes)};
    return t;
}

/* NAN if the rule has no worthwhile finding. */
static inline double saving_of(const told *t, const char *rule)
{
    const GPtrArray *findings = t->summary->findings->worthwhile;
    for (unsigned i = 0; i < findings->len; i++)
        if (g_str_equal(((const lp_finding *)findings->pdata[i])->rule, rule))
            return ((const lp_finding *)findings->pdata[i])->saving_percent;
    return NAN;
}

static inline void told_free(told *t)
{
    char *texts[] = {t->facts, t->totals, t->findings, t->warnings, t->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    lp_summary_free(t->summary);
    g_free(t->question);
    lp_profile_close(t->profile);
    g_free(t);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(told, told_free)
