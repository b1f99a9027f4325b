/* Whether a sample is the program's own work, or time in a library that waits for others.
 * docs/clusters.md has the rule. */
#pragma once

#include "analysis/model/code.h"
#include "recording/part.h"

typedef enum {
    LP_COMPUTE,
    LP_MPI,
    LP_OPENMP,
    LP_GPU_WAIT,
    LP_KERNEL,
    /* The rest have columns in a table only up to the last that occurs. */
    LP_POOL_WAIT, /* in the thread pool of a BLAS, or of TBB */
    LP_OWN_WORK,  /* lastprof's */
    LP_ACTIVITIES,
} lp_activity;

typedef struct {
    const char *name;  /* its value of the key */
    const char *label; /* of one that counts as waiting; else NULL */
    const char *row;   /* of such a one: stands for all its functions, where a name would */
} lp_activity_kind;

extern const lp_activity_kind lp_activities[LP_ACTIVITIES];

/* Code whose activity depends on who runs it. */
enum {
    LP_YIELDS = LP_ACTIVITIES,
    LP_EXCHANGES, /* data with another process, or waits for some */
    LP_POLLS,     /* a clock or a lock, or sleeps */
};

/* An lp_activity, or one of those. */
int lp_activity_of_code(lp_code *code, uint64_t offset);

/* As far as the name of a module tells, where there is no more than that. */
lp_activity lp_activity_of_module(const char *path);

/* LP_COMPUTE for NULL and for names that are none. */
lp_activity lp_activity_named(const char *name);

/* Its name. */
lp_cell lp_activity_cell(lp_activity activity);

/* Whether all of a module counts as waiting. */
gboolean lp_code_is_runtime(lp_code *code);

/* The bits of the waiting activities whose libraries have samples in the part, by their names. */
unsigned lp_part_runtimes(const lp_part *part);

gboolean lp_is_mpi_code(lp_code *code, uint64_t offset);

/* The symbol there as programs call it: MPI_Send for PMPI_Send. */
lp_cell lp_mpi_call_name(lp_code *code, uint64_t offset);

/* As `line_of` in lp_delay_options, whose data is the lp_codes. */
unsigned lp_line_of_work(const lp_part *part, const lp_event_record *event, uint64_t module,
                         uint64_t *offset, void *codes);
