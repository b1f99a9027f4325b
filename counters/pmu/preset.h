/* PAPI as a dictionary: what a preset is made of on this CPU. */
#pragma once

#include "counters/catalog/error.h"

typedef struct {
    GPtrArray *natives; /* libpfm4 strings */
    char *postfix;      /* in PAPI's notation, "N0|N1|+|"; NULL if it is just the first native */
} lp_preset;

lp_preset *lp_preset_resolve(const char *name, GError **error);
void lp_preset_free(lp_preset *preset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_preset, lp_preset_free)

/* The postfix expression as a formula, with terms[i] in place of Ni. NULL if it is malformed. */
char *lp_preset_formula(const char *postfix, const GPtrArray *terms);

/* Adds the name of every preset, defined for this CPU or not, as owned strings. */
void lp_preset_add_names(GPtrArray *names);
