#include "symbols/decode/decoder.h"

#include "symbols/decode/arm.h"
#include "symbols/decode/arm_operands.h"
#include "symbols/decode/x86.h"
#include "symbols/decode/x86_text.h"
#include "symbols/decode/x86_zydis.h"

#include <elf.h>

/* Of the general registers with these numbers. */
#define REGISTERS(first, last)                                                                     \
    (((lp_register_set)2 << ((last) + LP_GENERAL_REGISTER)) -                                      \
     ((lp_register_set)1 << ((first) + LP_GENERAL_REGISTER)))

static const lp_decoder decoders[] = {
    {
        .machine = EM_X86_64,
        .name = "x86-64",
        .longest_bytes = 15,
        .stack_pointer = LP_RSP,
        .frame_pointer = LP_RBP,
        .kept_by_calls = REGISTERS(3, 5) | REGISTERS(12, 15), /* rbx rsp rbp, r12 to r15 */
#ifdef LP_HAS_ZYDIS
        .outline_of_bytes = lp_zydis_outline,
        .operation_of_bytes = lp_zydis_operation,
#endif
        .outline_of_text = lp_x86_text_outline,
        .operation_of_text = lp_x86_text_operation,
        .objdump_machine = "i386:x86-64",
        .cross_objdump = "x86_64-linux-gnu-objdump",
        .parsed_syntax = "-Mintel",
        .lead_bytes = 16,
    },
    {
        .machine = EM_AARCH64,
        .name = "AArch64",
        .longest_bytes = 4,
        .stack_pointer = LP_SP,
        .frame_pointer = LP_GENERAL_REGISTER + 29,
        .kept_by_calls = REGISTERS(19, 29) | REGISTERS(31, 31),
        .tail_call_register = LP_X16,
        .outline_of_text = lp_arm_outline,
        .operation_of_text = lp_arm_operation,
        .objdump_machine = "aarch64",
        .cross_objdump = "aarch64-linux-gnu-objdump",
    },
};

const lp_decoder *lp_decoder_for(unsigned machine, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
        if (decoders[i].machine == machine)
            return &decoders[i];

    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                "cannot disassemble code that is neither x86-64 nor AArch64; report it by line");
    return NULL;
}
