/* Which events' samples land after their cause, and where that cause is. docs/concepts.md has the
 * rule. */
#pragma once

#include "analysis/model/code.h"
#include "recording/part.h"
#include "symbols/code/culprit.h"

/* FALSE if the event's samples are at the very instruction, as precise ones, page faults and exact
 * counts are. Otherwise sets the rule that finds it. */
gboolean lp_event_skids(const lp_part *part, const lp_event_record *event, lp_blame *rule);

typedef struct {
    enum {
        LP_CULPRIT_UNKNOWN, /* the code cannot be decoded */
        LP_CULPRIT_FOUND,
        LP_CULPRIT_CALLER, /* the sample is at the function's start */
    } kind;
    uint64_t offset; /* of the one that was found */
} lp_culprit;

/* Of a sample at that offset, looked up once. Unless `error` is NULL or set already, it gets the
 * reason if no code of the binary can be decoded. */
lp_culprit lp_code_culprit(lp_code *code, uint64_t offset, lp_blame rule, GError **error);

/* Whether a function starts there. It decodes nothing. */
gboolean lp_code_starts_function(lp_code *code, uint64_t offset);

/* The start of the instruction that holds an offset, or that offset if it cannot be told. */
uint64_t lp_code_instruction_start(lp_code *code, uint64_t offset);

/* What has been found out about the instruction at an offset. Every rank asks again. */
typedef struct {
    gboolean starts_function;
    lp_culprit culprits[LP_BLAME_RULES];
    gboolean is_expected, is_loop_known; /* these three are loops.c's */
    const lp_loop *loop;
} lp_decoding;

lp_decoding *lp_code_decoding(lp_code *code, uint64_t offset);
