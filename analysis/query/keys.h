/* What samples can be grouped and selected by. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/model/site.h"

typedef struct {
    const char *name;
    enum { LP_KEY_NUMBER, LP_KEY_SECONDS, LP_KEY_ADDRESS, LP_KEY_NAME, LP_KEY_PATH } type;
    lp_needs needs;
    lp_cell (*of)(const lp_site *site);
    const char *columns; /* that grouping by it gives, if more than its own */
} lp_key;

/* In any letter case, with spaces around. An error names the nearest keys. */
const lp_key *lp_key_find(const char *name, GError **error);

/* The lp_key of each column that a comma-separated list of keys gives. */
GPtrArray *lp_keys_expand(const char *list, GError **error);

/* What all of an array of lp_key need. */
lp_needs lp_keys_needs(const GPtrArray *all);

lp_column lp_key_column(const lp_key *key);

/* The run of a repeated command. Users cannot name it. */
extern const lp_key lp_repeat_key;
