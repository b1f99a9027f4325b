/* Recording, which `run` shares with `record`. */
#pragma once

#include <glib.h>

typedef struct {
    const char *purpose;
    const GOptionEntry *more_options; /* or NULL */
    /* Called with the recording's folder once the program has ended; or NULL. */
    void (*then)(const char *dir, void *data);
    void *data;
} lp_record_variant;

/* Returns the exit status, or dies by the program's signal. */
int lp_record(char **argv, const lp_record_variant *variant);
