/* Where samples fell, as far as a question needs to know. */
#pragma once

#include "analysis/model/activity.h"
#include "analysis/model/frames.h"

/* That samples are told apart by one of their fields. */
#define LP_NEEDS_FIELD(name) (1 << LP_SAMPLE_FIELD_INDEX(name))

enum { LP_FIRST_LOOKUP_BIT = 27 };
G_STATIC_ASSERT(LP_SAMPLE_FIELD_COUNT <= LP_FIRST_LOOKUP_BIT);

typedef enum {
    LP_NEEDS_THREAD = LP_NEEDS_FIELD(thread),
    LP_NEEDS_CPU = LP_NEEDS_FIELD(cpu),
    LP_NEEDS_MODULE = LP_NEEDS_FIELD(module),
    LP_NEEDS_OFFSET = LP_NEEDS_FIELD(offset),
    LP_NEEDS_REGION = LP_NEEDS_FIELD(region),
    LP_NEEDS_REPEAT = LP_NEEDS_FIELD(repeat),
    LP_NEEDS_TIME = LP_NEEDS_FIELD(time_us),
    LP_NEEDS_STACK = LP_NEEDS_FIELD(stack),
    /* No site is told by its weight, so that field holds its lp_phase. */
    LP_NEEDS_PHASE = LP_NEEDS_FIELD(weight),
    LP_NEEDS_DATA =
        LP_NEEDS_FIELD(data) | LP_NEEDS_FIELD(data_module) | LP_NEEDS_FIELD(data_address),

    /* What is looked up from those. */
    LP_NEEDS_PLACE = 1 << LP_FIRST_LOOKUP_BIT,
    LP_NEEDS_RANK = LP_NEEDS_PLACE << 1,
    LP_NEEDS_LOOP = LP_NEEDS_PLACE << 2,
    LP_NEEDS_BLOCK = LP_NEEDS_PLACE << 3, /* it is finer than a basic block */

    /* The fields that are not named here tell more of what the code at a sample did. */
    LP_NEEDS_DETAIL = (LP_NEEDS_PLACE - 1) & ~(LP_NEEDS_THREAD | LP_NEEDS_CPU | LP_NEEDS_MODULE |
                                               LP_NEEDS_OFFSET | LP_NEEDS_REGION | LP_NEEDS_REPEAT |
                                               LP_NEEDS_TIME | LP_NEEDS_STACK | LP_NEEDS_PHASE),
} lp_needs;

typedef enum { LP_SITE_SAMPLED, LP_SITE_PROBE, LP_SITE_CALLEE } lp_site_kind;

/* Only what the asking keys need is filled in. */
typedef struct {
    const struct lp_question *question;
    const lp_part *part;
    const lp_sample *fields;        /* as they were recorded; `time_us` is that of their slot */
    const lp_thread_record *thread; /* NULL if unknown, like `cpu` */
    const lp_cpu_record *cpu;
    lp_code *code;
    uint64_t offset;
    unsigned inline_depth; /* as in lp_code_outer_place */
    lp_code *data_code;    /* NULL unless the data lies in a binary */
    const lp_frame *stack; /* that called it; NULL if there is none */
    /* Whose line stands for its own; see analysis/query/attribution.h. */
    const lp_frame *shown_caller;
    unsigned caller_inline_depth; /* of that line */
    gboolean hides_source; /* it stands for a function of a runtime, whose lines are of no use */
    lp_site_kind kind;
    struct lp_calls *calls; /* for a call tree */
    const void *context;    /* as in lp_group_options */
} lp_site;

static inline const lp_spot *lp_site_place(const lp_site *site)
{
    return lp_code_outer_place(site->code, site->offset, site->inline_depth);
}

/* The text of a label that one of its fields holds; empty for none. */
lp_cell lp_site_label(const lp_site *site, uint64_t label);

/* Needs the site's thread, code and offset. `in_rank` says whether its process is a rank's. */
lp_activity lp_activity_at(const lp_site *site, gboolean in_rank);
