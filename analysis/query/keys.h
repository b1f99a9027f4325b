/* What samples can be grouped and selected by. */
#pragma once

#include "analysis/model/profile.h"

typedef enum { LP_SITE_SAMPLED, LP_SITE_PROBE, LP_SITE_CALLEE } lp_site_kind;

/* Where a sample fell. Only what the asking fields need is filled in. */
typedef struct {
    const lp_part *part;
    const lp_thread_record *thread; /* NULL if unknown, like `cpu` */
    const lp_cpu_record *cpu;
    lp_code *code;
    uint64_t offset;
    const lp_label_record *region;
    uint64_t repeat, slot_ns;
    lp_code *data_code;                       /* NULL unless the data lies in a binary */
    uint64_t data, data_address, level, path; /* as in lp_sample */
    const lp_frame *stack;                    /* that called it; NULL if there is none */
    const lp_frame
        *shown_caller; /* whose line stands for its own; see analysis/query/attribution.h */
    lp_site_kind kind;
    struct lp_calls *calls; /* for a call tree */
    const void *context;    /* as in lp_group_options */
} lp_site;

typedef enum {
    LP_NEEDS_THREAD = 1 << 0,
    LP_NEEDS_CPU = 1 << 1,
    LP_NEEDS_MODULE = 1 << 2,
    LP_NEEDS_OFFSET = 1 << 3,
    LP_NEEDS_PLACE = 1 << 4,
    LP_NEEDS_REGION = 1 << 5,
    LP_NEEDS_REPEAT = 1 << 6,
    LP_NEEDS_TIME = 1 << 7,
    LP_NEEDS_RANK = 1 << 8,
    LP_NEEDS_DATA = 1 << 9,
    LP_NEEDS_LEVEL = 1 << 10,
    LP_NEEDS_LOOP = 1 << 11,
    LP_NEEDS_BLOCK = 1 << 12, /* it is finer than a basic block */
    LP_NEEDS_STACK = 1 << 13,
    LP_NEEDS_PATH = 1 << 14,
} lp_needs;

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

/* When the interval that holds a moment begins, after the start of the run. */
uint64_t lp_slot_start_ns(const lp_part *part, uint64_t time_us, uint64_t interval_ns);
