/* The ways to decode each architecture. All their functions may be called from any thread. */
#pragma once

#include "base/cursor.h"
#include "symbols/decode/outline.h"

typedef struct {
    lp_register_set kept_by_calls; /* of the general registers */
    unsigned machine;              /* EM_X86_64 or EM_AARCH64 */
    unsigned longest_bytes;        /* of an instruction */
    const char *name;
    lp_register stack_pointer, frame_pointer;
    lp_register
        tail_call_register; /* the one that compilers keep for a tail call's target, if any */

    /* From bytes; NULL where only objdump can do that. */
    lp_outline (*outline_of_bytes)(lp_cursor code, uint64_t address);
    lp_operation (*operation_of_bytes)(lp_cursor code, uint64_t address);

    /* From objdump's text. */
    lp_outline (*outline_of_text)(const char *text);
    lp_operation (*operation_of_text)(const char *text);

    /* How objdump is run. */
    const char *objdump_machine, *cross_objdump;
    const char *parsed_syntax; /* the option for the text that is parsed, if the usual is not */
    size_t lead_bytes; /* of one-byte no-ops, on which decoding falls into step before a range */
} lp_decoder;

/* NULL with an error for another architecture. */
const lp_decoder *lp_decoder_for(unsigned machine, GError **error);
