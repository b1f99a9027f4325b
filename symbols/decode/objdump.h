/* Turns chosen ranges of a binary into text, with one objdump process. */
#pragma once

#include "symbols/decode/decoder.h"

typedef struct {
    uint64_t start;
    lp_cursor bytes;
} lp_code_range;

typedef struct {
    uint64_t address;
    const char *text; /* without tabs */
} lp_listed_instruction;

typedef enum { LP_SYNTAX_TO_SHOW, LP_SYNTAX_TO_PARSE } lp_objdump_syntax;

/* An array of lp_listed_instruction by rising address, whose texts are put in `strings`. It may
 * hold more than `ranges`, a non-empty array of lp_code_range, asks for. */
GArray *lp_objdump(const lp_decoder *decoder, const GArray *ranges, lp_objdump_syntax syntax,
                   GStringChunk *strings, GError **error);

/* The same from objdump's output, which it cuts up. */
GArray *lp_objdump_parse(char *listing, GStringChunk *strings);
