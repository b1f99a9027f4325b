/* What a binary's DWARF has answered, in a form that can be kept in a file. With that, the same
 * questions need no DWARF to be unpacked. */
#pragma once

#include "symbols/base/place.h"

#include <stdint.h>

typedef enum { LP_ASKS_PLACE, LP_ASKS_DEFINITION, LP_ASKS_REMNANT, LP_ASKS_KINDS } lp_asks;

/* The arguments of lp_units_place, lp_units_definition or lp_units_is_remnant. */
typedef struct {
    lp_asks asks;
    uint64_t address;
    uint64_t number;  /* the steps, or the target */
    const char *name; /* of a definition; else NULL */
} lp_dwarf_question;

typedef struct {
    lp_dwarf_question question;
    lp_place place;
    unsigned verdict; /* of the other two: an lp_definition, or whether it is a remnant */
} lp_dwarf_answer;

typedef struct lp_answers lp_answers;

/* `stamp` stands for everything on which the answers depend. Those in `kept`, which may be NULL,
 * are taken only if they have the same stamp and all are intact. */
lp_answers *lp_answers_new(const char *stamp, GBytes *kept);
void lp_answers_free(lp_answers *answers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_answers, lp_answers_free)

unsigned lp_answers_count(const lp_answers *answers);

/* NULL if there is none. It and its strings last as long as the answers. */
const lp_dwarf_answer *lp_answers_find(const lp_answers *answers,
                                       const lp_dwarf_question *question);

/* Copies it, unless its question has an answer. */
void lp_answers_add(lp_answers *answers, const lp_dwarf_answer *answer);

/* For `kept`. */
GBytes *lp_answers_encode(const lp_answers *answers);

/* Goes on with a checksum. It tells of damage and of changes, but does not resist forgery. */
uint64_t lp_answers_checksum(uint64_t sum, const uint8_t *bytes, size_t size);
