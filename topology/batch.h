/* The batch job that a process runs in, by what Slurm, Flux, PBS or LSF tells it. */
#pragma once

#include <glib.h>

typedef struct {
    char *id;                /* of this job or array task, fit for a file name; or NULL */
    char *array_id;          /* that all tasks of its array share; else the same as `id` */
    char *array_index;       /* NULL outside an array */
    char *title;             /* the name that the user gave it, as it was typed; or NULL */
    unsigned restarts;       /* how often it was requeued, as far as the system says */
    gboolean is_scripted;    /* the system says that nobody attends it */
    gboolean is_interactive; /* the system says that it was started for, or from, a terminal */
} lp_batch;

/* NULL outside a batch system's job. */
lp_batch *lp_batch_detect(char **environment);
void lp_batch_free(lp_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_batch, lp_batch_free)
