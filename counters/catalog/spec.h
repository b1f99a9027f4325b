/* One item of -e as the user wrote it: [NAME=]EVENT[:MODIFIERS][@PERIOD]. */
#pragma once

#include "counters/catalog/error.h"

#include <stdint.h>

#define LP_SPEC_MAX_LENGTH 1024

typedef struct {
    char *text;     /* EVENT[:MODIFIERS] */
    char *label;    /* NAME, or NULL */
    char *base;     /* the text without any modifier */
    char *selector; /* the text without the u, k and p modifiers, which are these: */
    gboolean user, kernel;
    unsigned precise;
    uint64_t period; /* 0 if not given */
} lp_spec;

lp_spec *lp_spec_parse(const char *item, GError **error);
void lp_spec_free(lp_spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_spec, lp_spec_free)

/* A name with each run of other characters than letters and digits as one '_'. */
char *lp_column_name(const char *name);
