/* Recording, which `run` shares with `record`. */
#pragma once

#include "recording/folder.h"

typedef struct {
    const char *purpose;
    const GOptionEntry *more_options; /* or NULL */
    /* Called once for the whole job, when it has ended; or NULL. */
    void (*then)(const lp_folder *folder, void *data);
    void *data;
    const gboolean *no_source; /* where one of `more_options` puts --no-source */
} lp_record_variant;

/* Returns the exit status, or dies by the program's signal. */
int lp_record(char **argv, const lp_record_variant *variant);
