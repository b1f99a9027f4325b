/* One item of -e as the user wrote it: [NAME=]EVENT[:MODIFIERS][@PERIOD]. EVENT[:MODIFIERS] may
 * also be perf's PMU/TERM,.../MODIFIERS. */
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
    char *pmu;       /* before perf's slashes; or NULL */
    char **terms;    /* between them, unless they only name a portable event; or NULL */
    unsigned group;  /* the same for those in one pair of braces; else 0 */
} lp_spec;

lp_spec *lp_spec_parse(const char *item, GError **error);
void lp_spec_free(lp_spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_spec, lp_spec_free)

/* The lp_spec of each item of a list, which may have groups: a,{b,c}:u. The array owns them. */
GPtrArray *lp_spec_parse_list(const char *list, GError **error);

/* What to do about a modifier of perf's other than u, k and p; NULL if perf has no such one. */
const char *lp_modifier_advice(char letter);

/* A name with each run of other characters than letters and digits as one '_'. */
char *lp_column_name(const char *name);
