/* What a recording says about itself, so that a report needs neither PAPI nor this CPU. */
#pragma once

#include "counters/plan/plan.h"
#include "recording/writer.h"
#include "sampling/base/sample_layout.h"
#include "sampling/target/attach.h"
#include "topology/rank.h"

typedef struct {
    const char *job;
    char *const *command;
    const lp_topology *topology;
    const lp_cpuset *cpus; /* that the program starts on */
    const lp_plan *plan;
    const lp_running *running; /* that is measured in place of the program; or NULL */
    uint64_t delay_ns, duration_ns;
    gboolean rotates;
    const char *counted_by; /* as in lp_run_record */
    uint64_t interval_ns;
    unsigned passes;
    lp_unwinding unwinding;
    unsigned stack_bytes;
    gboolean off_cpu;
    const lp_rank *rank; /* of the recorder itself; or NULL */
    const char *chosen_ranks;
} lp_setup;

void lp_describe(lp_writer *writer, const lp_setup *setup, uint64_t start_ns);

/* One that the program did not start on, once it has run there. */
void lp_describe_spare_cpu(lp_writer *writer, const lp_topology *topology, int number,
                           unsigned kind);

/* All of the file of a rank that cannot be recorded. It needs only the job, command and rank. */
void lp_describe_failure(int fd, const lp_setup *setup, const char *cause);

/* `status` is as from wait, or -1 at the end of a period. `usage` is the program's. */
void lp_describe_end(lp_writer *writer, const lp_setup *setup, int status,
                     const struct rusage *usage, uint64_t end_ns);

/* Flushes, or with `last` finishes. The program has started, so a failure is only told, once. */
void lp_flush_or_warn(lp_writer *writer, uint64_t now_ns, gboolean last,
                      void (*warn)(const char *message), gboolean *warned);

/* Writes a counted event's sample, and adds it to that event's total. */
void lp_write_count(lp_writer *writer, lp_count_record *totals, const lp_sample *sample);
